package app

import (
	"context"

	"keyward/backend/fleet"
	"keyward/backend/identity"
)

// DrillService is the recovery drill.
type DrillService struct{ *core }

// RunDrill tries a typed phrase on every agent.
func (s *DrillService) RunDrill(typed string) (fleet.Drill, error) {
	return runWithPhrase(s.core, "drill", typed,
		func(ctx context.Context, agents *fleet.Fleet, phrase identity.Phrase) (fleet.Drill, error) {
			return agents.Drill(ctx, phrase)
		})
}

// RepairAgents seals them again for the current phrase.
func (s *DrillService) RepairAgents(paths []string) (fleet.Outcome, error) {
	return runJob(s.core, "repair", func(ctx context.Context, agents *fleet.Fleet) (fleet.Outcome, error) {
		return agents.Repair(ctx, paths)
	})
}

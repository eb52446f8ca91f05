package app

import (
	"context"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/backend/profile"
)

// DescribeHolder gives a key's fingerprint, to compare before it gets access.
func (s *SharingService) DescribeHolder(key, name string) (agent.Holder, error) {
	return guard(func() (agent.Holder, error) { return agent.DescribeHolder(key, name) })
}

// AddHolder lets a key open one agent's secrets.
func (s *SharingService) AddHolder(path, key, name string, canSign bool) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.AddHolder(key, name, canSign) })
}

// RemoveHolder shuts it out of that agent.
func (s *SharingService) RemoveHolder(path, fingerprint string, newDID bool) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.RemoveHolder(fingerprint, newDID) })
}

// ListHolders gives those of all agents.
func (s *DaemonsService) ListHolders() ([]fleet.KeyHolder, error) {
	return withProfile(s.core, func(home *profile.Profile) ([]fleet.KeyHolder, error) {
		return fleet.Of(home).KeyHolders(context.Background())
	})
}

// OffboardHolder shuts one out of every agent.
func (s *DaemonsService) OffboardHolder(fingerprint string, newDIDs bool) (fleet.Handover, error) {
	return runJob(s.core, "daemon", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) {
		return agents.Offboard(ctx, fingerprint, newDIDs)
	})
}

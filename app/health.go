package app

import (
	"context"

	"keyward/backend/fleet"
	"keyward/backend/profile"
)

// HealthService takes things off the lists of what needs seeing to.
type HealthService struct{ *core }

// DismissSecrets takes them off the secrets to change.
func (s *HealthService) DismissSecrets(secrets []fleet.Exposed) error {
	return s.changeProfile(func(home *profile.Profile) error { return fleet.Of(home).DismissExposed(secrets) })
}

// DismissMissing stops waiting for an agent or a tracked folder that is gone for good.
func (s *HealthService) DismissMissing(path string) error {
	return s.changeProfile(func(home *profile.Profile) error { return fleet.Of(home).Dismiss(path) })
}

// UnusedSecrets is for the Health page alone. A secret that was only just added is no reason to call for attention.
func (s *HealthService) UnusedSecrets() ([]fleet.Concern, error) {
	return withProfile(s.core, func(home *profile.Profile) ([]fleet.Concern, error) {
		listing, err := fleet.Of(home).List(context.Background())
		return fleet.Of(home).Unused(listing), err
	})
}

// AllSecrets is every secret by name, with the files that could not be searched.
type AllSecrets struct {
	Secrets  []fleet.NamedHoldings `json:"secrets"`
	Problems []fleet.Problem       `json:"problems"`
}

// ListAllSecrets says which agents hold each, and which hold the same value.
func (s *HealthService) ListAllSecrets() (AllSecrets, error) {
	return runJob(s.core, "secrets", func(ctx context.Context, agents *fleet.Fleet) (all AllSecrets, err error) {
		all.Secrets, all.Problems, err = agents.Secrets(ctx)
		return all, err
	})
}

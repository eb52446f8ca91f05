package app

import (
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

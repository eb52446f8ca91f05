package app

import (
	"context"

	"keyward/backend/fleet"
	"keyward/backend/profile"
)

// DaemonsService is the trusted daemons in Settings.
type DaemonsService struct{ *core }

// ListDaemons gives those that are trusted.
func (s *DaemonsService) ListDaemons() ([]fleet.Daemon, error) {
	return withProfile(s.core, func(home *profile.Profile) ([]fleet.Daemon, error) { return fleet.Of(home).Daemons() })
}

// ListDaemonsWithAccess adds those that another computer trusted.
func (s *DaemonsService) ListDaemonsWithAccess() ([]fleet.Daemon, error) {
	return withProfile(s.core, func(home *profile.Profile) ([]fleet.Daemon, error) {
		return fleet.Of(home).DaemonsWithAccess(context.Background())
	})
}

// DescribeDaemon gives a key's fingerprint, to compare before it is trusted.
func (s *DaemonsService) DescribeDaemon(key string) (fleet.Daemon, error) {
	return guard(func() (fleet.Daemon, error) { return fleet.DescribeDaemon(key) })
}

// TrustDaemon lets a key open the secrets of every agent.
func (s *DaemonsService) TrustDaemon(key, name string) (fleet.Handover, error) {
	return runJob(s.core, "daemon", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) {
		return agents.TrustDaemon(ctx, key, name)
	})
}

// RevokeDaemon shuts it out, and replaces the data keys that it has seen.
func (s *DaemonsService) RevokeDaemon(fingerprint string) (fleet.Handover, error) {
	return runJob(s.core, "daemon", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) {
		return agents.RevokeDaemon(ctx, fingerprint, false)
	})
}

package app

import (
	"context"

	"keyward/backend/fleet"
	"keyward/backend/profile"
)

// ListDaemons gives those that are trusted.
func (a *App) ListDaemons() ([]fleet.Daemon, error) {
	return withProfile(a, func(home *profile.Profile) ([]fleet.Daemon, error) { return fleet.Of(home).Daemons() })
}

// ListDaemonsWithAccess adds those that another computer trusted.
func (a *App) ListDaemonsWithAccess() ([]fleet.Daemon, error) {
	return withProfile(a, func(home *profile.Profile) ([]fleet.Daemon, error) {
		return fleet.Of(home).DaemonsWithAccess(context.Background())
	})
}

// DescribeDaemon gives a key's fingerprint, to compare before it is trusted.
func (a *App) DescribeDaemon(key string) (fleet.Daemon, error) {
	return guard(func() (fleet.Daemon, error) { return fleet.DescribeDaemon(key) })
}

// TrustDaemon lets a key open the secrets of every agent.
func (a *App) TrustDaemon(key, name string) (fleet.Handover, error) {
	return runJob(a, "daemon", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) {
		return agents.TrustDaemon(ctx, key, name)
	})
}

// RevokeDaemon shuts it out, and replaces the data keys that it has seen.
func (a *App) RevokeDaemon(fingerprint string) (fleet.Handover, error) {
	return runJob(a, "daemon", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) {
		return agents.RevokeDaemon(ctx, fingerprint, false)
	})
}

package app

import (
	"context"

	"keyward/backend/fleet"
	"keyward/backend/profile"
)

// TrackedFolders are searched for agents.
func (a *App) TrackedFolders() ([]string, error) {
	return withProfile(a, func(home *profile.Profile) ([]string, error) { return fleet.Of(home).Folders() })
}

// TrackFolder adds one.
func (a *App) TrackFolder(folder string) error {
	return a.changeProfile(func(home *profile.Profile) error {
		_, err := fleet.Of(home).Track(folder)
		return err
	})
}

// UntrackFolder takes a folder and its agents off the list.
func (a *App) UntrackFolder(folder string) error {
	return a.changeProfile(func(home *profile.Profile) error { return fleet.Of(home).Untrack(folder) })
}

// FindStudio is what ADF Studio's settings offer, or null if there are none.
func (a *App) FindStudio() (*fleet.Studio, error) {
	return withProfile(a, func(home *profile.Profile) (*fleet.Studio, error) { return fleet.Of(home).FindStudio() })
}

// AdoptStudio takes the chosen parts of that offer. With none, it declines.
func (a *App) AdoptStudio(folders, daemonKeys []string) error {
	return a.changeProfile(func(home *profile.Profile) error { return fleet.Of(home).AdoptStudio(folders, daemonKeys) })
}

// ReviewOwnAgents lists those that are provably the owner's and wait for a first review.
func (a *App) ReviewOwnAgents() ([]fleet.OwnAgent, error) {
	return runJob(a, "review", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.OwnAgent, error) { return agents.ReviewOwn(ctx) })
}

// AcceptOwnAgents accepts what that review showed, given as tokens by path.
func (a *App) AcceptOwnAgents(tokens map[string]string, keepKeys bool) (fleet.Outcome, error) {
	return runJob(a, "accept", func(ctx context.Context, agents *fleet.Fleet) (fleet.Outcome, error) {
		return agents.AcceptOwn(ctx, tokens, keepKeys)
	})
}

package app

import (
	"context"

	"keyward/backend/fleet"
	"keyward/backend/profile"
)

// FoldersService is the tracked folders in Settings.
type FoldersService struct{ *core }

// TrackedFolders are searched for agents.
func (s *FoldersService) TrackedFolders() ([]string, error) {
	return withProfile(s.core, func(home *profile.Profile) ([]string, error) { return fleet.Of(home).Folders() })
}

// TrackFolder adds one.
func (s *FoldersService) TrackFolder(folder string) error {
	return s.changeProfile(func(home *profile.Profile) error {
		_, err := fleet.Of(home).Track(folder)
		return err
	})
}

// UntrackFolder takes a folder and its agents off the list.
func (s *FoldersService) UntrackFolder(folder string) error {
	return s.changeProfile(func(home *profile.Profile) error { return fleet.Of(home).Untrack(folder) })
}

// FindStudio is what ADF Studio's settings offer, or null if there are none.
func (s *FoldersService) FindStudio() (*fleet.Studio, error) {
	return withProfile(s.core, func(home *profile.Profile) (*fleet.Studio, error) { return fleet.Of(home).FindStudio() })
}

// AdoptStudio takes the chosen parts of that offer. With none, it declines.
func (s *FoldersService) AdoptStudio(folders, daemonKeys []string) error {
	return s.changeProfile(func(home *profile.Profile) error { return fleet.Of(home).AdoptStudio(folders, daemonKeys) })
}

// ReviewOwnAgents lists those that are provably the owner's and wait for a first review.
func (s *FoldersService) ReviewOwnAgents() ([]fleet.OwnAgent, error) {
	return runJob(s.core, "review", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.OwnAgent, error) {
		return agents.ReviewOwn(ctx)
	})
}

// AcceptOwnAgents accepts what that review showed, given as tokens by path.
func (s *FoldersService) AcceptOwnAgents(tokens map[string]string, keepKeys bool) (fleet.Outcome, error) {
	return runJob(s.core, "accept", func(ctx context.Context, agents *fleet.Fleet) (fleet.Outcome, error) {
		return agents.AcceptOwn(ctx, tokens, keepKeys)
	})
}

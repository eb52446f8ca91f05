package app

import (
	"time"

	"keyward/backend/private"
	"keyward/backend/profile"
	"keyward/backend/runner"
)

// NoteActivity puts off the idle lock. The page calls it only for real input.
func (s *FrameService) NoteActivity() error {
	_, err := withProfile(s.core, func(home *profile.Profile) (struct{}, error) {
		home.Vault.Touch()
		return struct{}{}, nil
	})
	return err
}

// followIdleLock takes content off the page when the vault lets its keys go.
func (s *FrameService) followIdleLock(vault *private.Vault, ticks <-chan time.Time) {
	held := vault.Open()
	for range ticks {
		now := vault.Open()
		if now < held {
			s.sessions.dropLocked()
			s.announceChange()
		}
		held = now
	}
}

// dropLocked ends the sessions of locked agents, since a turn holds their words in the clear.
func (s *sessions) dropLocked() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, open := range s.byPath {
		if isLocked(open.runner) {
			s.drop(path)
		}
	}
}

func isLocked(of *runner.Runner) bool {
	state, err := of.State()
	return err == nil && state.RequireUnlocked() != nil
}

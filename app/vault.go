package app

import (
	"time"

	"keyward/backend/private"
	"keyward/backend/profile"
	"keyward/backend/runner"
)

// NoteActivity puts off the idle lock. The page calls it only for real input.
func (a *App) NoteActivity() error {
	_, err := withProfile(a, func(home *profile.Profile) (struct{}, error) {
		home.Vault.Touch()
		return struct{}{}, nil
	})
	return err
}

// followIdleLock takes content off the page when the vault lets its keys go.
func (a *App) followIdleLock(vault *private.Vault, ticks <-chan time.Time) {
	held := vault.Open()
	for range ticks {
		now := vault.Open()
		if now < held {
			a.sessions.dropLocked()
			a.announceChange()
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

package app

import (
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
func (s *FrameService) followIdleLock(vault *private.Vault) {
	vault.OnLock(func() {
		s.sessions.dropLocked()
		s.announceChange()
	})
}

// dropLocked ends the sessions of locked agents, since a turn holds their words in the clear.
func (s *sessions) dropLocked() {
	for path, open := range s.all() {
		if !isLocked(open.runner) {
			continue
		}
		s.mu.Lock()
		if s.byPath[path] == open {
			s.drop(path)
		}
		s.mu.Unlock()
	}
}

func isLocked(of *runner.Runner) bool {
	state, err := of.State()
	return err == nil && state.RequireUnlocked() != nil
}

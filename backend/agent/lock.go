package agent

import (
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
)

// SetLock puts every key and secret under a password and removes both
// envelopes. From then on the phrase alone does not recover this file.
func (a *Agent) SetLock(password secret.Text) error { return a.lockWith(password, false) }

// ChangeLock replaces the password of an agent that was opened with the old one.
func (a *Agent) ChangeLock(password secret.Text) error { return a.lockWith(password, true) }

func (a *Agent) lockWith(password secret.Text, changing bool) error {
	if err := requireLock(a.state, changing); err != nil {
		return err
	}
	key, err := envelope.NewLockKey(password, a.state.Install.Profile.Cost)
	if err != nil {
		return err
	}
	return a.change(func(e *custody.Edit) error {
		if err := requireLock(e.State, changing); err != nil {
			return err
		}
		if len(e.NewKeyCosts()) > 0 {
			e.Expose()
		}
		if len(e.Daemons()) > 0 {
			e.Note("No daemon or holder can open its secrets while it has a local lock.")
		}
		if changing {
			e.Log("lock_changed", "", "Changed the lock password")
		} else {
			e.Log("lock_set", "", "Set a local lock")
		}
		e.Tx.Scrub()
		return e.PutUnderLock(key)
	})
}

// RemoveLock seals everything to the owner and this computer again.
func (a *Agent) RemoveLock() error {
	return a.change(func(e *custody.Edit) error {
		if !e.WeakLock() {
			if err := requireLock(e.State, true); err != nil {
				return err
			}
			if err := e.RenewKeys(); err != nil {
				return err
			}
		}
		e.Log("lock_removed", "", "Removed the local lock")
		return e.LiftLock()
	})
}

func requireLock(state *custody.State, wanted bool) error {
	switch {
	case state.Locked() == wanted:
		return nil
	case wanted:
		return fault.New(fault.Failed, "%s has no local lock", state.FileName()).WithCode(fault.NotFound).WithCure("set one", "lock set")
	default:
		return fault.New(fault.Failed, "%s already has a local lock", state.FileName()).WithCode(fault.Exists).
			WithCure("change its password", "lock change")
	}
}

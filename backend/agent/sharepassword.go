package agent

import (
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
)

// SetSharePassword lets a password open the secrets of the file itself.
// Replacing one also replaces the data key, which its holders have.
func (a *Agent) SetSharePassword(password secret.Text) error {
	if err := requireOpenCredentials(a.state); err != nil {
		return err
	}
	stretched, err := envelope.NewPasswordKey(password, a.state.Install.Profile.Cost)
	if err != nil {
		return err
	}
	return a.change(func(e *custody.Edit) error {
		if err := requireOpenCredentials(e.State); err != nil {
			return err
		}
		if e.HasSharePassword() {
			if err := e.RenewAfterLoss(); err != nil {
				return err
			}
			e.Log("share_password_changed", "", "Changed the share password and replaced the data keys")
		} else {
			e.Log("share_password_set", "", "Set a share password")
		}
		e.AddSharePassword(stretched)
		return nil
	})
}

// RemoveSharePassword takes the password away, and replaces the data key.
func (a *Agent) RemoveSharePassword() error {
	return a.change(func(e *custody.Edit) error {
		if !e.HasSharePassword() {
			return fault.New(fault.Failed, "%s has no share password", e.FileName()).WithCode(fault.NotFound).
				WithHint("Nothing was changed.")
		}
		if err := requireOpenCredentials(e.State); err != nil {
			return err
		}
		e.Log("share_password_removed", "", "Removed the share password and replaced the data keys")
		return e.RenewAfterLoss()
	})
}

func requireOpenCredentials(state *custody.State) error {
	switch {
	case state.Locked():
		return fault.New(fault.Failed, "%s has a local lock, so it cannot also have a share password", state.FileName()).
			WithHint("Share a copy instead, or remove the lock first.")
	case !state.CredentialsOpen():
		return state.ClosedError()
	default:
		return nil
	}
}

// Unlock adopts the secrets of an agent that was claimed without its share
// password. They move to a new data key, and the password stops working.
func (a *Agent) Unlock(password secret.Text) error {
	if err := requireAwaitingPassword(a.state); err != nil {
		return err
	}
	key, err := a.state.OpenWithSharePassword(password)
	if err != nil {
		return err
	}
	return a.change(func(e *custody.Edit) error {
		if err := requireAwaitingPassword(e.State); err != nil {
			return err
		}
		if !e.Adopt(key) {
			return fault.New(fault.Failed, "%s changed meanwhile", e.FileName()).WithCode(fault.Changed).WithHint("Try again.")
		}
		e.Tx.Scrub()
		e.Log("credentials_adopted", "", "Opened the secrets with the share password and sealed them to you")
		return e.RenewKeys()
	})
}

// DiscardLocked gives up on the share password. The secrets behind it leave
// the agent and are kept, still sealed, in the profile, so new ones can be stored.
func (a *Agent) DiscardLocked() error {
	return a.change(func(e *custody.Edit) error {
		if err := requireAwaitingPassword(e.State); err != nil {
			return err
		}
		if err := e.DropCredentials(); err != nil {
			return err
		}
		return e.RenewKeys()
	})
}

func requireAwaitingPassword(state *custody.State) error {
	if state.EnvelopeState(envelope.Credentials) != envelope.Locked {
		return fault.New(fault.Failed, "the secrets of %s are not waiting for a share password", state.FileName()).
			WithCode(fault.NotFound).WithHint("They are already open to you.")
	}
	return nil
}

package agent

import (
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
)

// Rekey gives the agent a new signing key and DID, and keeps its secrets. The
// old DID goes to its history, where its children still find it.
func (a *Agent) Rekey() error {
	return a.change(func(e *custody.Edit) error {
		var err error
		switch {
		case e.Locked():
		case len(e.NewKeyCosts()) == 0:
			err = e.RenewKeys()
		default: // the secrets keep their key, so that a share password goes on working
			err = e.RenewIdentityKey()
		}
		if err != nil {
			return err
		}
		e.Log("rekeyed", string(e.DID), "Gave the agent a new identity")
		return e.NewDID()
	})
}

// Repair seals the data keys again for the phrase and for this computer.
func (a *Agent) Repair() error {
	return a.change(func(e *custody.Edit) error {
		e.Log("rewrapped", "", "Sealed the keys again for your phrase and this computer")
		return e.Rewrap()
	})
}

// Wipe deletes the agent's signing key and every secret, for good. Its files
// and history stay, and claiming it gives it a new identity.
func (a *Agent) Wipe() error { return wipe(a.state) }

// WipeLocked is Wipe for an agent whose lock password is lost.
func WipeLocked(install *profile.Install, path string) error {
	state, err := custody.Read(install, path)
	if err != nil {
		return err
	}
	if err := requireApproved(state); err != nil {
		return err
	}
	return wipe(state)
}

func wipe(state *custody.State) error {
	if err := state.RequireOwner(); err != nil {
		return err
	}
	_, _, err := custody.Access{Install: state.Install}.Update(state.Path, func(e *custody.Edit) error {
		if err := e.RequireSame(state.DID); err != nil {
			return err
		}
		e.Tx.Scrub()
		e.Log("wiped", string(e.DID), "Deleted the agent's identity and secrets")
		return e.Wipe()
	})
	return err
}

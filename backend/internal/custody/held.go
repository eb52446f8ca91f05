package custody

import (
	"cmp"
	"slices"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
)

// HeldSource is an agent of another owner, as a holder uses it on their own computer.
func HeldSource(home *profile.Profile, path string, owner identity.DID) (Source, error) {
	key, err := home.HolderKey()
	if err != nil {
		return Source{}, err
	}
	if home, err = home.AsHolder(); err != nil {
		return Source{}, err
	}
	return Source{Path: path, Profile: home, Headless: &Headless{Key: key, Owner: owner, Attended: true}}, nil
}

// FollowedOwner is the owner by whose approval a profile uses a file that is not its own, and is empty if there is none.
// A profile without an identity has no other way to use a file, so there any followed owner serves to say why not.
func (s *State) FollowedOwner(home *profile.Profile) (identity.DID, error) {
	if s.Yours() {
		return "", nil
	}
	followed, err := home.Followed()
	switch {
	case err != nil:
		return "", err
	case slices.Contains(followed, s.Owner):
		return s.Owner, nil
	case s.Install == nil:
		return cmp.Or(followed...), nil
	default:
		return "", nil
	}
}

// HasSlotFor reports whether the credentials have a slot that is labelled for a daemon key.
func (s *State) HasSlotFor(key identity.Recipient) bool {
	_, found := s.Envelopes[envelope.Credentials].Find(envelope.RuntimeSlot, envelope.DaemonLabel(key))
	return found
}

// Attended reports whether someone is using an approved agent by hand: its owner, or a holder. A daemon is neither.
func (s *State) Attended() bool {
	return s.Approval != nil && (!s.Headless || s.daemon.Attended)
}

// RequireOwner fails for a daemon without the phrase, and for a holder.
func (s *State) RequireOwner() error {
	if !s.Headless {
		return nil
	}
	return s.daemon.cannotApprove()
}

func (h *Headless) cannotApprove() error {
	return fault.New(fault.Locked, "%s cannot approve anything in the owner's name", h.words("a daemon without the phrase", "a holder")).
		WithHint("Make this change on the owner's computer, and bring the agent here again.")
}

func (s *State) cannotSign() error {
	who := s.daemon.words("a daemon without the phrase", "a holder of only the secrets")
	return fault.New(fault.Locked, "%s cannot sign or decrypt for an agent", who).WithHint("Do it on the owner's computer.").
		WithCure("allow it here, on the owner's computer", "access add", s.FileName(), s.daemon.Key.Recipient().String(), "--can-sign")
}

func (h *Headless) words(forDaemon, forHolder string) string {
	if h.Attended {
		return forHolder
	}
	return forDaemon
}

func (s Source) noSlot(state *State) error {
	key := s.Headless.Key.Recipient()
	if s.Headless.Attended {
		return fault.New(fault.Locked, "%s gives no access to the key here, whose fingerprint is %s", state.FileName(), key.Fingerprint()).
			WithHint("Once its owner has given access, get the file from them again.").
			WithCure("give it, on the owner's computer", "access add", state.FileName(), key.String())
	}
	return fault.New(fault.Locked, "%s has no slot for this daemon's key, %s", state.FileName(), s.Profile.DaemonKeyPlace()).
		WithHint("Once its owner trusts this daemon, they push the agent here again.").
		WithCure("trust it, on the owner's computer", "daemons trust", key.String()).
		WithCure("give it only this agent instead", "access add", state.FileName(), key.String())
}

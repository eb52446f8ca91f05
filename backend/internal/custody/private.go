package custody

import (
	"slices"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/private"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// VaultName includes the DID, so that another file cannot borrow an open key by copying this one's descriptor.
func (s *State) VaultName() string { return string(s.DID) + " " + s.Privacy.KeyID }

// PrivateKey is nil unless the agent is private and unlocked.
func (s *State) PrivateKey() *private.Key {
	if s.Privacy == nil || s.ownKey != nil || s.home == nil {
		return s.ownKey
	}
	return s.home.Vault.Get(s.VaultName())
}

// Sealing is how the agent's content is read and written.
func (s *State) Sealing() adf.Sealing { return s.Privacy.Sealing(s.PrivateKey) }

// RequireUnlocked fails for a private agent whose key is not open.
func (s *State) RequireUnlocked() error {
	if s.Privacy != nil && s.PrivateKey() == nil {
		return private.ErrLocked()
	}
	return nil
}

// RequireRunnable also fails while new content would go under a key that someone else has.
func (s *State) RequireRunnable() error {
	if s.Privacy != nil && s.Privacy.Inherited {
		return fault.New(fault.Locked, "%s is still encrypted under someone else's passphrase", s.FileName()).
			WithCure("choose your own", "private passphrase").
			WithCure("delete what it sealed, if you do not have theirs", "private off", "--discard")
	}
	if s.KeyExposed() {
		return fault.New(fault.Locked, "someone who has lost access may have the key to the history of %s", s.FileName()).
			WithCode(fault.PassphraseNeeded).
			WithHint("Its owner unlocks it with its passphrase, which gives it a new key.")
	}
	return s.RequireUnlocked()
}

// KeyExposed reports whether someone who has lost access may have the private key, which only an unlock can replace.
func (s *State) KeyExposed() bool { return s.Privacy != nil && s.Privacy.Exposed }

// KeyShared reports whether what is sealed from now on could be read by someone who is not meant to.
func (s *State) KeyShared() bool {
	return s.Privacy != nil && (s.Privacy.Inherited || s.Privacy.Exposed)
}

// OpenCode gives the source of a file that is about to run.
func (s *State) OpenCode(file adf.CodeFile) ([]byte, error) {
	if err := s.RequireReviewedCode(file.Path); err != nil {
		return nil, err
	}
	source, state := s.Sealing().OpenCode(file)
	return source, adf.SealError(state, file.Path)
}

// RequireReviewedCode fails for code that was encrypted when the agent was reviewed, and has not been read since.
func (s *State) RequireReviewedCode(path string) error {
	if s.Approval != nil && slices.Contains(s.Approval.Unreviewed, path) {
		return fault.New(fault.NeedsReview, "the code in %.200q was encrypted at the review, so nobody has read it", path).
			WithCure("read it", "files").WithCure("let it run", "authorize")
	}
	return nil
}

// MarkCodeReviewed notes that the owner has read a file.
func (e *Edit) MarkCodeReviewed(path string) {
	e.previous.Unreviewed = slices.DeleteFunc(slices.Clone(e.previous.Unreviewed), func(listed string) bool { return listed == path })
}

// HoldBackCode keeps a code file from running until the owner has read it.
func (e *Edit) HoldBackCode(path string) {
	for i := range e.Code {
		e.Code[i].Authorized = e.Code[i].Authorized && e.Code[i].Path != path
	}
	e.previous.Unreviewed = append(slices.Clip(e.previous.Unreviewed), path)
}

func (s *State) privacyDigest() string {
	if s.Private == "" {
		return ""
	}
	return reach.Digest([]byte(s.Private))
}

func (s *State) findChangedPrivacy(approved *receipt.Receipt) {
	switch {
	case s.privacyDigest() == approved.Private:
	case s.Privacy == nil:
		s.change(reach.High, "No longer encrypts its history")
	default:
		s.change(reach.High, "Its history is encrypted differently, or for others, than you approved")
	}
}

// ReceivePrivate is part of every approval. What the review could not read stays unapproved, and
// a key that no receipt of the owner's vouches for is only for reading, until the owner sets a new passphrase.
func (e *Edit) ReceivePrivate() {
	if e.Privacy == nil {
		return
	}
	for _, file := range e.Code {
		if file.Sealed && !e.previous.Reach.CoversCode(file) {
			e.HoldBackCode(file.Path)
			e.Note("The encrypted code in %.200q does not run until you have read and authorized it.", file.Path)
		}
	}
	if e.previous.Private == e.privacyDigest() && !e.bringsBack(receipt.PrivacyRight) {
		return
	}
	e.Privacy.Wraps = slices.DeleteFunc(e.Privacy.Wraps, func(wrap private.Wrap) bool { return wrap.Kind == private.Relay })
	e.Privacy.Inherited = true
	e.Note("Its history is encrypted. " +
		"To run it, enter its passphrase, which for a shared copy is the share password, and choose a new one.")
}

// followPhrase moves a wrap for the owner's phrase to the new phrase. After a leak the key is replaced at the next unlock.
func (e *Edit) followPhrase() error {
	if e.Privacy == nil {
		return nil
	}
	wrap, _ := e.Privacy.Find(private.Phrase, "")
	former, replaced := e.Install.FormerOwner(identity.DID(wrap.For))
	if !replaced {
		return nil
	}
	if former.Leaked {
		e.expose()
	}
	owner, _, err := e.Install.FormerKeys(former)
	if err != nil {
		return err
	}
	var key *private.Key
	if owner != nil {
		key = e.Privacy.OpenWith(private.Phrase, owner.Encryption)
	}
	if key == nil {
		e.Privacy.Remove(private.Phrase, "")
		e.Note("Your phrase no longer opens its encrypted history, since the one that did was deleted.")
		return nil
	}
	defer key.Zero()
	e.Tx.Scrub()
	return e.WrapForPhrase(key)
}

// untrustedRelays are the relay wraps for daemons that this install no longer trusts.
func (s *State) untrustedRelays() (daemons []identity.Recipient) {
	if s.Privacy == nil {
		return nil
	}
	trusted, err := s.trustedDaemons()
	for _, wrap := range s.Privacy.Wraps {
		daemon, _ := identity.ParseRecipient(wrap.For) // one that is no key was never trusted
		_, isTrusted := trusted[envelope.DaemonLabel(daemon)]
		_, wasTrusted := s.Install.Settings.Daemons[envelope.DaemonLabel(daemon)]
		if err == nil && wrap.Kind == private.Relay && wasTrusted && !isTrusted {
			daemons = append(daemons, daemon)
		}
	}
	return daemons
}

// followDaemons unbinds the agent from those daemons. One that was revoked has been lent the key, and so may have kept it.
func (e *Edit) followDaemons() {
	for _, daemon := range e.untrustedRelays() {
		e.Privacy.Remove(private.Relay, daemon.String())
		if label := envelope.DaemonLabel(daemon); e.Install.Settings.Daemons[label].Revoked || e.isShutOut(label) {
			e.expose()
		}
	}
}

func (e *Edit) expose() {
	e.Privacy.Exposed = true
	e.Note("Unlock %s, to give its encrypted history a new key. Until then it does not run or take messages.", e.FileName())
}

// WrapForPhrase lets the owner's current phrase open the private key.
func (e *Edit) WrapForPhrase(key *private.Key) error {
	owner, err := e.Install.Contact()
	if err != nil {
		return err
	}
	return e.Privacy.Add(key, private.Phrase, string(owner.DID), private.Holder{Public: owner.Key.String()})
}

// UsePrivateKey has the rest of this edit use a key that is not in the vault, and the descriptor as it now is.
func (e *Edit) UsePrivateKey(key *private.Key) {
	e.ownKey = key
	e.Tx.Reader().UseSealing(e.Sealing())
}

// DropPrivate deletes all that a private agent seals, which takes no key, and makes it an ordinary one.
func (e *Edit) DropPrivate() error {
	scope := max(e.Privacy.Scope, e.Privacy.ScopeBefore())
	e.Privacy = nil
	return e.Tx.DeleteScope(scope)
}

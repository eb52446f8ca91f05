package custody

import (
	"slices"

	"keyward/backend/adf"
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
	if s.Privacy == nil || s.ownKey != nil {
		return s.ownKey
	}
	return s.vault.Get(s.VaultName())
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
			WithHint("Choose your own on its page or with `keyward private passphrase`. If you do not have theirs, `keyward private off --discard` deletes what it sealed.")
	}
	return s.RequireUnlocked()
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
			WithHint("Read it with `keyward files`, then `keyward authorize` it.")
	}
	return nil
}

// MarkCodeReviewed notes that the owner has read a file.
func (e *Edit) MarkCodeReviewed(path string) {
	e.previous.Unreviewed = slices.DeleteFunc(slices.Clone(e.previous.Unreviewed), func(listed string) bool { return listed == path })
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
// a key that no receipt of the owner's vouches for keeps only its passphrase, until the owner sets a new one.
func (e *Edit) ReceivePrivate() {
	if e.Privacy == nil {
		return
	}
	for i, file := range e.Code {
		if file.Sealed && !e.previous.Reach.CoversCode(file) {
			e.Code[i].Authorized, e.previous.Unreviewed = false, append(slices.Clip(e.previous.Unreviewed), file.Path)
			e.Note("The encrypted code in %.200q does not run until you have read and authorized it.", file.Path)
		}
	}
	if digest := e.privacyDigest(); e.previous.Private == digest || (e.Approval != nil && e.Approval.Private == digest) {
		return
	}
	e.Privacy.Wraps = slices.DeleteFunc(e.Privacy.Wraps, func(wrap private.Wrap) bool {
		return wrap.Kind != private.Passphrase && (!e.Yours() || wrap.Kind == private.Relay)
	})
	e.Privacy.Inherited = true
	e.Note("Its history is encrypted. To run it, enter its passphrase, which for a shared copy is the share password, and choose a new one.")
}

// followPhrase moves a wrap for the owner's phrase to the new phrase. After a leak the key is replaced at the next unlock.
func (e *Edit) followPhrase() error {
	if e.Privacy == nil {
		return nil
	}
	wrap, _ := e.Privacy.Find(private.Phrase, "")
	former, replaced := e.Install.FormerOwner(identity.DID(wrap.For))
	if e.Privacy.Exposed = e.Privacy.Exposed || former.Leaked; !replaced {
		return nil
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

// DropPrivate deletes what is sealed, which takes no key, and makes the agent an ordinary one.
func (e *Edit) DropPrivate() error {
	scope := max(e.Privacy.Scope, e.Privacy.ScopeBefore())
	e.Privacy = nil
	return e.Tx.DeleteSealed(scope)
}

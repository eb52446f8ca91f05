package custody

import (
	"bytes"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/private"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/backend/secret"
)

// Opening is what opens one copy beyond this install's own keys. Either may be nil.
type Opening struct {
	Lock    *envelope.LockKey
	Private *private.Key
}

// Judge is a file that a reader has open, as this install sees it. It is not remembered.
func (o Opening) Judge(install *profile.Install, path string, reader *adf.Reader) (*State, error) {
	snapshot, err := reader.Snapshot()
	if err != nil {
		return nil, err
	}
	state, err := Access{Install: install, Lock: o.Lock}.judge(path, snapshot)
	if err == nil {
		o.Lend(state, reader)
	}
	return state, err
}

// Lend has a state and its reader use the private key, if it is theirs.
func (o Opening) Lend(state *State, reader *adf.Reader) {
	if state.Privacy != nil && state.Privacy.Owns(o.Private) {
		state.ownKey = o.Private
	}
	reader.UseSealing(state.Sealing())
}

// FindLock is OpenLock that first tries the keys at hand, which may be nil.
func (s *State) FindLock(password secret.Text, keys ...*envelope.LockKey) (*envelope.LockKey, error) {
	for _, key := range keys {
		if key != nil && s.lockOpens(key) {
			return key, nil
		}
	}
	return s.OpenLock(password)
}

// RequireMergeable fails unless the file is the owner's, is as its own receipt approves it, and is open.
// That it is older than other copies does not count, since a merge is what mends that.
func (s *State) RequireMergeable() error {
	alone := *s
	if alone.arrival = (arrival{}); s.Approval != nil {
		if err := alone.findChanges(); err != nil {
			return err
		}
	}
	switch {
	case alone.NeedsReview():
		return alone.RequireReviewed()
	case s.Privacy != nil && s.Privacy.Before != nil:
		return fault.New(fault.Locked, "the encryption of %s was cut off before its end", s.FileName()).
			WithHint("Unlock it once, which finishes that.")
	case s.NeedsLockPassword() || len(s.Stranded()) > 0:
		return s.ClosedError()
	default:
		return nil
	}
}

// Standing is the file's approval with only the grants and copies that still hold. It is empty if there is none.
func (s *State) Standing() *receipt.Receipt {
	if s.Approval == nil {
		return &receipt.Receipt{}
	}
	standing := *s.latest()
	standing.Grants, standing.Copies = s.grantsOf(&standing), s.trueCopies(standing.Copies)
	return &standing
}

// SeenRemoved are the rights that the file has, which this install has seen removed in a copy that neither it nor another comes after.
func (s *State) SeenRemoved(other *State) []receipt.Removal {
	theirs := other.Standing()
	return slices.DeleteFunc(slices.Clone(s.arrival.returned), func(removal receipt.Removal) bool {
		kind, _ := removal.Right()
		approvedThere := theirs.Has(removal) && !slices.Contains(other.arrival.returned, removal)
		return kind == receipt.AnyRight || theirs.Knows(removal) || approvedThere
	})
}

// SameSecret compares a row with one of another copy. Values that do not open are the same only if they are stored alike.
func (s *State) SameSecret(row adf.Row, other *State, theirs adf.Row) bool {
	value, opens := s.Keys.Open(row)
	theirValue, theirsOpens := other.Keys.Open(theirs)
	if !opens || !theirsOpens {
		value, theirValue = row.Value, theirs.Value
	}
	return bytes.Equal(value, theirValue)
}

// IsPinned reports whether a secret is stored as the file's receipt has it.
func (s *State) IsPinned(row adf.Row) bool {
	return s.Approval != nil && digestOf(row) != "" && s.Approval.Sealed[row.Purpose] == digestOf(row)
}

// HasRetired reports whether this copy has replaced or deleted the very value that another has.
func (s *State) HasRetired(row adf.Row) bool {
	return s.Approval != nil && slices.Contains(s.Approval.Retired, digestOf(row))
}

// GuestWords name those who open the file and are not its owner. The ids are the keys.
// A signer's slot is left out, since it only follows the list of holders.
func (s *State) GuestWords() map[string]string {
	words := map[string]string{}
	for _, guest := range s.guests() {
		words[guest] = guestKind(guest).describe(guest)
	}
	for _, slot := range s.slotsOf(envelope.Identity, signerSlot) {
		delete(words, signerSlot.guestID(slot))
	}
	return words
}

// SameKeys reports whether two copies are sealed under the same keys, as far as they are open.
func (s *State) SameKeys(other *State) bool { return s.fingerprints() == other.fingerprints() }

// noteResealed keeps a secret that is only under another key from looking changed to a later merge.
func (e *Edit) noteResealed() {
	began := e.Tx.Began()
	note := func(kind adf.Kind, before, now adf.Row) {
		if bytes.Equal(before.Value, now.Value) {
			return
		}
		was, opened := e.began.keys.Open(before)
		if is, opens := e.Keys.Open(now); opened && opens && bytes.Equal(was, is) {
			e.Tx.Resealed(adf.Item{Kind: kind, Name: now.Purpose})
		}
	}
	for _, name := range e.replaced {
		e.Tx.Revised(adf.Item{Kind: adf.SecretItem, Name: name})
	}
	for _, before := range began.Rows {
		now, _ := e.Row(before.Purpose)
		note(adf.SecretItem, before, now)
	}
	for _, before := range began.Notes {
		if now := e.NoteOn(before.Purpose); now.Expires == before.Expires {
			note(adf.NoteItem, before.Row, now.Row)
		}
	}
}

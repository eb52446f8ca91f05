package custody

import (
	"slices"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// RenewKeys puts everything that is open under fresh data keys, in envelopes
// made where there were none. Only the owner, this install and trusted daemons
// get slots again. A closed credentials envelope is left as it is.
func (e *Edit) RenewKeys() error {
	names := []envelope.Name{envelope.Identity}
	if e.Keys.Credentials != nil || e.Envelopes[envelope.Credentials] == nil {
		names = append(names, envelope.Credentials)
	}
	return e.renew(names...)
}

// RenewIdentityKey is RenewKeys for the identity envelope alone. The owner's
// other computers leave both envelopes, and come back to both through the phrase.
func (e *Edit) RenewIdentityKey() error {
	e.removeSlots(envelope.Credentials, e.ofKind(envelope.Credentials, otherComputerSlot))
	return e.renew(envelope.Identity)
}

// retireOldComputers keeps short-lived installs from filling the envelopes. One that returns comes back through the phrase.
func (e *Edit) retireOldComputers() {
	const kept = 32
	others := e.slotsOf(envelope.Identity, otherComputerSlot)
	for _, old := range others[:max(len(others)-kept, 0)] {
		for _, descriptor := range e.Envelopes {
			descriptor.Remove(func(slot envelope.Slot) bool { return slot.Is(envelope.RuntimeSlot, old.Label()) })
		}
	}
}

// AddMissingEnvelopes makes those that the file lacks, and keeps the keys of the others.
func (e *Edit) AddMissingEnvelopes() error {
	missing := slices.DeleteFunc(envelope.Names(), func(name envelope.Name) bool { return e.Envelopes[name] != nil })
	if len(missing) == 0 {
		return nil
	}
	return e.renew(missing...)
}

func (e *Edit) renew(names ...envelope.Name) error {
	if err := e.Tx.RequireAlone(); err != nil {
		return err
	}
	trusted, err := e.daemonKeys()
	if err != nil {
		return err
	}
	old := e.Keys
	for _, name := range names {
		if e.Envelopes[name] == nil {
			e.Envelopes[name] = envelope.NewDescriptor(name)
		}
		*e.Keys.of(name) = envelope.NewDataKey()
		e.removeSlots(name, func(slot envelope.Slot) bool {
			fate := e.kindOf(name, slot).afterRenewal(slot, trusted)
			return fate == lost || fate == comesBack
		})
		if err := e.wrapOwn(name, true, true); err != nil {
			return err
		}
	}
	e.reseal(old)
	if slices.Contains(names, envelope.Credentials) {
		return e.reconcileDaemons(true)
	}
	return nil
}

// Losses says who could no longer open the credentials after RenewKeys.
// The owner's other computers are not among them: they come back through the phrase.
func (s *State) Losses() (password bool, others []string) {
	if s.Install == nil || s.Keys.Credentials == nil {
		return false, nil
	}
	trusted, _ := s.daemonKeys() // a bad list is reported on writing
	for _, slot := range s.Envelopes[envelope.Credentials].Slots() {
		kind := s.kindOf(envelope.Credentials, slot)
		switch fate := kind.afterRenewal(slot, trusted); {
		case kind == passwordSlot:
			password = true
		case fate == leftBehind:
			others = append(others, "a key of the kind "+string(slot.Type()))
		case fate == lost:
			others = append(others, slot.Label())
		}
	}
	return password, others
}

// NewKeyCosts words Losses for a person who is about to agree to them.
func (s *State) NewKeyCosts() []string {
	costs := []string{}
	password, others := s.Losses()
	if password {
		costs = append(costs, "The share password will stop working.")
	}
	for _, other := range others {
		costs = append(costs, "The slot for "+text.Shorten(other, 100)+" will stop working.")
	}
	return costs
}

// wrapOwn makes the owner's slot, this install's, or both, in an open envelope.
func (e *Edit) wrapOwn(name envelope.Name, forOwner, forInstall bool) error {
	if forOwner {
		owner, err := e.Install.Contact()
		if err != nil {
			return err
		}
		e.Envelopes[name].Remove(e.ofKind(name, formerOwnerSlot))
		if err := e.wrapVouched(name, envelope.OwnerSlot, string(owner.DID), owner.Key); err != nil {
			return err
		}
	}
	if !forInstall {
		return nil
	}
	runtime, err := e.Install.Runtime()
	if err != nil {
		return err
	}
	return e.wrapVouched(name, envelope.RuntimeSlot, string(e.Install.RuntimeDID), runtime.Encryption.Recipient())
}

// wrapVouched makes a slot, and has the receipt say so: no other install can test it by opening it.
func (e *Edit) wrapVouched(name envelope.Name, slotType envelope.SlotType, label string, recipient identity.Recipient) error {
	slot, err := e.Envelopes[name].Wrap(*e.Keys.of(name), slotType, label, recipient)
	if err == nil {
		e.previous.Wraps = append(slices.Clip(e.previous.Wraps), wrapDigest(name, slot))
	}
	return err
}

// Rewrap makes the owner's slot and this install's again in every open envelope.
func (e *Edit) Rewrap() error {
	for _, name := range e.openEnvelopes() {
		if err := e.wrapOwn(name, true, true); err != nil {
			return err
		}
	}
	return nil
}

func (s *State) openEnvelopes() []envelope.Name {
	return slices.DeleteFunc(envelope.Names(), func(name envelope.Name) bool { return *s.Keys.of(name) == nil })
}

// reseal moves every row that the old keys open to where it now belongs.
// A row that they do not open is carried along as it is.
func (e *Edit) reseal(old Keyring) {
	for _, row := range slices.Clone(e.Rows) {
		if describesKeys(row.Purpose) || (row.Algorithm == e.homeOf(row.Purpose) && old.sameKey(e.Keys, row.Algorithm)) {
			continue
		}
		if row.Purpose == publicKeyRow { // from the DID, since anything could have been put in its place
			e.putPublicKey()
		} else if value, opens := old.Open(row); opens {
			e.seal(row.Purpose, value)
		}
	}
	e.resealNotes(old)
}

// SealLoose seals plain rows, and takes a password off a file that has envelopes.
func (e *Edit) SealLoose() { e.reseal(e.Keys) }

func (e *Edit) putPublicKey() {
	if public, err := e.DID.SPKI(); err == nil {
		e.seal(publicKeyRow, public)
	}
}

// PutSecret seals a value, or fails if its envelope is closed.
// The value that is there already stays as it is, so that it never passes for a new one.
func (e *Edit) PutSecret(name string, value secret.Text) error {
	delete(e.unchosen, name)
	if row, stored := e.Row(name); stored && row.Algorithm == e.homeOf(name) {
		if current, opens := e.Keys.Open(row); opens && string(current) == value.Reveal() {
			return nil
		}
	}
	e.replaced = append(e.replaced, name)
	e.endExpiry(name)
	if !e.seal(name, []byte(value.Reveal())) {
		return e.ClosedError()
	}
	return nil
}

// ClosedError explains why the secrets are not open.
func (s *State) ClosedError() error {
	switch {
	case s.Locked():
		return s.needLockPassword()
	case s.EnvelopeState(envelope.Credentials) == envelope.Locked:
		return fault.New(fault.Locked, "the secrets of %s still need the share password", s.FileName()).
			WithCure("enter it", "unlock")
	case s.NeedsLockPassword():
		return s.needLockPassword()
	default:
		return fault.New(fault.Locked, "no key of yours opens the secrets of %s", s.FileName()).
			WithHint("If the agent is yours, import the phrase that it was made with.")
	}
}

// Detach leaves a copy with only the owner's and this install's slots, under
// fresh keys, and with only the secrets that keep selects.
func (e *Edit) Detach(keep func(name string) bool) error {
	e.Rows = slices.DeleteFunc(e.Rows, func(row adf.Row) bool {
		return IsSecret(row.Purpose) && (!e.Opens(row) || !keep(row.Purpose))
	})
	e.keepOnlyExpiries()
	old := e.Keys
	for _, name := range envelope.Names() {
		e.Envelopes[name], *e.Keys.of(name) = envelope.NewDescriptor(name), envelope.NewDataKey()
	}
	e.reseal(old)
	e.DeleteRow(lockSaltRow)
	e.LeaveWithoutReceipt()
	return e.Rewrap()
}

package custody

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"keyward/backend/attest"
	"keyward/backend/envelope"
	"keyward/backend/merge"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

func (s *State) cloneEnvelopes() map[envelope.Name]*envelope.Descriptor {
	clones := map[envelope.Name]*envelope.Descriptor{}
	for name, descriptor := range s.Envelopes {
		clones[name], _ = envelope.ParseDescriptor(name, descriptor.Marshal()) // it was read before
	}
	return clones
}

// keeperOfKeys is the side whose data keys stay. It is empty if each has keys that someone may have whom the other shut out.
func (m *merged) keeperOfKeys() merge.Side {
	mayAdopt := m.Other.DID == m.ours.DID && !m.Other.KeysLeaked()
	switch {
	case m.ours.SameKeys(m.Other) && mayAdopt && m.Other.Approval.Includes(m.ours.Approval) && !m.ours.Approval.Includes(m.Other.Approval):
		return merge.Theirs
	case m.ours.SameKeys(m.Other), m.supersedes(merge.Ours, m.ours, m.Other):
		return merge.Ours
	case mayAdopt && m.supersedes(merge.Theirs, m.Other, m.ours):
		return merge.Theirs
	case m.ours.Locked():
		return merge.Ours
	case mayAdopt && m.Other.Locked():
		return merge.Theirs
	default:
		return ""
	}
}

// supersedes reports whether one copy's keys took the place of another's, and have not been replaced themselves.
func (m *merged) supersedes(side merge.Side, newer, older *State) bool {
	now, before := newer.fingerprints(), older.fingerprints()
	replaced := func(now, before string) bool {
		return before == "" || now == before || newer.Approval.Lists(receipt.KeyRight, before)
	}
	return replaced(now.Identity, before.Identity) && replaced(now.Credentials, before.Credentials) && replaced(now.Lock, before.Lock) &&
		len(m.lost(side, receipt.KeyRight)) == 0
}

// lost are the subjects of one kind that a side is known to have to give up.
func (m *merged) lost(side merge.Side, wanted receipt.Right) (subjects []string) {
	for _, removal := range m.Lost[side] {
		if kind, subject := removal.Right(); kind == wanted && removal.IsListed() {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// shutOut are the guests that either copy has removed, also where another program did so and left the receipt as it was.
func (m *merged) shutOut() []string {
	guests := slices.Concat(m.lost(merge.Ours, receipt.GuestRight), m.lost(merge.Theirs, receipt.GuestRight))
	for _, side := range []*State{m.ours, m.Other} {
		present := side.guests()
		isPresent := func(guest string) bool { return slices.Contains(present, guest) }
		guests = append(guests, slices.DeleteFunc(slices.Clone(side.Approval.Guests), isPresent)...)
	}
	return guests
}

func (e *Edit) mergeKeys(keeper merge.Side) error {
	m, other := e.merged, e.merged.Other
	e.exposeWhatTheShutOutSaw()
	if keeper == "" || (keeper == merge.Theirs && !e.SameKeys(other)) {
		if err := e.Tx.RequireAlone(); err != nil {
			return err
		}
		e.Tx.Scrub()
	}
	if keeper == "" {
		e.Log("data_key_replaced", "", "Replaced the data keys, because each merged copy had keys of its own")
		return e.RenewKeys()
	}
	if keeper == merge.Theirs {
		if other.Locked() && !e.SameKeys(other) {
			e.Note("It now has the other copy's local lock, which your phrase does not open.")
		}
		e.DeleteRow(lockSaltRow)
		e.DeleteRow(lockParamsRow)
		e.Keys, e.Envelopes, e.borrowed, other = other.Keys, other.cloneEnvelopes(), other.borrowed, m.ours
		for _, row := range m.Other.Rows {
			if !IsSecret(row.Purpose) {
				e.PutRow(row)
			}
		}
	}
	e.takeSlots(other)
	for _, name := range envelope.Names() {
		if shutOut := m.shutOut(); e.Envelopes[name] != nil {
			e.removeSlots(name, func(slot envelope.Slot) bool { return slices.Contains(shutOut, e.kindOf(name, slot).guestID(slot)) })
		}
	}
	return e.takeUnknownKeyRows(other)
}

// takeSlots adds those of another copy that hold this very key, and are for someone who has no slot here.
func (e *Edit) takeSlots(from *State) {
	for _, name := range envelope.Names() {
		if key := *e.Keys.of(name); key == nil || key.Fingerprint() != (*from.Keys.of(name)).Fingerprint() {
			continue
		}
		for _, slot := range from.Envelopes[name].Slots() {
			kind := from.kindOf(name, slot)
			_, hasOne := e.Envelopes[name].Find(slot.Type(), slot.Label())
			isSame := func(own envelope.Slot) bool { return kind.guestID(own) == kind.guestID(slot) }
			isNewGuest := kind != signerSlot && kind.guestID(slot) != "" && !slices.ContainsFunc(e.Envelopes[name].Slots(), isSame)
			if isNewGuest || (kind.renewed == comesBack && kind != formerOwnerSlot && !hasOne && e.SameKeys(from)) {
				e.Envelopes[name].Put(slot)
			}
		}
	}
}

// takeUnknownKeyRows carries the key material of other programs.
func (e *Edit) takeUnknownKeyRows(from *State) error {
	for _, row := range from.Rows {
		own, stored := e.Row(row.Purpose)
		if IsSecret(row.Purpose) || describesKeys(row.Purpose) || (stored && e.Opens(own)) {
			continue
		}
		e.PutRow(row) // its home depends on how it is stored
		row, err := e.rehome(from, row, row.Purpose)
		if err != nil {
			return err
		}
		e.PutRow(row)
	}
	return nil
}

// exposeWhatTheShutOutSaw reports the secrets that were stored in one copy while it was still open to someone whom the other had shut out.
func (e *Edit) exposeWhatTheShutOutSaw() {
	for _, name := range slices.Sorted(maps.Keys(e.merged.Secrets)) {
		kept := e.merged.Secrets[name]
		if guests := e.merged.lost(kept.Value.Side, receipt.GuestRight); kept.Twin == "" && len(guests) > 0 {
			losses := map[*slotKind]profile.Loss{daemonSlot: profile.DaemonRevoked, passwordSlot: profile.PasswordRemoved}
			loss := losses[guestKind(guests[0])]
			e.loss, e.Report.ChangeUpstream = cmp.Or(e.loss, loss, profile.SlotRemoved), append(e.Report.ChangeUpstream, name)
		}
	}
}

// noteLostGuests names those whom nobody removed, and whose slots were for a key that is gone.
func (e *Edit) noteLostGuests(next *receipt.Receipt) {
	words, shutOut := e.merged.ours.GuestWords(), e.merged.shutOut()
	maps.Copy(words, e.merged.Other.GuestWords())
	for _, guest := range slices.Sorted(maps.Keys(words)) {
		if !slices.Contains(next.Guests, guest) && !slices.Contains(shutOut, guest) {
			e.Note("The %s could not be carried over to the new data key. Give it again if you need it.", words[guest])
		}
	}
}

// PeerCertificates are all but those that say whose the agent is and where it runs.
func (s *State) PeerCertificates() []attest.Certificate {
	return slices.DeleteFunc(s.ParsedCertificates(), func(certificate attest.Certificate) bool {
		return certificate.Role() == attest.Owner || certificate.Role() == attest.Operator
	})
}

// HasCertificate goes by the signature, since programs spell the same certificate differently.
func (s *State) HasCertificate(certificate attest.Certificate) bool {
	return slices.ContainsFunc(s.Certificates, func(raw string) bool { return strings.Contains(raw, certificate.Signature()) })
}

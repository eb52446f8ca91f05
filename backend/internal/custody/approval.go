package custody

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// sign ends an edit with a receipt for the state that it leaves.
func (e *Edit) sign() error {
	// Readers take the receipt's word for the signing key.
	if _, err := e.SigningKey(); err != nil && !e.Locked() {
		return cmp.Or(e.RequireLockOpen(), err)
	}
	runtime, err := e.Install.Runtime()
	if err != nil {
		return err
	}
	next := e.nextReceipt()
	if e.keepsReceipt(next) {
		return nil
	}
	e.line = cmp.Or(lineAt(e.copies, e.Path, &e.began.approval), receipt.NewLine())
	next.Follow(&e.began.approval, e.line, e.arrival.returned, e.removalsOfMerge(next, e.removalsMade(next)))
	if e.Receipt, err = next.Sign(runtime.Signing, e.Install.Delegation, time.Now()); err != nil {
		return err
	}
	e.Approval = next.SignedAs(e.Receipt)
	e.standing, e.arrival, e.origin = e.Approval, arrival{}, cmp.Or(next.Origin, e.DID)
	return nil
}

func (e *Edit) nextReceipt() *receipt.Receipt {
	const maxRetired = 256
	next := &receipt.Receipt{
		Agent: e.DID, Owner: e.Install.OwnerDID, Counter: e.previous.Counter + 1, Reach: e.Reach.Approve(), Keys: e.fingerprints(),
		Guests: e.guests(), Sealed: e.sealedDigests(), Instructions: e.previous.Instructions, Grants: e.previous.Grants.Clone(),
		Revoked: e.revocations(), Private: e.privacyDigest(), Unreviewed: e.previous.Unreviewed, OwnerProof: e.ownerProof,
		Copies: e.previous.Copies,
	}
	next.Unchosen = e.listUnchosen(next.Sealed)
	next.Grants.Holders = e.holdersInForce()
	next.TimersFire = next.Reach.HasTimers() && !e.previous.HoldsTimers()
	next.Grants.KeepTies(func(name string) bool { return hasKey(next.Sealed, name) })
	if e.Known != nil { // versions without clocks go by the counter alone
		next.Counter = max(next.Counter, e.Known.Counter+1)
	}
	next.Holders = next.Guests
	if sameCredentialsKey(next, &e.previous) {
		next.Holders = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.previous.Holders, next.Guests))))
		next.Retired = slices.Clone(e.previous.Retired)
		for name, digest := range e.previous.Sealed {
			if digest != "" && next.Sealed[name] != digest {
				next.Retired = append(next.Retired, digest)
			}
		}
		next.Retired = next.Retired[max(0, len(next.Retired)-maxRetired):]
	}
	for _, name := range envelope.Names() {
		for _, slot := range e.Envelopes[name].Slots() {
			if digest := wrapDigest(name, slot); slices.Contains(e.previous.Wraps, digest) {
				next.Wraps = append(next.Wraps, digest)
			}
		}
	}
	return next
}

// ApproveTimers lets those fire that were approved when none did.
func (e *Edit) ApproveTimers() { e.previous.TimersFire = true }

func sameCredentialsKey(a, b *receipt.Receipt) bool {
	return a.Keys.Credentials == b.Keys.Credentials && a.Keys.Lock == b.Keys.Lock
}

func (e *Edit) removalsMade(next *receipt.Receipt) []receipt.Removal {
	before := &e.began.approval
	made := next.Lacks(before, func(name string) bool {
		resealed := before.Sealed[name] == "" || !sameCredentialsKey(next, before)
		return IsSecret(name) && (!hasKey(next.Sealed, name) || !resealed || slices.Contains(e.replaced, name))
	})
	for i, removal := range made {
		if kind, name := removal.Right(); kind == receipt.ValueRight && !hasKey(next.Sealed, name) {
			made[i].To = e.renamedTo(name)
		}
	}
	widened := e.began.reach.Widened(next.Reach)
	return slices.DeleteFunc(made, func(removal receipt.Removal) bool {
		kind, subject := removal.Right()
		// A signer's slot changes with each data key. Its SignerRight says when it is taken away.
		return (kind == receipt.CapabilityRight && slices.Contains(widened, subject)) ||
			(kind == receipt.GuestRight && slices.Contains(e.began.signerSlots, subject))
	})
}

func hasKey(digests map[string]string, name string) bool {
	_, has := digests[name]
	return has
}

// grantsOf leaves out a tie whose secret has gone since, so that it never passes to another of that name.
func (s *State) grantsOf(approval *receipt.Receipt) receipt.Grants {
	grants := approval.Grants.Clone()
	grants.KeepTies(func(name string) bool {
		_, stored := s.Row(name)
		return stored && hasKey(approval.Sealed, name)
	})
	return grants
}

// requireSameKeys is for an edit that keeps the receipt, and so cannot do the upkeep that would first replace a data key.
func (e *Edit) requireSameKeys() error {
	if e.began.sealed != nil && !maps.Equal(e.began.sealed, e.sealedDigests()) {
		return fault.New(fault.Failed, "no secret can be stored until the agent has its new keys").WithCode(fault.InUse).
			WithHint("Close it in other programs, and try again.")
	}
	return nil
}

func wrapDigest(name envelope.Name, slot envelope.Slot) string {
	return reach.Digest(append([]byte(name), slot.Canonical()...))
}

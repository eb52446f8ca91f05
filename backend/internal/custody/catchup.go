package custody

import (
	"maps"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/reach"
	"keyward/internal/text"
)

// dues is the upkeep that an accepted file is owed.
type dues struct {
	// reattest: it still names a former owner.
	reattest bool
	// renew: someone who has had its data key has since lost access.
	renew  bool
	newDID bool
	// rewrap: the owner's slot or this install's is missing, or not known to work.
	rewrap  bool
	daemons bool
	// holders: the receipt still lists one that was shut out.
	holders bool
	// relays: it is still bound to a daemon that is no longer trusted.
	relays bool
	// loose are secrets that another program stored unprotected.
	loose bool
	// unpinned: secrets were stored that the receipt does not yet tie to their names.
	unpinned bool
	// withdrawn: another program took a secret from its code, which must count as a removal.
	withdrawn bool
	untidy    bool
	// servers: the end of any edit has work to do on the MCP servers.
	servers bool
}

// Pending reports whether CatchUp has anything to do.
func (s *State) Pending() bool { return s.dues(s.latest().Wraps, s.latest().Holders) != dues{} }

// Unreached reports whether the file still answers to a replaced phrase or to a revoked daemon.
func (s *State) Unreached() bool {
	due := s.dues(s.latest().Wraps, s.latest().Holders)
	return due.reattest || due.renew || due.relays || due.holders
}

func (s *State) dues(wraps, holders []string) dues {
	owner := s.Install.OwnerDID
	due := dues{reattest: s.Owner != owner || (s.Approval != nil && s.Approval.Owner != owner), rewrap: s.borrowed, untidy: s.Untidy}
	due.renew, due.newDID = s.leaked()
	if s.Keys.Credentials != nil {
		due.renew = due.renew || s.holderLostAccess(holders) || s.signerLostAccess()
		stale, missing := s.daemonDifference(wraps)
		staleSigners, missingSigners := s.signerDifference(wraps)
		due.daemons = len(stale)+len(missing)+len(staleSigners)+len(missingSigners) > 0
	}
	due.holders = len(s.holdersInForce()) < len(s.listedHolders())
	for _, name := range s.openEnvelopes() {
		due.rewrap = due.rewrap || !s.madeSlot(name, ownerSlot, wraps)
	}
	due.servers = s.serversDue()
	due.relays = len(s.untrustedRelays()) > 0
	due.loose = slices.ContainsFunc(s.Rows, s.isLoose)
	due.unpinned = s.Approval != nil && !maps.Equal(s.Approval.Sealed, s.sealedDigests())
	due.withdrawn = s.Approval != nil && slices.ContainsFunc(s.Rows, func(row adf.Row) bool {
		_, approved := slices.BinarySearch(s.Approval.Reach.Capabilities, reach.CodeReads(row.Purpose))
		return approved && !row.CodeAccess
	})
	return due
}

// madeSlot reports whether an envelope's first slot of a kind is one that Keyward made.
func (s *State) madeSlot(name envelope.Name, kind *slotKind, wraps []string) bool {
	slots := s.slotsOf(name, kind)
	return len(slots) > 0 && slices.Contains(wraps, wrapDigest(name, slots[0]))
}

func (s *State) isLoose(row adf.Row) bool {
	return IsPlain(row) && s.Keys.holdsKeyOf(s.homeOf(row.Purpose))
}

// holderLostAccess also sees a slot that another program removed without changing the key.
func (s *State) holderLostAccess(holders []string) bool {
	return slices.ContainsFunc(holders, func(holder string) bool { return s.isLostPassword(holder) || s.isShutOut(holder) })
}

func (s *State) isLostPassword(holder string) bool {
	return guestKind(holder) == passwordSlot && !slices.Contains(s.guests(), holder)
}

// ForgetLostPasswords is for an owner who keeps a data key although another program has changed its share password.
func (e *Edit) ForgetLostPasswords() {
	if e.HasSharePassword() {
		e.previous.Holders = slices.DeleteFunc(slices.Clone(e.previous.Holders), e.isLostPassword)
	}
}

// CatchUp does the upkeep that is due. Every change to an accepted file starts with it.
func (e *Edit) CatchUp() error {
	// Slots count too: a file being accepted has no receipt to list its holders.
	due := e.dues(e.previous.Wraps, slices.Concat(e.previous.Holders, e.guests()))
	if loose := e.SecretNames(e.isLoose); len(loose) > 0 {
		e.Tx.Scrub()
		e.Log("secrets_sealed", "", "Sealed %s that another program had stored unprotected", text.Count(len(loose), "secret"))
	}
	if due.loose {
		e.Tx.Scrub()
		e.SealLoose()
	}
	switch {
	case due.renew && !e.Locked():
		if err := e.RenewAfterLoss(); err != nil {
			return err
		}
		e.Log("data_key_replaced", "", "Replaced the data keys, because someone who had them has lost access")
	case due.rewrap:
		if err := e.Rewrap(); err != nil {
			return err
		}
		e.Log("rewrapped", "", "Sealed the keys again for your phrase and this computer")
	}
	// Earlier versions did not vouch for their own slots. That alone is no reason to write, but any write mends it.
	for _, name := range e.openEnvelopes() {
		if err := e.wrapOwn(name, false, !e.madeSlot(name, thisComputerSlot, e.previous.Wraps)); err != nil {
			return err
		}
	}
	e.followDaemons()
	if err := e.followPhrase(); err != nil {
		return err
	}
	if err := e.reconcileDaemons(false); err != nil {
		return err
	}
	switch {
	case due.newDID:
		return e.NewDIDAfterLeak()
	case due.reattest:
		e.Log("owner_changed", string(e.Install.OwnerDID), "Moved the agent to your new identity")
		return e.Attest()
	case e.borrowed:
		return e.attestOperator(time.Now())
	}
	return nil
}

// NewDIDAfterLeak is NewDID as a rotation asked for it.
func (e *Edit) NewDIDAfterLeak() error {
	e.Log("rekeyed", string(e.DID), "Gave the agent a new identity, because your phrase was replaced")
	return e.NewDID()
}

// RenewAfterLoss is RenewKeys for when someone has lost access, who may have seen the secrets.
func (e *Edit) RenewAfterLoss() error {
	if e.Keys.Credentials != nil {
		e.Expose()
	}
	if password, _ := e.Losses(); password {
		e.Note("The share password of %s no longer opens it.", e.FileName())
	}
	if e.KeysLeaked() {
		e.noteKeptHolders()
	}
	// Another program may have removed the slot, and left it in a free page.
	e.Tx.Scrub()
	return e.RenewKeys()
}

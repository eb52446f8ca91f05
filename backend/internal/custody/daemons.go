package custody

import (
	"maps"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/receipt"
)

// trustedDaemons are those that this install trusts, less any that the agent's receipts say were shut out since.
func (s *State) trustedDaemons() (map[string]identity.Recipient, error) {
	keys, err := s.Install.Settings.DaemonKeys()
	maps.DeleteFunc(keys, func(label string, _ identity.Recipient) bool {
		return s.revokedAt(label) > s.Install.Settings.Daemons[label].Since
	})
	return keys, err
}

// daemonKeys are all that are owed a slot: the trusted daemons, and the agent's own holders.
func (s *State) daemonKeys() (map[string]identity.Recipient, error) {
	keys, err := s.trustedDaemons()
	if err != nil {
		return nil, err
	}
	for _, holder := range s.holdersInForce() {
		keys[holder.Label()], _ = identity.ParseRecipient(holder.Key) // one that is no key is not in force
	}
	return keys, nil
}

func (s *State) revokedAt(label string) (at int64) {
	for _, record := range []*receipt.Receipt{s.latest(), s.draft} {
		if record != nil {
			at = max(at, record.Revoked[label])
		}
	}
	return at
}

// isShutOut reports whether a daemon key must not have the agent's data keys.
func (s *State) isShutOut(label string) bool {
	if !s.Install.Settings.Daemons[label].Revoked && s.revokedAt(label) == 0 {
		return false
	}
	owed, _ := s.daemonKeys() // a bad list is reported on writing
	_, isOwed := owed[label]
	return !isOwed
}

// revocations are what the next receipt tells the owner's other computers.
func (e *Edit) revocations() map[string]int64 {
	revoked := map[string]int64{}
	maps.Copy(revoked, e.previous.Revoked)
	for label, record := range e.Install.Settings.Daemons {
		if record.Revoked {
			revoked[label] = max(revoked[label], record.Since)
		}
	}
	trusted, _ := e.daemonKeys() // a bad list trusts nobody
	maps.DeleteFunc(revoked, func(label string, _ int64) bool {
		_, trustedAgain := trusted[label]
		return trustedAgain
	})
	return revoked
}

// daemonDifference lists the daemon slots to remove and to make. Only keys that
// this install has trusted are removed, so two computers do not undo each other.
func (s *State) daemonDifference(wraps []string) (stale []string, missing map[string]identity.Recipient) {
	missing, err := s.daemonKeys()
	if err != nil {
		return nil, nil // reported by the commands that write the list, and by any new data key
	}
	trusted := maps.Clone(missing)
	for _, slot := range s.slotsOf(envelope.Credentials, daemonSlot) {
		_, isTrusted := trusted[slot.Label()]
		if _, wasTrusted := s.Install.Settings.Daemons[slot.Label()]; wasTrusted && !isTrusted {
			stale = append(stale, slot.Label())
		}
		if slices.Contains(wraps, wrapDigest(envelope.Credentials, slot)) {
			delete(missing, slot.Label())
		}
	}
	return stale, missing
}

func (e *Edit) reconcileDaemons(keyIsNew bool) error {
	if err := e.reconcileSigners(); err != nil || e.Keys.Credentials == nil {
		return err
	}
	wraps := e.previous.Wraps
	if keyIsNew {
		wraps = nil
	}
	stale, missing := e.daemonDifference(wraps)
	e.removeSlots(envelope.Credentials, func(slot envelope.Slot) bool {
		return e.kindOf(envelope.Credentials, slot) == daemonSlot && slices.Contains(stale, slot.Label())
	})
	if len(missing) == 0 {
		return nil
	}
	if err := e.Install.RecordDaemons(); err != nil {
		return err
	}
	for _, label := range slices.Sorted(maps.Keys(missing)) {
		if !slices.Contains(e.Daemons(), label) {
			e.logDaemonSlot("added", label)
		}
		if err := e.wrapVouched(envelope.Credentials, envelope.RuntimeSlot, label, missing[label]); err != nil {
			return err
		}
	}
	return nil
}

func (e *Edit) removeSlots(name envelope.Name, match func(envelope.Slot) bool) {
	for _, slot := range e.Envelopes[name].Select(match) {
		if e.kindOf(name, slot) == daemonSlot {
			e.logDaemonSlot("removed", slot.Label())
		}
	}
	e.Envelopes[name].Remove(match)
}

// logDaemonSlot writes the row that ADF Studio does.
func (e *Edit) logDaemonSlot(verb, label string) {
	e.Tx.Log(adf.LogEntry{Origin: "identity", Event: "daemon_slot", Message: "Trusted-daemon credentials slot " + verb + ": " + label})
}

// OtherDaemons are the fingerprints of daemons that have a slot by the owner's
// approval, but of which this install knows nothing: another computer trusted them.
func (s *State) OtherDaemons() (fingerprints []string) {
	if s.NeedsReview() {
		return nil
	}
	trusted, _ := s.Install.Settings.DaemonKeys() // a bad list is reported on writing
	for _, slot := range s.slotsOf(envelope.Credentials, daemonSlot) {
		_, isTrusted := trusted[slot.Label()]
		if _, recorded := s.Install.Settings.Daemons[slot.Label()]; !isTrusted && !recorded && s.HolderOf(slot) == Daemon {
			fingerprints = append(fingerprints, strings.TrimPrefix(slot.Label(), envelope.DaemonLabelPrefix))
		}
	}
	return fingerprints
}

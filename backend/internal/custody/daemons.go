package custody

import (
	"maps"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/identity"
)

// daemonKeys are those that this install trusts, less any that another of the owner's computers has revoked since.
func (s *State) daemonKeys() (map[string]identity.Recipient, error) {
	keys, err := s.Install.Settings.DaemonKeys()
	if len(keys) == 0 {
		return keys, err
	}
	if latest := s.latest(); latest != nil {
		maps.DeleteFunc(keys, func(label string, _ identity.Recipient) bool {
			return latest.Revoked[label] > s.Install.Settings.Daemons[label].Since
		})
	}
	return keys, nil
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
	if e.keys.Credentials == nil {
		return nil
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
		if _, recorded := s.Install.Settings.Daemons[slot.Label()]; !isTrusted && !recorded {
			fingerprints = append(fingerprints, strings.TrimPrefix(slot.Label(), envelope.DaemonLabelPrefix))
		}
	}
	return fingerprints
}

package custody

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// signerType is the slot by which a holder opens the identity envelope. It is no runtime slot, because
// ADF Studio deletes the secrets of a file in which its key opens that envelope and not the other.
const signerType envelope.SlotType = "keyward_signer"

// signerLabel also names the data key, since versions that do not know the type leave the slot behind when they replace that.
func (s *State) signerLabel(daemon string) string {
	return daemon + "/" + s.Keys.Identity.Fingerprint()
}

// LabelOf says whom a slot is for. A holder has the same in both envelopes.
func LabelOf(slot envelope.Slot) string {
	if slot.Type() != signerType {
		return slot.Label()
	}
	label, _, _ := strings.Cut(slot.Label(), "/")
	return label
}

// signers are the labels of those that have a slot for the signing key, or are owed one.
func (s *State) signers() (labels []string) {
	for _, slot := range s.slotsOf(envelope.Identity, signerSlot) {
		labels = append(labels, LabelOf(slot))
	}
	for _, holder := range s.holdersInForce() {
		if holder.CanSign && !slices.Contains(labels, holder.Label()) {
			labels = append(labels, holder.Label())
		}
	}
	return labels
}

// signerLostAccess reports whether a holder that may no longer sign still has a slot for it.
func (s *State) signerLostAccess() bool {
	return slices.ContainsFunc(s.holdersInForce(), func(holder receipt.Holder) bool {
		return !holder.CanSign && slices.Contains(s.signers(), holder.Label())
	})
}

// signerDifference is daemonDifference for the identity envelope.
func (s *State) signerDifference(wraps []string) (stale []envelope.Slot, missing []receipt.Holder) {
	if s.Keys.Identity == nil {
		return nil, nil
	}
	missing = slices.DeleteFunc(s.holdersInForce(), func(holder receipt.Holder) bool { return !holder.CanSign })
	for _, slot := range s.slotsOf(envelope.Identity, signerSlot) {
		daemon := LabelOf(slot)
		listed := slices.ContainsFunc(s.holdersInForce(), withLabel(daemon))
		switch {
		case slot.Label() != s.signerLabel(daemon) || (!listed && s.endedAt(daemon) > 0):
			stale = append(stale, slot)
		case slices.Contains(wraps, wrapDigest(envelope.Identity, slot)):
			missing = slices.DeleteFunc(missing, withLabel(daemon))
		}
	}
	return stale, missing
}

func (e *Edit) reconcileSigners() error {
	stale, missing := e.signerDifference(e.previous.Wraps)
	if len(stale) > 0 {
		e.Tx.Scrub()
		e.Envelopes[envelope.Identity].Remove(func(slot envelope.Slot) bool { return slices.Contains(stale, slot) })
	}
	for _, holder := range missing {
		key, err := identity.ParseRecipient(holder.Key)
		if err == nil {
			err = e.wrapVouched(envelope.Identity, signerType, e.signerLabel(holder.Label()), key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// signersByName has a name for each who has had the signing key, also if it is no longer in force.
func (s *State) signersByName() map[string]string {
	names := map[string]string{}
	for _, label := range s.signers() {
		names[label] = strings.TrimPrefix(label, envelope.DaemonLabelPrefix)
	}
	for _, holder := range HoldersIn(receipt.Grants{Holders: s.listedHolders()}) {
		if holder.CanSign {
			names[holder.Label()] = holder.Title()
		}
	}
	return names
}

// exposeSigningKey says what no new data key can undo, if a holder that could sign has lost access and the agent has kept its DID.
func (e *Edit) exposeSigningKey(path string) error {
	var lost, labels []string
	for label, name := range e.began.signers {
		if e.DID == e.began.did && !slices.Contains(e.signers(), label) {
			lost, labels = append(lost, name), append(labels, label)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	slices.Sort(lost)
	e.Note("%s had the signing key of %s, and so can still sign as that agent and decrypt mail to it. Only a new DID ends that.",
		strings.Join(lost, " and "), e.FileName())
	return ExposeSigningKey(e.home, profile.Exposure{Path: path, DID: e.DID, Name: e.Name()}, labels...)
}

// ExposeSigningKey lists it among the secrets to change, until the agent has another DID. signers are the labels of those who have had it.
func ExposeSigningKey(home *profile.Profile, agent profile.Exposure, signers ...string) error {
	return home.ChangeExposure(agent.Path, func(stored *profile.Exposure) {
		stored.DID, stored.Name = agent.DID, cmp.Or(agent.Name, stored.Name)
		for _, listed := range stored.Secrets {
			if listed.Sealed == string(agent.DID) {
				signers = slices.Concat(signers, listed.Signers)
			}
		}
		stored.Add(profile.ExposedSecret{
			Name: profile.SigningKeyName, Loss: profile.SignerRemoved, Since: time.Now().UTC(), Sealed: string(agent.DID),
			Signers: slices.Compact(slices.Sorted(slices.Values(signers))),
		})
	})
}

// openAsSigner takes the identity envelope's key only if the signing key is under it.
func (s *State) openAsSigner(key *identity.EncryptionKey) {
	s.Keys.Identity = s.Envelopes[envelope.Identity].Unwrap(signerType, "", key)
	if row, _ := s.Row(privateKeyRow); row.Algorithm != underIdentity || !s.Opens(row) {
		s.Keys.Identity = nil
	}
}

// CanSign is false on a daemon or holder that was given only the secrets.
func (s *State) CanSign() bool { return !s.Headless || s.Keys.Identity != nil }

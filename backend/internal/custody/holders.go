package custody

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/receipt"
	"keyward/internal/text"
)

// maxHolders leaves room in an envelope for the owner's computers and trusted daemons.
const maxHolders = 128

// KeyHolder is a daemon key that opens one agent's secrets.
type KeyHolder struct {
	Name string `json:"name"`
	// Key is empty for one that is known only by its slot.
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
	CanSign     bool   `json:"can_sign"`
	// Since is when it was given this agent, if it was.
	Since time.Time `json:"since,omitzero" ts_type:"string"`
	// AllAgents is set for a daemon that this computer trusts with every agent.
	AllAgents bool `json:"all_agents"`
}

// Label is that of its slot.
func (h KeyHolder) Label() string { return envelope.DaemonLabelPrefix + h.Fingerprint }

// Title is its name, or else its fingerprint.
func (h KeyHolder) Title() string { return cmp.Or(h.Name, h.Fingerprint) }

// HoldersIn are those that a receipt lists.
func HoldersIn(grants receipt.Grants) (holders []KeyHolder) {
	for _, listed := range grants.Holders {
		fingerprint := strings.TrimPrefix(listed.Label(), envelope.DaemonLabelPrefix)
		holders = append(holders, KeyHolder{
			Name: listed.Name, Key: listed.Key, Fingerprint: fingerprint, CanSign: listed.CanSign, Since: time.Unix(0, listed.Since).UTC(),
		})
	}
	return holders
}

// Holders are all the daemon keys that open the agent, by name: its own holders, and whoever else has such a slot.
func (s *State) Holders() []KeyHolder {
	holders := append([]KeyHolder{}, HoldersIn(receipt.Grants{Holders: s.holdersInForce()})...)
	for _, label := range s.Daemons() {
		if !slices.ContainsFunc(holders, func(listed KeyHolder) bool { return listed.Label() == label }) {
			record := s.Install.Settings.Daemons[label]
			holders = append(holders, KeyHolder{
				Name: cmp.Or(s.holderName(label), record.Name), Key: record.Key, CanSign: slices.Contains(s.signers(), label),
				Fingerprint: text.Shorten(strings.TrimPrefix(label, envelope.DaemonLabelPrefix), 100),
			})
		}
	}
	trusted, _ := s.trustedDaemons() // a bad list is reported on writing
	for i := range holders {
		_, holders[i].AllAgents = trusted[holders[i].Label()]
	}
	slices.SortFunc(holders, func(a, b KeyHolder) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return holders
}

// OwnHolders are those that were given this one agent, and still have it.
func (s *State) OwnHolders() []KeyHolder {
	return HoldersIn(receipt.Grants{Holders: s.holdersInForce()})
}

// listedHolders are the receipt's, or during an edit those of the receipt to come.
func (s *State) listedHolders() []receipt.Holder {
	switch {
	case s.draft != nil:
		return s.draft.Grants.Holders
	case s.latest() != nil && s.Yours():
		return s.latest().Grants.Holders
	default:
		return nil
	}
}

// holdersInForce leaves out those that were shut out since: here, or in another copy, or by a version that knows no holders.
func (s *State) holdersInForce() []receipt.Holder {
	return slices.DeleteFunc(slices.Clone(s.listedHolders()), func(holder receipt.Holder) bool {
		label := holder.Label()
		return label == "" || s.endedAt(label) >= holder.Since
	})
}

// endedAt is when a key last lost access to this agent, with or without a new data key, or 0.
func (s *State) endedAt(label string) int64 {
	return max(s.revokedAt(label), s.Install.Settings.Daemons[label].EndedAt())
}

func withLabel(label string) func(receipt.Holder) bool {
	return func(holder receipt.Holder) bool { return holder.Label() == label }
}

func (s *State) holderName(label string) string {
	if at := slices.IndexFunc(s.listedHolders(), withLabel(label)); at >= 0 {
		return s.listedHolders()[at].Name
	}
	return ""
}

// SlotName is what the owner calls the holder of a slot, if it has a daemon key and a name.
func (s *State) SlotName(slot envelope.Slot) string {
	label := LabelOf(slot)
	return cmp.Or(s.holderName(label), s.Install.Settings.Daemons[label].Name)
}

// AddHolder gives a key this agent's secrets. For one that has them, it can change the name and allow signing.
func (e *Edit) AddHolder(key identity.Recipient, name string, canSign bool) error {
	if _, err := e.Install.Settings.DaemonKeys(); err != nil {
		return err
	}
	label, holders := envelope.DaemonLabel(key), e.holdersInForce()
	added := receipt.Holder{Key: key.String(), Name: cmp.Or(name, e.holderName(label)), CanSign: canSign}
	added.Since = max(time.Now().UnixNano(), e.endedAt(label)+1) // another computer's clock may be ahead
	others := slices.DeleteFunc(holders, withLabel(label))
	namesake := func(other receipt.Holder) bool { return strings.EqualFold(other.Name, added.Name) }
	switch {
	case !canSign && slices.Contains(e.signers(), label):
		return fault.New(fault.Failed, "that key may already sign as the agent, and has had its signing key").WithCode(fault.Exists).
			WithHint("Nothing was changed. To leave it only the secrets, remove it and add it again.")
	case added.Name != "" && slices.ContainsFunc(others, namesake):
		return fault.New(fault.Failed, "another key of %s is already called %s", e.FileName(), added.Name).WithCode(fault.Exists).
			WithHint("Choose another name. If this key takes the other's place, remove that one first.")
	case len(others) >= maxHolders:
		return fault.New(fault.Refused, "%s is at the limit of %d holders", e.FileName(), maxHolders).
			WithHint("Remove those that you no longer use.")
	}
	if !slices.Contains(e.Daemons(), label) {
		if err := e.closeOlderCopies(); err != nil {
			return err
		}
	}
	e.previous.Grants.Holders = receipt.JoinHolders(others, []receipt.Holder{added})
	return nil
}

// closeOlderCopies comes before a newcomer gets the data key, which also opens in older copies what was deleted or replaced since.
func (e *Edit) closeOlderCopies() error {
	switch {
	case len(e.NewKeyCosts()) > 0:
		e.Note("%s keeps its data key, since a new one would shut others out. "+
			"So the holder can also read the secrets in older copies of it.",
			e.FileName())
	case len(e.previous.Retired) > 0:
		e.Log("data_key_replaced", "", "Replaced the data keys, so that a new holder cannot open older copies")
		return e.RenewKeys()
	}
	return nil
}

// noteKeptHolders is for a leaked phrase. With it, anyone could have added a holder in the owner's name.
func (e *Edit) noteKeptHolders() {
	var kept []string
	for _, holder := range e.OwnHolders() {
		kept = append(kept, strings.TrimSpace(text.Line(holder.Name)+" ("+holder.Fingerprint+")"))
	}
	if len(kept) > 0 {
		e.Note("These holders of %s get its new keys too: %s. Whoever had your phrase could have added one, "+
			"so remove any that you do not know before you change the secrets.", e.FileName(), strings.Join(kept, ", "))
	}
}

// RemoveHolder shuts a daemon key out of this agent, even if it is trusted with all others, and replaces the keys that it has had.
func (e *Edit) RemoveHolder(label string) error {
	e.revoke(label)
	if e.followDaemons(); !e.Locked() {
		return e.RenewAfterLoss()
	}
	e.Expose() // the lock has replaced the keys already
	return nil
}

func (e *Edit) revoke(label string) {
	since := e.Install.Settings.Daemons[label].Since
	for _, holder := range slices.Concat(e.began.holders, e.listedHolders()) {
		if holder.Label() == label {
			since = max(since, holder.Since)
		}
	}
	revoked := map[string]int64{}
	maps.Copy(revoked, e.previous.Revoked)
	revoked[label] = max(time.Now().UnixNano(), since+1)
	e.previous.Revoked = revoked
}

// DropHolders is for an agent that begins a new life, and is about to get new keys.
func (e *Edit) DropHolders() { e.previous.Grants.Holders, e.began.holders = nil, nil }

func (e *Edit) beginHolders() {
	e.began.did, e.began.holders, e.began.signers = e.DID, e.holdersInForce(), e.signersByName()
	for _, slot := range e.slotsOf(envelope.Identity, signerSlot) {
		e.began.signerSlots = append(e.began.signerSlots, signerSlot.guestID(slot))
	}
}

// finishHolders makes the slots follow the list, however the edit has changed that.
func (e *Edit) finishHolders() error {
	if len(e.began.holders)+len(e.listedHolders()) == 0 {
		return nil
	}
	for _, before := range e.began.holders {
		if !slices.ContainsFunc(e.listedHolders(), withLabel(before.Label())) {
			e.revoke(before.Label())
		}
	}
	hadKey := e.guests()
	if e.fingerprints().Credentials == e.previous.Keys.Credentials {
		hadKey = append(hadKey, e.previous.Holders...)
	}
	if e.Keys.Credentials != nil && (slices.ContainsFunc(hadKey, e.isShutOut) || e.signerLostAccess()) {
		if err := e.RenewAfterLoss(); err != nil {
			return err
		}
	}
	return e.reconcileDaemons(false)
}

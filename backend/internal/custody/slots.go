package custody

import (
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/reach"
)

// Holder says whom a slot lets in.
type Holder string

// The holders.
const (
	You           Holder = "you"
	ThisComputer  Holder = "this_computer"
	OtherComputer Holder = "other_computer"
	// Unverified has the label of the owner or of a computer, and no receipt says who made it. ADF Studio's own are such.
	Unverified Holder = "unverified"
	Daemon     Holder = "daemon"
	// OneAgent has a daemon key, and was given this agent alone.
	OneAgent      Holder = "holder"
	Password      Holder = "password"
	SomeoneElse   Holder = "someone_else"
	UnknownHolder Holder = "unknown"
)

// slotKind is all that depends on whom a slot is labelled for. kindOf is the one place that tells them apart.
type slotKind struct {
	holder Holder
	// guestPrefix begins the id under which a receipt lists a slot that is not the owner's own.
	guestPrefix string
	// byLabel is set where that id is the label, as ADF Studio wraps a daemon's slot afresh at every unlock.
	byLabel bool
	// noun names one in a review, before its label if it goes by that.
	noun string
	// renewed says whether a slot is there after a new data key. The owner's other computers come back through the phrase.
	renewed renewal
}

type renewal int

const (
	lost renewal = iota
	remade
	comesBack
	// leftBehind is kept, though the key in it opens nothing now.
	leftBehind
	remadeIfTrusted
)

var (
	ownerSlot         = &slotKind{holder: You, renewed: remade}
	formerOwnerSlot   = &slotKind{holder: You, renewed: comesBack}
	thisComputerSlot  = &slotKind{holder: ThisComputer, renewed: remade}
	otherComputerSlot = &slotKind{holder: OtherComputer, renewed: comesBack}
	daemonSlot        = &slotKind{
		holder: Daemon, guestPrefix: envelope.DaemonLabelPrefix, byLabel: true, noun: "slot for ", renewed: remadeIfTrusted,
	}
	signerSlot   = &slotKind{holder: OneAgent, guestPrefix: "foreign:", renewed: comesBack}
	passwordSlot = &slotKind{holder: Password, guestPrefix: "password:", noun: "share password that opens its secrets"}
	foreignSlot  = &slotKind{holder: SomeoneElse, guestPrefix: "foreign:", noun: "slot for a key that is not yours"}
	unknownSlot  = &slotKind{holder: UnknownHolder, guestPrefix: "foreign:", renewed: leftBehind}
)

func (s *State) kindOf(name envelope.Name, slot envelope.Slot) *slotKind {
	label := identity.DID(slot.Label())
	switch {
	case slot.IsPassword():
		return passwordSlot
	case slot.Type() == signerType && name == envelope.Identity:
		return signerSlot
	case slot.IsUnknown():
		return unknownSlot
	case slot.IsDaemon() && name == envelope.Credentials:
		return daemonSlot
	case slot.IsDaemon() || s.Install == nil:
		return foreignSlot
	case slot.Type() == envelope.OwnerSlot:
		if _, former := s.Install.FormerOwner(label); former {
			return formerOwnerSlot
		}
		if label == s.Install.OwnerDID {
			return ownerSlot
		}
		return foreignSlot
	}
	// ADF Studio adds its slot without a receipt, and to both envelopes. Nobody who was only lent the credentials has a reason to.
	switch _, onIdentity := s.Envelopes[envelope.Identity].Find(envelope.RuntimeSlot, slot.Label()); {
	case !onIdentity:
		return foreignSlot
	case label == s.Install.RuntimeDID:
		return thisComputerSlot
	default:
		return otherComputerSlot
	}
}

// guestID is empty for a slot of the owner's own.
func (k *slotKind) guestID(slot envelope.Slot) string {
	switch {
	case k.guestPrefix == "":
		return ""
	case k.byLabel:
		return slot.Label()
	default:
		return k.guestPrefix + reach.Digest(slot.Canonical())
	}
}

func guestKind(id string) *slotKind {
	for _, kind := range []*slotKind{daemonSlot, passwordSlot} {
		if strings.HasPrefix(id, kind.guestPrefix) {
			return kind
		}
	}
	return foreignSlot
}

func (k *slotKind) describe(guest string) string {
	if k.byLabel {
		return k.noun + guest
	}
	return k.noun
}

// afterRenewal is never remadeIfTrusted.
func (k *slotKind) afterRenewal(slot envelope.Slot, trusted map[string]identity.Recipient) renewal {
	switch _, isTrusted := trusted[slot.Label()]; {
	case k.renewed != remadeIfTrusted:
		return k.renewed
	case isTrusted:
		return remade
	default:
		return lost
	}
}

func (s *State) ofKind(name envelope.Name, kind *slotKind) func(envelope.Slot) bool {
	return func(slot envelope.Slot) bool { return s.kindOf(name, slot) == kind }
}

func (s *State) slotsOf(name envelope.Name, kind *slotKind) []envelope.Slot {
	return s.Envelopes[name].Select(s.ofKind(name, kind))
}

// guests are the ids of the slots that are not the owner's own.
func (s *State) guests() (ids []string) {
	for _, name := range envelope.Names() {
		for _, slot := range s.Envelopes[name].Slots() {
			if id := s.kindOf(name, slot).guestID(slot); id != "" {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// HolderOf names a slot's holder. Anyone can write any label, so a slot counts as
// the owner's own only if a receipt says that Keyward made it, or if it opens here.
func (s *State) HolderOf(slot envelope.Slot) Holder {
	name := envelope.Credentials
	if slices.Contains(s.Envelopes[envelope.Identity].Slots(), slot) {
		name = envelope.Identity
	}
	kind := s.kindOf(name, slot)
	vouched := s.Approval != nil && slices.Contains(s.Approval.Wraps, wrapDigest(name, slot))
	opened := kind == thisComputerSlot && !s.borrowed && *s.Keys.of(name) != nil && len(s.slotsOf(name, kind)) == 1
	if kind.guestPrefix == "" && !vouched && !opened {
		return Unverified
	}
	if kind == daemonSlot && slices.ContainsFunc(s.holdersInForce(), withLabel(slot.Label())) {
		return OneAgent
	}
	return kind.holder
}

// HasSharePassword reports whether a password opens the credentials.
func (s *State) HasSharePassword() bool { return s.Envelopes[envelope.Credentials].HasPassword() }

// Daemons are the labels of the daemons that have a slot.
func (s *State) Daemons() (labels []string) {
	for _, slot := range s.slotsOf(envelope.Credentials, daemonSlot) {
		labels = append(labels, slot.Label())
	}
	return labels
}

// SealedTo reports whether the credentials have a slot that is labelled for an owner.
func (s *State) SealedTo(owner identity.DID) bool {
	_, found := s.Envelopes[envelope.Credentials].Find(envelope.OwnerSlot, string(owner))
	return found
}

// IsRuntimeDID reports whether a DID is known to be a computer's: this one's, or one that the file names.
func (s *State) IsRuntimeDID(did string) bool {
	_, hasSlot := s.Envelopes[envelope.Credentials].Find(envelope.RuntimeSlot, did)
	return did != "" && (hasSlot || did == s.Meta[adf.MetaRuntimeDID] || (s.Install != nil && did == string(s.Install.RuntimeDID)))
}

package envelope

import (
	"slices"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
)

// Name is one of an agent's two envelopes.
type Name string

// Identity holds the signing key and never leaves its owner. Credentials holds the secrets.
const (
	Identity    Name = "identity"
	Credentials Name = "credentials"
)

// Names are both envelopes.
func Names() []Name { return []Name{Identity, Credentials} }

// State says how an envelope looks to this install.
type State string

// The four states.
const (
	Unlocked State = "unlocked" // a key at hand opened it
	Locked   State = "locked"   // none did, but a password would
	Foreign  State = "foreign"  // nothing at hand can open it
	Absent   State = "absent"   // the file has no such envelope
)

// Limits on the work that a descriptor can ask for.
const (
	MaxSlots         = 256
	MaxPasswordSlots = 4
)

// Descriptor is the list of an envelope's slots. A nil one is an absent envelope.
type Descriptor struct {
	name   Name
	fields *jsonv.Value
	slots  []Slot
}

// NewDescriptor makes one with no slots.
func NewDescriptor(name Name) *Descriptor {
	return &Descriptor{name: name, fields: jsonv.NewObject().Set("v", jsonv.NewInt(1))}
}

// ParseDescriptor reads one, keeping the fields and slots that it does not know.
func ParseDescriptor(name Name, document []byte) (*Descriptor, error) {
	refuse := func(format string, args ...any) (*Descriptor, error) {
		return nil, fault.New(fault.Refused, "the "+string(name)+" envelope "+format, args...).
			WithHint("Use another copy of the file.")
	}
	fields, err := jsonv.Parse(string(document))
	if err != nil {
		return refuse("is damaged: %w", err)
	}
	slots := fields.Get("slots")
	if slots.Kind() != jsonv.Array {
		return refuse("is damaged: it has no list of slots")
	}
	if count := len(slots.Items()); count > MaxSlots {
		return refuse("has %d slots, past the limit of %d", count, MaxSlots)
	}
	descriptor := &Descriptor{name: name, fields: fields}
	for _, slot := range slots.Items() {
		descriptor.slots = append(descriptor.slots, Slot{slot})
	}
	if count := len(descriptor.Select(Slot.IsPassword)); count > MaxPasswordSlots {
		return refuse("has %d password slots, past the limit of %d", count, MaxPasswordSlots)
	}
	return descriptor, nil
}

// Marshal is the descriptor as a file stores it.
func (d *Descriptor) Marshal() []byte {
	slots := make([]*jsonv.Value, len(d.slots))
	for i, slot := range d.slots {
		slots[i] = slot.fields
	}
	return []byte(d.fields.Set("slots", jsonv.NewArray(slots...)).JSON())
}

// Slots are all the slots, in order.
func (d *Descriptor) Slots() []Slot {
	if d == nil {
		return nil
	}
	return d.slots
}

// Select lists the slots that match.
func (d *Descriptor) Select(match func(Slot) bool) []Slot {
	return slices.DeleteFunc(slices.Clone(d.Slots()), func(slot Slot) bool { return !match(slot) })
}

// Find is the first slot with this type and label.
func (d *Descriptor) Find(slotType SlotType, label string) (Slot, bool) {
	for _, slot := range d.Slots() {
		if slot.Is(slotType, label) {
			return slot, true
		}
	}
	return Slot{}, false
}

// HasPassword reports whether there is a password slot.
func (d *Descriptor) HasPassword() bool { return slices.ContainsFunc(d.Slots(), Slot.IsPassword) }

// Put takes a slot from another copy of this envelope, which must have the same data key.
func (d *Descriptor) Put(slot Slot) { d.slots = append(d.slots, Slot{slot.fields.Clone()}) }

// Remove deletes the slots that match.
func (d *Descriptor) Remove(match func(Slot) bool) { d.slots = slices.DeleteFunc(d.slots, match) }

// State is the envelope's state, given its key or nil.
func (d *Descriptor) State(key *DataKey) State {
	switch {
	case d == nil:
		return Absent
	case key != nil:
		return Unlocked
	case d.HasPassword():
		return Locked
	default:
		return Foreign
	}
}

func (d *Descriptor) purpose() string { return "adf-envelope-v1:" + string(d.name) }

// Wrap gives a recipient a slot. One with the same type and label is made
// again in place, and keeps any fields that Keyward does not know.
func (d *Descriptor) Wrap(key *DataKey, slotType SlotType, label string, recipient identity.Recipient) (Slot, error) {
	wrapping, ephemeral, err := KeyFor(recipient, d.purpose())
	if err != nil {
		return Slot{}, err
	}
	slot, found := d.Find(slotType, label)
	if !found {
		slot = Slot{jsonv.NewObject().SetString("type", string(slotType)).SetString("recipient_did", label)}
		d.slots = append(d.slots, slot)
	}
	d.Remove(func(other Slot) bool { return other != slot && other.Is(slotType, label) })
	slot.setBytes("ephemeral_pub", ephemeral[:])
	slot.wrap(wrapping, key)
	return slot, nil
}

// Unwrap tries a private key on the slots of a type, those with the label
// first. It returns nil if none opens.
func (d *Descriptor) Unwrap(slotType SlotType, label string, private *identity.EncryptionKey) *DataKey {
	for _, labelled := range []bool{true, false} {
		for _, slot := range d.Slots() {
			if slot.Type() != slotType || (slot.Label() == label) != labelled {
				continue
			}
			ephemeral, err := identity.ParseRecipient(slot.fields.Get("ephemeral_pub").Str())
			if err != nil {
				continue
			}
			if wrapping, err := KeyFrom(ephemeral, private, d.purpose()); err == nil {
				if key := slot.unwrap(wrapping); key != nil {
					return key
				}
			}
		}
	}
	return nil
}

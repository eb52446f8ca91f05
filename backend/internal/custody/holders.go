package custody

import (
	"keyward/backend/adf"
	"keyward/backend/envelope"
)

// Holder says whom a slot lets in, going by its label.
type Holder string

// The holders.
const (
	You           Holder = "you"
	ThisComputer  Holder = "this_computer"
	OtherComputer Holder = "other_computer"
	Daemon        Holder = "daemon"
	Password      Holder = "password"
	SomeoneElse   Holder = "someone_else"
	UnknownHolder Holder = "unknown"
)

// HolderOf names a slot's holder.
func (s *State) HolderOf(slot envelope.Slot) Holder {
	switch {
	case slot.IsPassword():
		return Password
	case slot.IsDaemon():
		return Daemon
	case slot.IsUnknown():
		return UnknownHolder
	case slot.Is(envelope.RuntimeSlot, string(s.Install.RuntimeDID)):
		return ThisComputer
	case !s.ownSlot(slot):
		return SomeoneElse
	case slot.Type() == envelope.OwnerSlot:
		return You
	default:
		return OtherComputer
	}
}

// IsRuntimeDID reports whether a DID is known to be a computer's: this one's, or one that the file names.
func (s *State) IsRuntimeDID(did string) bool {
	_, hasSlot := s.Envelopes[envelope.Credentials].Find(envelope.RuntimeSlot, did)
	return did != "" && (hasSlot || did == s.Meta[adf.MetaRuntimeDID] || (s.Install != nil && did == string(s.Install.RuntimeDID)))
}

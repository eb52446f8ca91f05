package envelope

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"keyward/backend/identity"
	"keyward/backend/jsonv"
)

// SlotType says what kind of key opens a slot. Files may hold types not listed here.
type SlotType string

// The types that Keyward can open. A daemon's slot is a runtime slot with its own kind of label.
const (
	OwnerSlot    SlotType = "owner"
	RuntimeSlot  SlotType = "runtime"
	PasswordSlot SlotType = "password"
)

// DaemonLabelPrefix comes before a daemon's fingerprint in the label of its slot.
const DaemonLabelPrefix = "daemon:"

// DaemonLabel is the label of the slot for a daemon's key.
func DaemonLabel(key identity.Recipient) string { return DaemonLabelPrefix + key.Fingerprint() }

// Slot is one wrapped copy of a data key.
type Slot struct{ fields *jsonv.Value }

// Type is the kind of key that opens the slot.
func (s Slot) Type() SlotType { return SlotType(s.fields.Get("type").Str()) }

// Label says whom the slot is for. Anyone can write any label.
func (s Slot) Label() string { return s.fields.Get("recipient_did").Str() }

// Is reports whether the slot has this type and label.
func (s Slot) Is(slotType SlotType, label string) bool {
	return s.Type() == slotType && s.Label() == label
}

// IsPassword reports whether a password opens the slot.
func (s Slot) IsPassword() bool { return s.Type() == PasswordSlot }

// IsDaemon reports whether the slot is labelled as a daemon's.
func (s Slot) IsDaemon() bool {
	return s.Type() == RuntimeSlot && strings.HasPrefix(s.Label(), DaemonLabelPrefix)
}

// IsUnknown reports whether the slot has a type that Keyward cannot open.
func (s Slot) IsUnknown() bool {
	return s.Type() != OwnerSlot && s.Type() != RuntimeSlot && !s.IsPassword()
}

// Canonical is the slot's content, the same however a writer ordered its fields.
func (s Slot) Canonical() []byte { return s.fields.Canonical() }

func (s Slot) bytes(field string) []byte {
	decoded, err := base64.StdEncoding.DecodeString(s.fields.Get(field).Str())
	if err != nil {
		return nil
	}
	return decoded
}

func (s Slot) setBytes(field string, value []byte) {
	s.fields.SetString(field, base64.StdEncoding.EncodeToString(value))
}

func (s Slot) wrap(wrapping, key *DataKey) {
	sealed := wrapping.Seal(key.key.Reveal())
	s.setBytes("iv", sealed[:ivSize])
	s.setBytes("wrapped_dek", sealed[ivSize:])
}

func (s Slot) unwrap(wrapping *DataKey) *DataKey {
	key, ok := wrapping.Open(append(s.bytes("iv"), s.bytes("wrapped_dek")...))
	if !ok || len(key) != keySize {
		return nil
	}
	return dataKeyOf(key)
}

// KeyFor makes a one-time key that only the recipient can make again, from
// the ephemeral public key and the same purpose.
func KeyFor(recipient identity.Recipient, purpose string) (key *DataKey, ephemeral identity.Recipient, err error) {
	sender := identity.NewEncryptionKey()
	key, err = agreeOnKey(sender, recipient, sender.Recipient(), purpose)
	return key, sender.Recipient(), err
}

// KeyFrom is the recipient's half of KeyFor.
func KeyFrom(ephemeral identity.Recipient, recipient *identity.EncryptionKey, purpose string) (*DataKey, error) {
	return agreeOnKey(recipient, ephemeral, ephemeral, purpose)
}

func agreeOnKey(own *identity.EncryptionKey, peer, salt identity.Recipient, purpose string) (*DataKey, error) {
	shared, err := own.Agree(peer)
	if err != nil {
		return nil, fmt.Errorf("the public key cannot be used: %w", err)
	}
	defer clear(shared)
	return dataKeyOf(must(hkdf.Key(sha256.New, shared, salt[:], purpose, keySize))), nil
}

package private_test

import (
	"testing"

	"keyward/backend/adf"
	"keyward/backend/identity"
	"keyward/backend/private"
	. "keyward/internal/testkit"
)

func FuzzPrivateDescriptor(f *testing.F) {
	key, holder := private.NewKey(), identity.EncryptionKeyFrom(make([]byte, 32))
	made := private.New(key)
	OK(f, made.Add(key, private.Phrase, "owner", private.Holder{Public: holder.Recipient().String()}))
	f.Add(made.Marshal(), Must(made.Sealing(func() *private.Key { return key }).Cipher.Seal("here", []byte("text"), false)))
	f.Fuzz(func(t *testing.T, stored string, sealed []byte) {
		parsed, err := private.Parse(stored)
		if parsed == nil || err != nil {
			return
		}
		if again, err := private.Parse(parsed.Marshal()); err != nil || again.Marshal() != parsed.Marshal() {
			t.Errorf("it does not read back: %v", err)
		}
		opened := parsed.OpenWith(private.Phrase, holder)
		_, state, _ := parsed.Sealing(func() *private.Key { return opened }).Cipher.Open("elsewhere", sealed)
		if state != adf.Altered && state != adf.Locked {
			t.Errorf("a value that was never sealed there is %q", state)
		}
	})
}

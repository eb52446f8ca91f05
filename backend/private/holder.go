package private

import (
	"crypto/rand"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
)

// SealFor encrypts to a public key, for one purpose.
func SealFor(recipient identity.Recipient, purpose string, plain []byte) ([]byte, error) {
	key, ephemeral, err := envelope.KeyFor(recipient, purpose)
	if err != nil {
		return nil, err
	}
	return append(ephemeral[:], key.Seal(plain)...), nil
}

// OpenFor undoes SealFor, and gives nil if it cannot.
func OpenFor(own *identity.EncryptionKey, purpose string, sealed []byte) []byte {
	if len(sealed) < len(identity.Recipient{}) {
		return nil
	}
	ephemeral := identity.Recipient(sealed)
	key, err := envelope.KeyFrom(ephemeral, own, purpose)
	if err != nil {
		return nil
	}
	if plain, opened := key.Open(sealed[len(ephemeral):]); opened {
		return plain
	}
	return nil
}

// Holder is a key pair for which a data key is wrapped.
type Holder struct {
	Public string `json:"public_key"`
	// The rest is set if the private half is kept here, under a passphrase.
	Salt    []byte `json:"salt,omitempty"`
	ScryptN int    `json:"scrypt_n,omitempty"`
	Private []byte `json:"private_key,omitempty"`
}

// NewHolder makes a key pair that only a passphrase opens.
func NewHolder(passphrase secret.Text, cost envelope.Cost) (Holder, error) {
	return HolderOf(identity.NewEncryptionKey(), passphrase, cost)
}

// HolderOf puts a key pair under a passphrase.
func HolderOf(pair *identity.EncryptionKey, passphrase secret.Text, cost envelope.Cost) (Holder, error) {
	if err := envelope.CheckNewPassword(passphrase); err != nil {
		return Holder{}, err
	}
	holder := Holder{Public: pair.Recipient().String(), Salt: make([]byte, keySize), ScryptN: cost.ScryptN}
	rand.Read(holder.Salt)
	wrapping, err := envelope.StretchNew(passphrase, holder.Salt, holder.ScryptN)
	if err == nil {
		holder.Private = wrapping.Seal(pair.RevealPKCS8())
	}
	return holder, err
}

// Open gives the private half, and nil for a wrong passphrase.
func (h Holder) Open(passphrase secret.Text) (*identity.EncryptionKey, error) {
	for wrapping, err := range envelope.StretchTyped(passphrase, h.Salt, h.ScryptN) {
		if err != nil {
			return nil, err
		}
		if der, opened := wrapping.Open(h.Private); opened {
			defer clear(der)
			return identity.ParseEncryptionKey(der)
		}
	}
	return nil, nil
}

// WrongPassphrase is the error for one that opens nothing.
func WrongPassphrase(of string) error {
	return fault.New(fault.Locked, "that is not the passphrase of %s", of).WithCode(fault.WrongPassword).
		WithHint("Capitals and spaces count, also at its ends.")
}

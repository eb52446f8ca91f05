// Package envelope seals an agent's secrets.
//
// A random DataKey encrypts the rows of an envelope. A Descriptor holds that
// key once per slot: wrapped to an owner, an install, a daemon or a password.
// A LockKey replaces all of this with one password. The formats are ADF's, so
// no associated data binds a value to its name; receipts do that instead.
// Nothing here does I/O.
package envelope

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"keyward/backend/secret"
)

// Sizes in bytes.
const (
	keySize = 32
	ivSize  = 12
	// Overhead is what sealing adds to a value: the IV and the tag.
	Overhead = ivSize + 16
)

// DataKey is an AES-256-GCM key.
type DataKey struct {
	secret.Redacted
	key secret.Hidden[[]byte]
}

// NewDataKey makes a random key.
func NewDataKey() *DataKey { return dataKeyOf(randomBytes(keySize)) }

func dataKeyOf(key []byte) *DataKey { return &DataKey{key: secret.Hide(key)} }

func (k *DataKey) aead() cipher.AEAD {
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(k.key.Reveal()))))
}

// Seal returns a random IV, the ciphertext and the tag.
func (k *DataKey) Seal(plain []byte) []byte { return k.aead().Seal(nil, nil, plain, nil) }

// Open undoes Seal. It reports false for a damaged value and for another key's.
func (k *DataKey) Open(sealed []byte) ([]byte, bool) {
	plain, err := k.aead().Open([]byte{}, nil, sealed, nil)
	return plain, err == nil
}

// Fingerprint names the key without giving anything away. No key has the empty name.
func (k *DataKey) Fingerprint() string {
	if k == nil {
		return ""
	}
	mac := hmac.New(sha256.New, k.key.Reveal())
	mac.Write([]byte("keyward data key fingerprint v1"))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func randomBytes(n int) []byte {
	random := make([]byte, n)
	rand.Read(random)
	return random
}

// must is for calls that fail only on a wrong length, which the caller has fixed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

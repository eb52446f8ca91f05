// Package private holds the keys of agents whose history is encrypted at rest.
//
// A random Key seals the content. A Descriptor holds that key once for each
// Holder: a passphrase, an escrow passphrase, the owner's phrase, or a relay.
// Every holder is a key pair, so a new Key can be wrapped for all of them with
// no passphrase at hand. An open Key lives only in a Vault. Nothing here does I/O.
package private

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"

	"golang.org/x/crypto/chacha20poly1305"

	"keyward/backend/identity"
	"keyward/backend/secret"
)

const keySize = 32

// Key is a private agent's data key. After Zero it seals and opens nothing.
type Key struct {
	secret.Redacted
	mu sync.RWMutex
	// material is the key itself, then the two that are derived from it.
	material secret.Hidden[[]byte]
	zeroed   bool
	// previous is the key that this one replaces, until all is converted.
	previous *Key
}

// NewKey makes a random one.
func NewKey() *Key {
	random := make([]byte, keySize)
	rand.Read(random)
	return keyOf(random)
}

// keyOf clears the bytes that it is given.
func keyOf(raw []byte) *Key {
	derived, _ := hkdf.Key(sha256.New, raw, nil, "keyward-private-v1", 2*keySize) // the length is allowed
	defer clear(raw)
	defer clear(derived)
	return &Key{material: secret.Hide(slices.Concat(raw, derived))}
}

// Zero overwrites the key. Copies that the Go runtime or a cipher made are beyond its reach.
func (k *Key) Zero() {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	clear(k.material.Reveal())
	k.zeroed = true
	k.previous.Zero()
}

// ZeroPrevious overwrites the key that this one replaced.
func (k *Key) ZeroPrevious() {
	if k != nil {
		k.previous.Zero()
	}
}

// use lends the three parts, unless they are gone.
func (k *Key) use(with func(raw, content, scalar []byte)) (held bool) {
	if k == nil {
		return false
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	if material := k.material.Reveal(); !k.zeroed {
		with(material[:keySize], material[keySize:2*keySize], material[2*keySize:])
	}
	return !k.zeroed
}

// The first byte of a sealed value says what it is under.
const (
	underKey       = 'k'
	underPublicKey = 'p'
)

func (k *Key) seal(place string, plain []byte) (sealed []byte, held bool) {
	held = k.use(func(_, content, _ []byte) {
		aead, _ := chacha20poly1305.NewX(content) // the length is right
		sealed = make([]byte, 1+aead.NonceSize(), 1+aead.NonceSize()+len(plain)+aead.Overhead())
		sealed[0] = underKey
		rand.Read(sealed[1:])
		sealed = aead.Seal(sealed, sealed[1:], plain, []byte(place))
	})
	return sealed, held
}

// open gives nil for a value that is not this key's, or not of this place.
func (k *Key) open(place string, sealed []byte) (plain []byte, held bool) {
	held = k.use(func(_, content, scalar []byte) {
		aead, _ := chacha20poly1305.NewX(content)
		switch nonceEnd := 1 + aead.NonceSize(); {
		case len(sealed) < nonceEnd:
		case sealed[0] == underKey:
			plain, _ = aead.Open(nil, sealed[1:nonceEnd], sealed[nonceEnd:], []byte(place))
		case sealed[0] == underPublicKey:
			plain = OpenFor(identity.EncryptionKeyFrom(scalar), dropPurpose+place, sealed[1:])
		}
	})
	return plain, held
}

func (k *Key) recipient() (public identity.Recipient) {
	k.use(func(_, _, scalar []byte) { public = identity.EncryptionKeyFrom(scalar).Recipient() })
	return public
}

package keystore

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/scrypt"
	"golang.org/x/text/unicode/norm"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/secret"
)

// sealedPrefix starts every encrypted item and is part of its associated data.
const sealedPrefix = "keyward-key-v1\n"

// lazyKey is worked out once, at its first use: a password is slow to stretch.
type lazyKey = func() (cipher.AEAD, error)

// encryptedStore seals each item, bound to its name, under a master key or password.
type encryptedStore struct {
	plainStore
	// keys has one for each spelling of a password.
	keys []lazyKey
	// sealing is the key of a new store, until another has opened an item.
	sealing atomic.Pointer[lazyKey]
	// wrongKey is the failure when no key opens an item.
	wrongKey func() error
}

func newLazyKey(derive func() ([]byte, error)) lazyKey {
	return sync.OnceValues(func() (cipher.AEAD, error) {
		key, err := derive()
		if err != nil {
			return nil, err
		}
		return chacha20poly1305.NewX(key)
	})
}

func (h Host) underSecretKey(files plainStore) Store {
	key := newLazyKey(func() ([]byte, error) {
		if h.Getenv(SecretKeyVariable) == "" {
			return nil, unset(SecretKeyVariable)
		}
		key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(h.Getenv(SecretKeyVariable)))
		if err != nil || len(key) != chacha20poly1305.KeySize {
			return nil, fault.New(fault.Usage, "%s is not 32 bytes in base64", SecretKeyVariable).
				WithHint("`openssl rand -base64 32` makes such a key.")
		}
		return key, nil
	})
	store := &encryptedStore{plainStore: files, keys: []lazyKey{key}, wrongKey: func() error { return wrongVariable(SecretKeyVariable) }}
	store.sealing.Store(&key)
	return store
}

func (h Host) underPassword(files plainStore, choice Choice, password secret.Text, wrongKey func() error) Store {
	store := &encryptedStore{plainStore: files, wrongKey: wrongKey}
	for _, spelled := range envelope.Spellings(password) {
		key := newLazyKey(func() ([]byte, error) {
			if spelled == "" {
				return nil, unset(MasterPasswordVariable)
			}
			salt, err := h.masterSalt(choice)
			if err != nil {
				return nil, err
			}
			return scrypt.Key([]byte(spelled), salt, 1<<17, 8, 1, chacha20poly1305.KeySize)
		})
		if store.keys = append(store.keys, key); spelled == norm.NFC.String(password.Reveal()) {
			store.sealing.Store(&key)
		}
	}
	return store
}

func newSalt() []byte {
	salt := make([]byte, 32)
	rand.Read(salt)
	return salt
}

func (h Host) masterSalt(choice Choice) ([]byte, error) {
	if choice.Salt != nil {
		return choice.Salt, nil
	}
	if h.Getenv(SaltVariable) == "" {
		return nil, unset(SaltVariable)
	}
	salt, err := base64.StdEncoding.DecodeString(strings.TrimSpace(h.Getenv(SaltVariable)))
	if err != nil || len(salt) < 16 {
		return nil, fault.New(fault.Usage, "%s is not 16 bytes or more in base64", SaltVariable).
			WithHint("`openssl rand -base64 32` makes such a salt.")
	}
	return salt, nil
}

func unset(variable string) error {
	return mayBeLost(fault.New(fault.Locked, "this key store needs %s, which is not set", variable).
		WithCode(fault.KeyStoreUnavailable).WithHint("Set it and try again."))
}

func wrongVariable(variable string) error {
	return mayBeLost(fault.New(fault.Locked, "%s does not open your keys", variable).WithCode(fault.KeyStoreLocked).
		WithHint("Set it to the value that it had at set-up."))
}

func wrongPassword() error {
	return mayBeLost(fault.New(fault.Locked, "that is not the master password").WithCode(fault.KeyStoreLocked).
		WithHint("Capitals and spaces count, also at its ends."))
}

func (s *encryptedStore) Get(item string) (secret.Text, error) {
	stored, readErr := s.plainStore.Get(item)
	sealed := []byte(strings.TrimPrefix(stored.Reveal(), sealedPrefix))
	for _, key := range s.keys {
		aead, err := key()
		if err != nil {
			return secret.Text{}, err
		}
		if readErr != nil {
			return secret.Text{}, readErr
		}
		if len(sealed) < aead.NonceSize() {
			break
		}
		if value, err := aead.Open(nil, sealed[:aead.NonceSize()], sealed[aead.NonceSize():], []byte(sealedPrefix+item)); err == nil {
			s.sealing.Store(&key)
			return secret.Hide(string(value)), nil
		}
	}
	return secret.Text{}, s.wrongKey()
}

func (s *encryptedStore) Set(item string, value secret.Text) error {
	aead, err := (*s.sealing.Load())()
	if err != nil {
		return err
	}
	nonce := make([]byte, aead.NonceSize())
	rand.Read(nonce)
	sealed := aead.Seal(nonce, nonce, []byte(value.Reveal()), []byte(sealedPrefix+item))
	return s.plainStore.Set(item, secret.Hide(sealedPrefix+string(sealed)))
}

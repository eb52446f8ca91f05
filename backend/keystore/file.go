package keystore

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/scrypt"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
	"keyward/backend/secret"
)

// plainStore keeps each item in a file that only its owner can read.
type plainStore struct{ folder string }

func (s plainStore) path(item string) string { return filepath.Join(s.folder, filepath.Base(item)) }

func (s plainStore) Get(item string) (secret.Text, error) {
	content, err := os.ReadFile(s.path(item))
	if errors.Is(err, fs.ErrNotExist) {
		return secret.Text{}, missing(s.folder)
	}
	if err != nil {
		return secret.Text{}, fault.New(fault.Locked, "cannot read your keys: %w", err).WithCode(fault.KeyStoreLocked).
			WithHint("Check who may read %s, and try again.", s.folder)
	}
	return secret.Hide(string(content)), nil
}

func (s plainStore) Set(item string, value secret.Text) error {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	return durable.Create(s.path(item), strings.NewReader(value.Reveal()))
}

func (s plainStore) Delete(item string) error {
	if err := os.Remove(s.path(item)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// encryptedStore seals each item, bound to its name, under a key from the environment.
type encryptedStore struct {
	plainStore
	variable string
	key      func() ([]byte, error)
}

// sealedPrefix starts every encrypted item and is part of its associated data.
const sealedPrefix = "keyward-key-v1\n"

func newSalt() []byte {
	salt := make([]byte, 32)
	rand.Read(salt)
	return salt
}

func newEncryptedStore(files plainStore, choice Choice, getenv func(string) string) Store {
	variable := SecretKeyVariable
	if choice.Kind == MasterPassword {
		variable = MasterPasswordVariable
	}
	return encryptedStore{plainStore: files, variable: variable, key: sync.OnceValues(func() ([]byte, error) {
		if getenv(variable) == "" {
			return nil, unset(variable)
		}
		if choice.Kind == SecretKey {
			key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(getenv(variable)))
			if err != nil || len(key) != chacha20poly1305.KeySize {
				return nil, fault.New(fault.Usage, "%s is not 32 bytes in base64", variable).
					WithHint("`openssl rand -base64 32` makes such a key.")
			}
			return key, nil
		}
		salt, err := masterSalt(choice, getenv)
		if err != nil {
			return nil, err
		}
		return scrypt.Key([]byte(getenv(variable)), salt, 1<<17, 8, 1, chacha20poly1305.KeySize)
	})}
}

func masterSalt(choice Choice, getenv func(string) string) ([]byte, error) {
	if choice.Salt != nil {
		return choice.Salt, nil
	}
	if getenv(SaltVariable) == "" {
		return nil, unset(SaltVariable)
	}
	salt, err := base64.StdEncoding.DecodeString(strings.TrimSpace(getenv(SaltVariable)))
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

// mayBeLost adds the way out of a store that never comes back.
func mayBeLost(failure *fault.Error) error {
	return failure.WithCure("restore from your phrase into another store, if this one is lost for good", "identity import", "--key-store", "KIND")
}

func (s encryptedStore) Get(item string) (secret.Text, error) {
	key, err := s.key()
	if err != nil {
		return secret.Text{}, err
	}
	stored, err := s.plainStore.Get(item)
	if err != nil {
		return secret.Text{}, err
	}
	aead, err := chacha20poly1305.NewX(key)
	if err != nil {
		return secret.Text{}, err
	}
	if sealed := []byte(strings.TrimPrefix(stored.Reveal(), sealedPrefix)); len(sealed) >= aead.NonceSize() {
		if value, err := aead.Open(nil, sealed[:aead.NonceSize()], sealed[aead.NonceSize():], []byte(sealedPrefix+item)); err == nil {
			return secret.Hide(string(value)), nil
		}
	}
	return secret.Text{}, mayBeLost(fault.New(fault.Locked, "%s does not open your keys", s.variable).WithCode(fault.KeyStoreLocked).
		WithHint("Set it to the value that it had at set-up."))
}

func (s encryptedStore) Set(item string, value secret.Text) error {
	key, err := s.key()
	if err != nil {
		return err
	}
	aead, err := chacha20poly1305.NewX(key)
	if err != nil {
		return err
	}
	nonce := make([]byte, aead.NonceSize())
	rand.Read(nonce)
	sealed := aead.Seal(nonce, nonce, []byte(value.Reveal()), []byte(sealedPrefix+item))
	return s.plainStore.Set(item, secret.Hide(sealedPrefix+string(sealed)))
}

package keystore

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"github.com/zalando/go-keyring"
	"golang.org/x/sync/singleflight"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

const (
	keychainService = "Keyward"
	// keychainDeadline bounds each call: an unanswered prompt blocks for ever.
	keychainDeadline = 5 * time.Second
)

// SystemKeychain is the operating system's store, as go-keyring presents it.
type SystemKeychain interface {
	// Probe fails if the computer has no keychain. It never prompts and starts nothing.
	Probe() error
	// Get returns keyring.ErrNotFound only if the keychain is open and has no such item.
	Get(account string) (string, error)
	Set(account, value string) error
	Delete(account string) error
}

type osKeychain struct{}

type keychainStore struct {
	system  SystemKeychain
	reached atomic.Bool
	// reading lets a second try wait for the prompt that the first left on screen, in place of raising another.
	reading singleflight.Group
}

// reach comes before any call, because go-keyring would start a bus where there is none.
func (s *keychainStore) reach() error {
	if s.reached.Load() {
		return nil
	}
	_, err := withDeadline(func() (string, error) { return "", s.system.Probe() })
	if err != nil && !fault.Is(err, fault.KeyStoreSlow) {
		return mayBeLost(fault.New(fault.Locked, "the system keychain cannot be reached: %w", err).WithCode(fault.KeyStoreUnavailable).
			WithHint("Run Keyward in the desktop session that has the keychain."))
	}
	s.reached.Store(err == nil)
	return err
}

func (s *keychainStore) call(call func() (string, error)) (string, error) {
	if err := s.reach(); err != nil {
		return "", err
	}
	value, err := withDeadline(call)
	switch {
	case err == nil || fault.Is(err, fault.KeyStoreSlow):
		return value, err
	case errors.Is(err, keyring.ErrNotFound):
		return "", missing(Keychain.Describe())
	}
	s.reached.Store(false) // it may have gone away since
	return "", cmp.Or(s.reach(), keychainLocked())
}

func keychainLocked() error {
	return mayBeLost(fault.New(fault.Locked, "the system keychain is locked, or denied access").WithCode(fault.KeyStoreLocked).
		WithHint("Unlock it, allow Keyward to use it, and try again."))
}

func withDeadline(call func() (string, error)) (string, error) {
	type answer struct {
		value string
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := call()
		answered <- answer{value, err}
	}()
	select {
	case got := <-answered:
		return got.value, got.err
	case <-time.After(keychainDeadline):
		return "", fault.New(fault.Locked, "the system keychain did not answer within %s", keychainDeadline).WithCode(fault.KeyStoreSlow).
			WithHint("Answer its prompt if there is one, and try again. A new profile can do without it: set %s or %s=file.",
				MasterPasswordVariable, ChoiceVariable)
	}
}

func (s *keychainStore) Get(item string) (secret.Text, error) {
	value, err := s.call(func() (string, error) {
		answer, err, _ := s.reading.Do(item, func() (any, error) { return s.system.Get(item) })
		value, _ := answer.(string)
		return value, err
	})
	return secret.Hide(value), err
}

// GetQuietly is Get for work that nobody asked for: a keychain that is known to be locked is not asked to prompt.
func GetQuietly(store Store, item string) (secret.Text, error) {
	if keychain, ok := store.(*keychainStore); ok {
		if _, err := keychain.call(func() (string, error) {
			if system, ok := keychain.system.(interface{ wouldPrompt(account string) bool }); ok && system.wouldPrompt(item) {
				return "", errors.New("it is locked")
			}
			return "", nil
		}); err != nil {
			return secret.Text{}, err
		}
	}
	return store.Get(item)
}

func (s *keychainStore) Set(item string, value secret.Text) error {
	_, err := s.call(func() (string, error) { return "", s.system.Set(item, value.Reveal()) })
	return err
}

func (s *keychainStore) Delete(item string) error {
	_, err := s.call(func() (string, error) { return "", s.system.Delete(item) })
	if fault.Is(err, fault.KeyMissing) {
		return nil
	}
	return err
}

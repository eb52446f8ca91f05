package testkit

import (
	"errors"
	"strings"
	"sync"

	"github.com/zalando/go-keyring"

	"keyward/backend/keystore"
	"keyward/backend/profile"
)

// Keychain stands in for the system's, to misbehave in ways that a real one cannot be made to.
type Keychain struct {
	mu    sync.Mutex
	Items map[string]string
	// Absent, Denied and Silent are the ways of not answering.
	Absent, Denied, Silent bool
	// Reads counts how often an item was asked for, and PhraseReads how often that was a phrase.
	Reads, PhraseReads int
}

// NewKeychain is empty, and holds as little in one item as Windows does.
func NewKeychain() *Keychain { return &Keychain{Items: map[string]string{}} }

// Start is a new process on a computer with this keychain and environment.
func (k *Keychain) Start(home string, env ...string) Person {
	p := profile.At(home, keystore.Host{Getenv: Env(env...), Keychain: k})
	p.Cost = ProfileAt(home).Cost
	return Person{p}
}

// Probe implements keystore.SystemKeychain, as do Get, Set and Delete.
func (k *Keychain) Probe() error {
	if k.Absent {
		return errors.New("there is no session bus")
	}
	return nil
}

func (k *Keychain) answer(call func() error) error {
	if k.Silent {
		select {}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.Denied || k.Absent {
		return errors.New("failed to unlock correct collection")
	}
	return call()
}

func (k *Keychain) Get(account string) (value string, err error) {
	k.mu.Lock()
	k.Reads++
	k.mu.Unlock()
	err = k.answer(func() error {
		if strings.HasPrefix(account, "phrase") {
			k.PhraseReads++
		}
		if value = k.Items[account]; value == "" {
			return keyring.ErrNotFound
		}
		return nil
	})
	return value, err
}

func (k *Keychain) Set(account, value string) error {
	return k.answer(func() error {
		if len(value) > 2560 {
			return keyring.ErrSetDataTooBig
		}
		k.Items[account] = value
		return nil
	})
}

func (k *Keychain) Delete(account string) error {
	return k.answer(func() error {
		delete(k.Items, account)
		return nil
	})
}

//go:build !linux

package keystore

import "github.com/zalando/go-keyring"

// Probe has nothing to check: macOS and Windows always have a keychain.
func (osKeychain) Probe() error { return nil }

func (osKeychain) Get(account string) (string, error) { return keyring.Get(keychainService, account) }

func (osKeychain) Set(account, value string) error {
	return keyring.Set(keychainService, account, value)
}

func (osKeychain) Delete(account string) error { return keyring.Delete(keychainService, account) }

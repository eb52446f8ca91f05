//go:build !linux

package keystore

// Probe has nothing to check: macOS and Windows always have a keychain.
func (osKeychain) Probe() error { return nil }

package custody

import (
	"strings"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/receipt"
)

// The identity store's own rows.
const (
	reservedPrefix = "crypto:"
	privateKeyRow  = "crypto:signing:private_key"
	publicKeyRow   = "crypto:signing:public_key"
	envelopePrefix = "crypto:envelope:"
	lockSaltRow    = "crypto:kdf:salt"
	lockParamsRow  = "crypto:kdf:params"
)

// How a row is stored.
const (
	plain            = "plain"
	underIdentity    = "env:identity"
	underCredentials = "env:credentials"
	underLock        = "aes-256-gcm"
)

// IsSecret tells a secret's name from the names of key material.
func IsSecret(name string) bool { return !strings.HasPrefix(name, reservedPrefix) }

// IsPlain reports whether anyone with the file can read a row.
func IsPlain(row adf.Row) bool { return row.Algorithm == plain }

// describesKeys marks the rows that must stay readable for the others to open.
func describesKeys(purpose string) bool {
	return strings.HasPrefix(purpose, envelopePrefix) || purpose == lockSaltRow || purpose == lockParamsRow
}

// Keyring is the keys of one agent that are at hand. Any may be nil.
type Keyring struct {
	Identity, Credentials *envelope.DataKey
	Lock                  *envelope.LockKey
}

func (k *Keyring) of(name envelope.Name) **envelope.DataKey {
	if name == envelope.Identity {
		return &k.Identity
	}
	return &k.Credentials
}

// Open decrypts a row. Each envelope opens only its own kind of row, so that
// the signing key cannot be read out under a secret's name.
func (k Keyring) Open(row adf.Row) ([]byte, bool) {
	switch {
	case row.Algorithm == plain:
		return row.Value, true
	case row.Algorithm == underLock && k.Lock != nil:
		return k.Lock.OpenRow(row.Salt, row.Value)
	case row.Algorithm == underIdentity && k.Identity != nil && !IsSecret(row.Purpose):
		return k.Identity.Open(row.Value)
	case row.Algorithm == underCredentials && k.Credentials != nil && IsSecret(row.Purpose):
		return k.Credentials.Open(row.Value)
	default:
		return nil, false
	}
}

// holdsKeyOf reports whether the key for a row is at hand, so that a failure to open it is damage.
func (k Keyring) holdsKeyOf(algorithm string) bool {
	return (algorithm == underLock && k.Lock != nil) || (algorithm == underIdentity && k.Identity != nil) ||
		(algorithm == underCredentials && k.Credentials != nil)
}

// sameKey reports whether rows stored this way open alike under both keyrings.
func (k Keyring) sameKey(other Keyring, algorithm string) bool {
	switch algorithm {
	case underLock:
		return k.Lock == other.Lock
	case underIdentity:
		return k.Identity == other.Identity
	case underCredentials:
		return k.Credentials == other.Credentials
	default:
		return true
	}
}

// homeOf says how a row belongs stored.
func (s *State) homeOf(purpose string) string {
	switch row, stored := s.Row(purpose); {
	case describesKeys(purpose):
		return plain
	case s.Keys.Lock != nil && !s.hasEnvelopes():
		return underLock
	case purpose == privateKeyRow:
		return underIdentity
	case IsSecret(purpose):
		return underCredentials
	case stored && !IsPlain(row) && purpose != publicKeyRow:
		// A lock opens a value under any name, so this may be a secret that someone copied here to have it decrypted.
		return underIdentity
	default:
		return plain
	}
}

// seal stores a value where it belongs. It reports false, and never falls
// back to plain, if that key is not at hand.
func (s *State) seal(purpose string, value []byte) bool {
	row, atHand := s.sealed(purpose, value)
	if atHand {
		s.PutRow(row)
	}
	return atHand
}

func (s *State) sealed(purpose string, value []byte) (_ adf.Row, atHand bool) {
	old, _ := s.Row(purpose)
	row := adf.Row{Purpose: purpose, Algorithm: s.homeOf(purpose), CodeAccess: old.CodeAccess}
	switch {
	case row.Algorithm == plain:
		row.Value = value
	case !s.Keys.holdsKeyOf(row.Algorithm):
		return row, false
	case row.Algorithm == underLock:
		row.Salt, row.Value = s.Keys.Lock.SealRow(value)
		row.KDFParams = s.Keys.Lock.Params
	case row.Algorithm == underIdentity:
		row.Value = s.Keys.Identity.Seal(value)
	default:
		row.Value = s.Keys.Credentials.Seal(value)
	}
	return row, true
}

func (s *State) fingerprints() receipt.Fingerprints {
	prints := receipt.Fingerprints{Identity: s.Keys.Identity.Fingerprint(), Credentials: s.Keys.Credentials.Fingerprint()}
	if s.Locked() && s.Keys.Lock != nil {
		prints.Lock = s.Keys.Lock.Fingerprint()
	}
	return prints
}

// SecretBytes opens a secret. It is for package secrets alone, which checks and records each use.
func (s *State) SecretBytes(row adf.Row) ([]byte, bool) {
	if !IsSecret(row.Purpose) {
		return nil, false
	}
	return s.Keys.Open(row)
}

// Opens reports whether a row can be read with the keys at hand.
func (s *State) Opens(row adf.Row) bool {
	_, opens := s.Keys.Open(row)
	return opens
}

// CredentialsOpen reports whether the key of the credentials envelope is at hand.
func (s *State) CredentialsOpen() bool { return s.Keys.Credentials != nil }

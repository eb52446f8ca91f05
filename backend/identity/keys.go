package identity

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"

	"keyward/backend/secret"
)

// SigningKey is the Ed25519 private key behind a DID.
type SigningKey struct {
	secret.Redacted
	key secret.Hidden[ed25519.PrivateKey]
	did DID
}

// NewSigningKey makes a random key.
func NewSigningKey() *SigningKey {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return signingKeyFromSeed(seed)
}

func signingKeyFromSeed(seed []byte) *SigningKey {
	return newSigningKey(ed25519.NewKeyFromSeed(seed))
}

func newSigningKey(key ed25519.PrivateKey) *SigningKey {
	return &SigningKey{key: secret.Hide(key), did: didOf(ed25519.PublicKey(key[ed25519.SeedSize:]))}
}

// ParseSigningKey reads PKCS#8.
func ParseSigningKey(der []byte) (*SigningKey, error) {
	parsed, _ := x509.ParsePKCS8PrivateKey(der)
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return nil, errors.New("it is not an Ed25519 private key")
	}
	return newSigningKey(key), nil
}

// DID names the key.
func (k *SigningKey) DID() DID { return k.did }

// Sign returns "ed25519:" and the signature in base64.
func (k *SigningKey) Sign(message []byte) string {
	return signaturePrefix + base64.StdEncoding.EncodeToString(ed25519.Sign(k.key.Reveal(), message))
}

// RevealPKCS8 is the private key, for sealing or for the key store.
func (k *SigningKey) RevealPKCS8() []byte { return must(x509.MarshalPKCS8PrivateKey(k.key.Reveal())) }

// MessageKey opens what was encrypted to DID.Recipient.
func (k *SigningKey) MessageKey() *EncryptionKey {
	digest := sha512.Sum512(k.key.Reveal().Seed())
	return EncryptionKeyFrom(digest[:32])
}

// EncryptionKey is an X25519 private key.
type EncryptionKey struct {
	secret.Redacted
	key secret.Hidden[*ecdh.PrivateKey]
}

// NewEncryptionKey makes a random key.
func NewEncryptionKey() *EncryptionKey {
	return &EncryptionKey{key: secret.Hide(must(ecdh.X25519().GenerateKey(rand.Reader)))}
}

// EncryptionKeyFrom makes the key of 32 secret bytes.
func EncryptionKeyFrom(scalar []byte) *EncryptionKey {
	return &EncryptionKey{key: secret.Hide(must(ecdh.X25519().NewPrivateKey(scalar)))}
}

// ParseEncryptionKey reads PKCS#8.
func ParseEncryptionKey(der []byte) (*EncryptionKey, error) {
	parsed, _ := x509.ParsePKCS8PrivateKey(der)
	key, ok := parsed.(*ecdh.PrivateKey)
	if !ok {
		return nil, errors.New("it is not an X25519 private key")
	}
	return &EncryptionKey{key: secret.Hide(key)}, nil
}

// Recipient is the public half.
func (k *EncryptionKey) Recipient() Recipient { return Recipient(k.key.Reveal().PublicKey().Bytes()) }

// Agree is X25519. It fails for a small-order point, which would give a key that anyone knows.
func (k *EncryptionKey) Agree(peer Recipient) ([]byte, error) {
	return k.key.Reveal().ECDH(must(ecdh.X25519().NewPublicKey(peer[:])))
}

// RevealPKCS8 is the private key, for the key store.
func (k *EncryptionKey) RevealPKCS8() []byte {
	return must(x509.MarshalPKCS8PrivateKey(k.key.Reveal()))
}

// Recipient is an X25519 public key.
type Recipient [32]byte

// ParseRecipient reads a key in base64. Check says whether it is safe to encrypt to.
func ParseRecipient(encoded string) (Recipient, error) {
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || len(raw) != len(Recipient{}) {
		return Recipient{}, errors.New("it is not 32 bytes in base64")
	}
	return Recipient(raw), nil
}

// Check refuses a small-order point.
func (r Recipient) Check() error {
	if _, err := EncryptionKeyFrom(bytes.Repeat([]byte{1}, 32)).Agree(r); err != nil {
		return errors.New("it is a small-order point, so anyone could read what is sealed to it")
	}
	return nil
}

func (r Recipient) String() string { return base64.StdEncoding.EncodeToString(r[:]) }

// Fingerprint is the 16 hex digits by which ADF names a daemon's key.
func (r Recipient) Fingerprint() string {
	digest := sha256.Sum256(r[:])
	return hex.EncodeToString(digest[:8])
}

package identity

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"strings"

	"filippo.io/edwards25519"
	"github.com/mr-tron/base58"
)

// DID is a did:key name for an Ed25519 public key. One read from a file is
// only text until Check or Verify has passed.
type DID string

const (
	didPrefix       = "did:key:z"
	didLength       = 56
	ed25519Codec    = "\xed\x01"
	signaturePrefix = "ed25519:"
)

var (
	errNotDID     = errors.New("it is not an Ed25519 did:key")
	errSmallOrder = errors.New("its key is a small-order point, which anyone can sign for")
)

func didOf(public ed25519.PublicKey) DID {
	return DID(didPrefix + base58.Encode(append([]byte(ed25519Codec), public...)))
}

func (d DID) point() (*edwards25519.Point, ed25519.PublicKey, error) {
	encoded, found := strings.CutPrefix(string(d), didPrefix)
	if !found || len(d) != didLength {
		return nil, nil, errNotDID
	}
	decoded, err := base58.Decode(encoded)
	public, found := bytes.CutPrefix(decoded, []byte(ed25519Codec))
	if err != nil || !found {
		return nil, nil, errNotDID
	}
	point, err := new(edwards25519.Point).SetBytes(public)
	if err != nil {
		return nil, nil, errNotDID
	}
	if new(edwards25519.Point).MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1 {
		return nil, nil, errSmallOrder
	}
	return point, public, nil
}

// Check says why the text is not a usable DID.
func (d DID) Check() error {
	_, _, err := d.point()
	return err
}

// SPKI is the public key as an agent file stores it.
func (d DID) SPKI() ([]byte, error) {
	_, public, err := d.point()
	if err != nil {
		return nil, err
	}
	return x509.MarshalPKIXPublicKey(public)
}

// Recipient is the X25519 form of the key, to which messages are encrypted.
func (d DID) Recipient() (Recipient, error) {
	point, _, err := d.point()
	if err != nil {
		return Recipient{}, err
	}
	return Recipient(point.BytesMontgomery()), nil
}

// Verify checks a signature in the form that SigningKey.Sign writes. Like ADF
// Studio, it also takes URL-safe and unpadded base64.
func (d DID) Verify(message []byte, signature string) bool {
	encoded, found := strings.CutPrefix(signature, signaturePrefix)
	encoded = strings.ReplaceAll(strings.ReplaceAll(encoded, "-", "+"), "_", "/")
	raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !found || err != nil {
		return false
	}
	_, public, err := d.point()
	return err == nil && ed25519.Verify(public, message, raw)
}

// Short is enough of a DID to tell it from another by eye.
func (d DID) Short() string {
	if len(d) != didLength {
		return string(d)
	}
	return string(d[8:16] + "…" + d[didLength-6:])
}

package identity

import (
	"crypto/hmac"
	"crypto/sha512"
	"encoding/binary"

	"github.com/tyler-smith/go-bip39"
)

// Owner is the pair of keys that a phrase stands for.
type Owner struct {
	Signing    *SigningKey
	Encryption *EncryptionKey
}

// Owner derives the keys. The paths are ADF's and can never change: they
// decide every owner's DID and open every owner slot.
func (p Phrase) Owner() *Owner {
	if !p.words.Given() {
		panic("identity: the zero Phrase has no owner")
	}
	seed := bip39.NewSeed(p.words.Reveal(), "")
	defer clear(seed)
	return &Owner{
		Signing:    signingKeyFromSeed(deriveKey(seed, 44, 0, 0)),
		Encryption: EncryptionKeyFrom(deriveKey(seed, 44, 0, 1)),
	}
}

// DID names the owner.
func (o *Owner) DID() DID { return o.Signing.DID() }

// deriveKey is SLIP-0010 for Ed25519, where every step is hardened.
func deriveKey(seed []byte, path ...uint32) []byte {
	const hardened = 1 << 31
	node := hmacSHA512([]byte("ed25519 seed"), seed)
	for _, index := range path {
		key, chainCode := node[:32], node[32:]
		node = hmacSHA512(chainCode, binary.BigEndian.AppendUint32(append([]byte{0}, key...), index|hardened))
	}
	return node[:32]
}

func hmacSHA512(key, data []byte) []byte {
	mac := hmac.New(sha512.New, key)
	mac.Write(data)
	return mac.Sum(nil)
}

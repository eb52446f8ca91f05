package backup

import (
	"crypto/ecdh"
	"crypto/x509"
	"strings"

	"filippo.io/age"

	"keyward/backend/identity"
)

func recipientOf(key identity.Recipient) (age.Recipient, error) {
	return age.ParseX25519Recipient(bech32("age", key[:]))
}

func identityOf(key *identity.EncryptionKey) (*age.X25519Identity, error) {
	parsed, err := x509.ParsePKCS8PrivateKey(key.RevealPKCS8())
	if err != nil {
		return nil, err
	}
	private, _ := parsed.(*ecdh.PrivateKey)
	return age.ParseX25519Identity(strings.ToUpper(bech32("age-secret-key-", private.Bytes())))
}

// bech32 spells a key as BIP 173 says, which is the only form in which age takes one.
func bech32(prefix string, key []byte) string {
	const alphabet, checksumLength = "qpzry9x8gf2tvdw0s3jn54khce6mua7l", 6
	groups := make([]byte, (len(key)*8+4)/5)
	for bit := range len(key) * 8 {
		groups[bit/5] |= (key[bit/8] >> (7 - bit%8) & 1) << (4 - bit%5)
	}
	checked := make([]byte, 2*len(prefix)+1)
	for i := range len(prefix) {
		checked[i], checked[len(prefix)+1+i] = prefix[i]>>5, prefix[i]&31
	}
	sum := uint32(1)
	for _, group := range append(append(checked, groups...), make([]byte, checksumLength)...) {
		top := sum >> 25
		sum = (sum&0x1ffffff)<<5 ^ uint32(group)
		for i, generator := range []uint32{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3} {
			sum ^= generator * (top >> i & 1)
		}
	}
	for i := checksumLength - 1; i >= 0; i-- {
		groups = append(groups, byte((sum^1)>>(5*i)&31))
	}
	for i, group := range groups {
		groups[i] = alphabet[group]
	}
	return prefix + "1" + string(groups)
}

// unwrapper is a function as an age.Identity.
type unwrapper func([]*age.Stanza) (fileKey []byte, err error)

func (u unwrapper) Unwrap(stanzas []*age.Stanza) ([]byte, error) { return u(stanzas) }

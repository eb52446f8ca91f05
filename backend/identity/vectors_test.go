package identity_test

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
	"testing"

	"github.com/mr-tron/base58"
	"github.com/tyler-smith/go-bip39"

	"keyward/backend/identity"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestBIP39Vectors(t *testing.T) {
	var file struct {
		Passphrase string
		Vectors    []struct{ Mnemonic, Seed string }
	}
	LoadJSON(t, &file, "standards", "bip39-english.json")
	if len(file.Vectors) != 24 {
		t.Fatalf("%d vectors", len(file.Vectors))
	}
	for _, vector := range file.Vectors {
		words := Phrase(strings.ToUpper(vector.Mnemonic)).Text().Reveal()
		if seed := hex.EncodeToString(bip39.NewSeed(words, file.Passphrase)); seed != vector.Seed {
			t.Errorf("%s: seed %s", vector.Mnemonic, seed)
		}
	}
}

func TestSLIP10Vectors(t *testing.T) {
	var file struct {
		Vectors []struct {
			Seed   string
			Chains []struct{ Path, Private, Public string }
		}
	}
	LoadJSON(t, &file, "standards", "slip10-ed25519.json")
	checked := 0
	for _, vector := range file.Vectors {
		for _, chain := range vector.Chains {
			var path []uint32
			for _, step := range strings.Split(chain.Path, "/")[1:] {
				path = append(path, uint32(Must(strconv.Atoi(strings.TrimSuffix(step, "'")))))
			}
			key := identity.DeriveKey(Must(hex.DecodeString(vector.Seed)), path...)
			public := Must(identity.SigningKeyFromSeed(key).DID().SPKI())[12:]
			if checked++; hex.EncodeToString(key) != chain.Private || "00"+hex.EncodeToString(public) != chain.Public {
				t.Errorf("%s: key %x", chain.Path, key)
			}
		}
	}
	if checked != 12 {
		t.Errorf("%d chains", checked)
	}
}

func TestDIDKeyVectors(t *testing.T) {
	var file struct {
		Vectors []struct{ DID, Seed, X25519Multibase string }
	}
	LoadJSON(t, &file, "standards", "did-key-ed25519.json")
	if len(file.Vectors) != 5 {
		t.Fatalf("%d vectors", len(file.Vectors))
	}
	for _, vector := range file.Vectors {
		key := identity.SigningKeyFromSeed(Must(hex.DecodeString(vector.Seed)))
		recipient := Must(key.DID().Recipient())
		multibase := "z" + base58.Encode(append([]byte{0xec, 0x01}, recipient[:]...))
		if string(key.DID()) != vector.DID || multibase != vector.X25519Multibase || key.MessageKey().Recipient() != recipient {
			t.Errorf("%s: got %s, %s", vector.DID, key.DID(), multibase)
		}
	}
}

func TestOwnersMatchADFStudio(t *testing.T) {
	var file struct {
		Owners []struct {
			Phrase     string
			DID        identity.DID `json:"owner_did"`
			Signing    []byte       `json:"signing_private_pkcs8"`
			SPKI       []byte       `json:"signing_public_spki"`
			Encryption []byte       `json:"enc_private_pkcs8"`
			Recipient  string       `json:"enc_public_key"`
		}
		Imports []struct {
			Input string
			DID   identity.DID `json:"owner_did"`
		} `json:"phrase_import"`
	}
	LoadJSON(t, &file, "adf", "vectors.json")
	if len(file.Owners) == 0 || len(file.Imports) == 0 {
		t.Fatal("no vectors")
	}
	for _, want := range file.Owners {
		owner := Phrase(want.Phrase).Owner()
		if owner.DID() != want.DID || !bytes.Equal(owner.Signing.RevealPKCS8(), want.Signing) ||
			!bytes.Equal(Must(owner.DID().SPKI()), want.SPKI) ||
			!bytes.Equal(owner.Encryption.RevealPKCS8(), want.Encryption) || owner.Encryption.Recipient().String() != want.Recipient {
			t.Errorf("%s: the keys differ", want.Phrase)
		}
	}
	for _, want := range file.Imports {
		phrase, err := identity.ParsePhrase(secret.Hide(want.Input))
		if (err != nil) != (want.DID == "") || (err == nil && phrase.Owner().DID() != want.DID) {
			t.Errorf("%q: %v", want.Input, err)
		}
	}
}

package testkit

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"testing"
	"time"

	"keyward/backend/claim"
	"keyward/backend/identity"
)

// MessageVectors are ADF Studio's own messages and cards, with its verdicts.
type MessageVectors struct {
	About struct {
		At time.Time `json:"generated_at"`
	}
	Keys map[string]struct {
		Seed string `json:"ed25519_seed_hex"`
	}
	Canonical []struct {
		Name  string
		Input string `json:"input_json"`
		Hex   string `json:"canonical_utf8_hex"`
	} `json:"canonical_json"`
	Messages []struct {
		Name, Class, Wire string
		Config            map[string]json.RawMessage `json:"recipient_config"`
		SignedBy          string                     `json:"reproducible_by"`
		Expect            struct {
			Status int
			Error  string
			Row    map[string]any `json:"inbox_row"`
		}
	}
	Cards []struct {
		Name         string
		Card, Expect json.RawMessage
	}
}

// LoadMessageVectors skips the test if they are not there.
func LoadMessageVectors(t testing.TB) (vectors MessageVectors) {
	LoadJSON(t, &vectors, "alf", "vectors.json")
	return vectors
}

// Key is one of the vectors' signing keys.
func (v MessageVectors) Key(name string) *identity.SigningKey {
	return signingKeyFrom(Must(hex.DecodeString(v.Keys[name].Seed)))
}

func signingKeyFrom(seed []byte) *identity.SigningKey {
	return Must(identity.ParseSigningKey(Must(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(seed)))))
}

// CreateWithKey makes an accepted agent that has a given signing key, by way of a file from before envelopes.
func (p Person) CreateWithKey(t TB, path string, key *identity.SigningKey) {
	t.Helper()
	p.Create(t, path)
	SQL(t, path, `DELETE FROM adf_identity; DELETE FROM adf_attestations; DROP TABLE keyward_receipt`)
	SQL(t, path, `INSERT INTO adf_identity (purpose, value) VALUES ('crypto:signing:private_key', ?)`, key.RevealPKCS8())
	SQL(t, path, `UPDATE adf_meta SET value = ? WHERE key = 'adf_did'`, string(key.DID()))
	_, err := p.Accept(t, path, claim.Options{KeepDID: true})
	OK(t, err)
}

// Configure sets an agent's settings as its owner, given as paths and JSON.
func (p Person) Configure(t TB, path string, settings ...string) {
	t.Helper()
	opened := p.Open(t, path)
	for i := 0; i < len(settings); i += 2 {
		OK(t, opened.SetConfig(settings[i], settings[i+1]))
	}
}

// AddFile puts a file into an agent, and has its owner authorize it if asked.
func (p Person) AddFile(t TB, path, name, content string, authorized bool) {
	t.Helper()
	SQL(t, path, `INSERT INTO adf_files VALUES (?1, CAST(?2 AS BLOB), 'text/plain', octet_length(?2), 'none', 0, '', '')`, name, content)
	if authorized {
		OK(t, p.Open(t, path).Authorize(name, []byte(content)))
	}
}

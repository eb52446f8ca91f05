package secrets_test

import (
	"encoding/base64"
	"encoding/pem"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/secrets"
	. "keyward/internal/testkit"
)

func redactorOf(t *testing.T, stored string) func(string) string {
	created := NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf"), "secret", stored)
	return secrets.Redactor(Must(created.Source().Read()))
}

func TestAKeyFileIsRedactedHoweverItIsWrapped(t *testing.T) {
	der := make([]byte, 48*3+3) // its last line has four characters
	Must(rand.NewChaCha8([32]byte{}).Read(der))
	file, body := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), base64.StdEncoding.EncodeToString(der)
	crlf, asJSON := strings.ReplaceAll(file, "\n", "\r\n"), func(text string) string { return jsonv.NewString(text).JSON() }
	var rewrapped string
	for line := range slices.Chunk([]byte(body), 76) {
		rewrapped += string(line) + "\n"
	}
	credential := `{"type":"service_account","private_key":` + asJSON(file) + `}`
	for _, stored := range []string{file, crlf, credential, "KEY=" + asJSON(file)} {
		redact := redactorOf(t, stored)
		for _, echo := range []string{
			file, crlf, "key: |\n  " + strings.ReplaceAll(file, "\n", "\n  "),
			asJSON(crlf), asJSON(asJSON(crlf)), rewrapped, body, body[64:128],
		} {
			left := redact(echo)
			for i := range len(body) - 3 {
				if strings.Contains(left, body[i:i+4]) {
					t.Fatalf("with %.30q stored, this is left: %s", stored, left)
				}
			}
		}
		if _, err := jsonv.Parse(redact(asJSON(crlf))); err != nil {
			t.Errorf("JSON is no longer JSON: %v", err)
		}
	}
}

func TestTheTellingPartsOfASecretAreRedactedAndTheRestIsNot(t *testing.T) {
	for stored, echo := range map[string]string{
		"postgres://reader:hunter%2F22@db.example.net:5432/shop":         "hunter/22",
		"mongodb://reader:p@ss#word@db.example.net:1,db.example.org:2/a": "p@ss#word",
		"https://db.example.net/hook?user=reader&access_token=abc123xyz": "abc123xyz",
		"Server=db.example.net;User=reader;Password=two words;":          "two words",
		"HOST=db.example.net\nDB_PASSWORD='hunter22'\n":                  "hunter22",
		`{"user":"reader","password":"hunter22"}`:                        "hunter22",
		`{"url":"https://reader:hunter22@db.example.net"}`:               "hunter22",
		`{"partitionKey":"reader","apiKey":"abc123xyz"}`:                 "abc123xyz",
		"SORT_KEY=reader\nAPI_KEY=abcdefghijklmnopqrstuvwxyz\n":          "abcdefghijklmnopqrstuvwxyz",
	} {
		if got := redactorOf(t, stored)("reader at db.example.net: " + echo); got != "reader at db.example.net: [redacted]" {
			t.Errorf("with %q stored: %s", stored, got)
		}
	}
}

func TestOnlyAProvidersKeyLosesWhatWasPastedWithIt(t *testing.T) {
	for pasted, warns := range map[string]bool{
		"sk-a1\u200b": true, "\u2060sk-\u00ada1": true, "sk-a1\u200d": true, "sk-a1\u00a0": true, `"sk-a1"`: false, "Bearer sk-a1": false,
		`'Authorization: bearer sk-a1'`: false, "x-api-key: sk-a1": false,
	} {
		if key := Must(agent.CleanValueFor("provider:custom:p:apiKey", []byte(pasted))); key.Reveal() != "sk-a1" {
			t.Errorf("%q gives the key %q", pasted, key.Reveal())
		}
		if other := Must(agent.CleanValueFor("token", []byte(pasted))); other.Reveal() != pasted || agent.IsPadded(other) != warns {
			t.Errorf("%q gives the secret %q, with a warning: %v", pasted, other.Reveal(), !warns)
		}
	}
	for pasted, cause := range map[string]string{
		`""`: "is empty", "Bearer ": "is empty", "sk-a\n1": "line break", "export K=sk-a1": "shell script", "sk–a1": "long dash",
	} {
		_, err := agent.CleanValueFor("provider:p:apiKey", []byte(pasted))
		Fails(t, err, fault.Refused, cause)
	}
}

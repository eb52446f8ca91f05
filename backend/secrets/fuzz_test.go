package secrets_test

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// A reply is redacted alike wherever it is cut, and a key in it never gets through.
func FuzzRedactedStream(f *testing.F) {
	file, body := keyFile()
	patterns := secrets.PatternsOf(secret.Hide(streamedKey), secret.Hide(file), secret.Hide("postgres://u:hunter22@db/shop"))
	f.Add("sk-proj-", "hunter22", byte(3))
	f.Add(body[:70]+"\r\n  ", body[70:], byte(16))
	f.Fuzz(func(t *testing.T, before, after string, size byte) {
		text := before + streamedKey + after
		whole := string(patterns.Stream().Last([]byte(text)))
		if got := inPieces(patterns.Stream(), text, int(size)+1); got != whole || strings.Contains(got, streamedKey) {
			t.Errorf("in pieces it is %q, and whole %q", got, whole)
		}
		if got := inPieces(patterns.SameLength(), text, int(size)+1); len(got) != len(text) || strings.Contains(got, streamedKey) {
			t.Errorf("with its length kept it is %q", got)
		}
	})
}

// Any secret is redacted whole, and a password inside one also by itself, whatever else the secret holds.
func FuzzSecretParts(f *testing.F) {
	file, _ := keyFile()
	f.Add("hunter22", file)
	f.Add("p@ss:w%41rd/x", `{"encoding":"base64","data":"e30=","list":["postgres://u:hunter22@db/shop"]}`)
	f.Add("ab;cd&ef?gh", "Server=db;Pwd='hunter22'")
	f.Add("ab-----cd", "")
	f.Fuzz(func(t *testing.T, password, other string) {
		isHidden := func(part, stored string) bool {
			standIns := []string{"ollama", "lm-studio", "not-needed", "no-key", "sk-no-key-required"}
			spared := len(part) < 6 || slices.Contains(standIns, part) || strings.HasPrefix(part, "-----BEGIN ") && part != stored
			return spared || string(secrets.PatternsOf(secret.Hide(stored)).Stream().Last([]byte(part))) == "[redacted]"
		}
		if !isHidden(strings.TrimSpace(other), other) {
			t.Fatalf("%q shows", other)
		}
		if password = strings.TrimSpace(password); !utf8.ValidString(password) {
			return
		}
		document, _ := json.Marshal([]any{map[string]string{"password": password}, other}) // strings always encode
		shapes := []string{
			string(document), `{"encoding":"base64","data":"` + base64.StdEncoding.EncodeToString(document) + `"}`,
			"postgres://" + url.UserPassword("me", password).String() + "@db/shop\n" + other,
		}
		if !strings.ContainsAny(password, `"'\`) && !strings.ContainsFunc(password, unicode.IsControl) {
			shapes = append(shapes, "A=1\nDB_PASSWORD="+password+"\r\n"+other, "db:\n  password: '"+password+"'\n"+other,
				`export PASSWORD="`+password+`" # the shop's`+"\n"+other, `Server=db;Pwd="`+password+`";Port=1`+"\n"+other)
			if !strings.Contains(" "+password, " #") {
				shapes = append(shapes, "PASSWORD="+password+" # the shop's\n"+other)
			}
		}
		for _, stored := range shapes {
			if !isHidden(password, stored) {
				t.Errorf("%q shows, of %q", password, stored)
			}
		}
	})
}

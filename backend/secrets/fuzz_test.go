package secrets_test

import (
	"strings"
	"testing"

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

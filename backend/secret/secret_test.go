package secret_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/secret"
)

// Two secrets of one kind must print alike, or the print says something of them.
func TestSecretsPrintRedacted(t *testing.T) {
	for name, fresh := range map[string]func() any{
		"text":           func() any { return secret.Hide(string(identity.NewSigningKey().DID())) },
		"phrase":         func() any { return identity.NewPhrase() },
		"signing key":    func() any { return identity.NewSigningKey() },
		"encryption key": func() any { return identity.NewEncryptionKey() },
		"data key":       func() any { return envelope.NewDataKey() },
		"owner":          func() any { return *identity.NewPhrase().Owner() },
	} {
		if first, second := printed(t, fresh()), printed(t, fresh()); first != second || !strings.Contains(first, "[redacted]") {
			t.Errorf("a %s prints as %s", name, first)
		}
	}
}

func printed(t *testing.T, value any) string {
	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		fmt.Fprintf(&out, verb+"\n", value)
	}
	timeless := &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return attr
	}}
	slog.New(slog.NewJSONHandler(&out, timeless)).Info("", "value", value)
	slog.New(slog.NewTextHandler(&out, timeless)).Info("", "value", value)
	if err := json.NewEncoder(&out).Encode(value); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAnUnexportedFieldHidesItToo(t *testing.T) {
	if out := fmt.Sprintf("%+v %#[1]v", struct{ key secret.Text }{secret.Hide("canary")}); strings.Contains(out, "canary") {
		t.Error(out)
	}
}

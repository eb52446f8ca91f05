package secrets

import (
	"strings"
	"unicode"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

// IsProviderKey reports whether a secret's name is that of a provider's key.
func IsProviderKey(name string) bool {
	return strings.HasPrefix(name, "provider:") && strings.HasSuffix(name, ":apiKey")
}

// CleanProviderKey takes off what comes along when a key is copied from a page, a script or a header, and refuses what is then no key.
func CleanProviderKey(typed secret.Text) (secret.Text, error) {
	key, cause := bareKey(typed.Reveal()), ""
	switch {
	case key == "" && strings.TrimSpace(typed.Reveal()) != "":
		cause = "is empty, but for quotes, invisible characters or the word Bearer"
	case strings.HasPrefix(key, "export "):
		cause = "is a line of a shell script"
	default:
		cause = unsendable(key)
	}
	if cause != "" {
		return secret.Text{}, fault.New(fault.Refused, "the provider's key %s", cause).
			WithHint("Nothing was stored. Copy the key alone, and whole.")
	}
	return secret.Hide(key), nil
}

// forSending mends a key that an earlier version, or another program, stored as it was pasted.
func forSending(stored secret.Text) (secret.Text, error) {
	key := bareKey(stored.Reveal())
	if cause := unsendable(key); cause != "" {
		return secret.Text{}, fault.New(fault.Refused, "the provider's key %s", cause).WithHint("Nothing was sent. Enter the key again.")
	}
	return secret.Hide(key), nil
}

func unsendable(key string) (cause string) {
	switch {
	case strings.ContainsFunc(key, unicode.IsControl):
		return "has a line break or a tab inside it"
	case strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII }):
		return "has a character that no key has, such as an ellipsis, a dot that hides it, or a long dash"
	default:
		return ""
	}
}

func bareKey(pasted string) string {
	key := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Zs, r):
			return ' '
		default:
			return r
		}
	}, pasted)
	for before := ""; key != before; {
		before, key = key, strings.TrimFunc(key, func(r rune) bool {
			return unicode.IsSpace(r) || r == '`' || unicode.Is(unicode.Quotation_Mark, r)
		})
		for _, label := range []string{"authorization:", "x-api-key:", "bearer "} {
			start := key[:min(len(key), len(label))]
			if strings.EqualFold(start, label) || strings.EqualFold(key, strings.TrimSpace(label)) {
				key = key[len(start):]
			}
		}
	}
	return key
}

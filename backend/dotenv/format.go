package dotenv

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyward/backend/secret"
)

// Format writes a .env file, which Parse reads back to the same bytes. Each value gets the
// plainest spelling that holds it, since other readers agree on the plain ones.
func Format(list []Entry) secret.Text {
	var file strings.Builder
	for _, entry := range list {
		name := entry.Name
		if strings.ContainsFunc(name, func(r rune) bool { return !inName(r) }) {
			name = quote(name)
		}
		value := entry.Value.Reveal()
		if strings.ContainsFunc(value, func(r rune) bool { return !isWord(r) && !strings.ContainsRune("./:@+,=%-", r) }) {
			value = quote(value)
		}
		file.WriteString(name + "=" + value + "\n")
	}
	return secret.Hide(file.String())
}

// quote never lets a shell expand or run any of the text.
func quote(value string) string {
	switch {
	case !utf8.ValidString(value) ||
		strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		var spelled strings.Builder
		for _, c := range []byte(value) {
			if c < ' ' || c > '~' || c == '\'' || c == '\\' {
				fmt.Fprintf(&spelled, `\x%02x`, c)
			} else {
				spelled.WriteByte(c)
			}
		}
		return "$'" + spelled.String() + "'"
	case !strings.Contains(value, "'"):
		return "'" + value + "'"
	default:
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(value) + `"`
	}
}

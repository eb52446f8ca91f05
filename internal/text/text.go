// Package text reads what people type and save, and makes strangers' text safe to show.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns a saved file into text, obeying a byte order mark.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(utf.BOMOverride(encoding.Nop.NewDecoder()), data)
	return string(decoded), err
}

// TrimLineEnding drops exactly one final line ending.
func TrimLineEnding(s string) string {
	if line, found := strings.CutSuffix(s, "\n"); found {
		return strings.TrimSuffix(line, "\r")
	}
	return s
}

// Unsafe reports whether a character can move the cursor, reorder a line or hide in it.
func Unsafe(r rune) bool {
	const joiner, nonJoiner = '\u200d', '\u200c' // emoji and Persian need these
	return r != joiner && r != nonJoiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Line spells out unsafe characters, so that s shows as one line of plain text.
func Line(s string) string {
	var line strings.Builder
	for _, r := range s {
		switch {
		case r == '\n':
			line.WriteString(`\n`)
		case Unsafe(r):
			fmt.Fprintf(&line, `\u%04x`, r)
		default:
			line.WriteRune(r)
		}
	}
	return line.String()
}

// Pasteable keeps a stranger's name out of a suggested command, unless it is inert in every shell and is no flag.
func Pasteable(name, placeholder string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
	}
	if strings.HasPrefix(name, "-") || strings.ContainsFunc(name, special) {
		return placeholder
	}
	return name
}

// Shorten cuts s to at most limit bytes, at a character, and marks the cut.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}

// Count is a number with its noun: "1 secret", "2 secrets".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// IsAlphanumeric reports whether r is an ASCII letter or digit.
func IsAlphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

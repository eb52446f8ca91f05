package adf

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Words are what a person searches for. A text must hold them all, whatever its case and accents.
type Words []string

// WordsOf reads what was typed.
func WordsOf(typed string) Words { return strings.Fields(fold(typed)) }

// In reports whether the texts together hold every word.
func (w Words) In(texts ...string) bool {
	if len(w) == 0 {
		return true
	}
	searched := fold(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(w, func(word string) bool { return !strings.Contains(searched, word) })
}

// MayBeIn is In for JSON that has not been parsed. It is false only if none of its strings can help.
func (w Words) MayBeIn(encoded ...string) bool {
	plain := slices.DeleteFunc(slices.Clone(w), func(word string) bool { return strings.ContainsAny(word, `"\/`) })
	return plain.In(encoded...) || slices.ContainsFunc(encoded, func(text string) bool { return strings.Contains(text, `\u`) })
}

func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r)) // by way of the capital, which the two small sigmas share
	}, norm.NFKD.String(text))
}

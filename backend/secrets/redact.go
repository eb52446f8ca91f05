package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"net/url"
	"slices"
	"strings"

	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
)

// shortestRedacted spares ordinary words and numbers. Nothing shorter is much of a secret.
const shortestRedacted = 6

// placeholders are what people store where a local model wants a key and checks none.
const placeholders = "ollama lm-studio not-needed no-key sk-no-key-required"

// Redactor replaces the agent's secrets in a text, and their telling parts, also where they are escaped or encoded in the usual ways.
func Redactor(state *custody.State, others ...Held) func(string) string {
	var closed, known patterns
	for _, row := range state.Secrets() {
		if value, _ := state.SecretBytes(row); row.CodeAccess {
			known.add(string(value))
		} else {
			closed.add(string(value))
		}
	}
	for _, other := range others {
		closed.add(other.value.Reveal())
	}
	// Code chooses the values of its own secrets. They come second, so that whether one matches says nothing about the others.
	return func(text string) string { return known.blank(closed.blank(text)) }
}

// patterns are what to look for: forms as they are, and bodies with any line breaks and indents inside them.
type patterns struct{ forms, bodies []string }

func (p *patterns) add(value string) {
	found := partsOf(value)
	// A provider's key is sent without the quotes or the word Bearer that it may have been stored with.
	for _, token := range append(found.tokens, slices.Compact([]string{value, bareKey(value)})...) {
		p.forms = append(p.forms, spellings(token)...)
	}
	p.forms, p.bodies = append(p.forms, found.lines...), append(p.bodies, found.bodies...)
}

// blank replaces each stretch that any of the patterns cover, so that overlapping ones leave no rest.
func (p *patterns) blank(text string) string {
	covered := cover(text, p.forms)
	if len(p.bodies) > 0 {
		covered = p.coverBodies(text, covered)
	}
	if covered == nil {
		return text
	}
	var blanked strings.Builder
	for i := range len(text) {
		if !covered[i] {
			blanked.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			blanked.WriteString("[redacted]")
		}
	}
	return blanked.String()
}

// cover marks the bytes that are part of a form. It is nil if there are none.
func cover(text string, forms []string) (covered []bool) {
	for _, form := range forms {
		for from, marked := 0, 0; ; from++ {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			if from += at; covered == nil {
				covered = make([]bool, len(text))
			}
			for marked = max(marked, from); marked < from+len(form); marked++ {
				covered[marked] = true
			}
			from = max(from, marked-shortestRedacted) // a form that repeats itself is not searched for at every byte
		}
	}
	return covered
}

// coverBodies leaves the breaks themselves, so that the text keeps its shape and JSON stays JSON.
func (p *patterns) coverBodies(text string, covered []bool) []bool {
	unbroken := make([]byte, 0, len(text))
	for i := range unbrokenBytes(text) {
		unbroken = append(unbroken, text[i])
	}
	found := cover(string(unbroken), p.bodies)
	if found == nil {
		return covered
	}
	if covered == nil {
		covered = make([]bool, len(text))
	}
	for i := range unbrokenBytes(text) {
		covered[i], found = covered[i] || found[0], found[1:]
	}
	return covered
}

// unbrokenBytes are the places in a text that are neither white space nor an escape that spells some.
func unbrokenBytes(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, c := range []byte(text) {
			spellsSpace := i > 0 && text[i-1] == '\\' && (c == 'n' || c == 'r' || c == 't')
			if c > ' ' && c != '\\' && !spellsSpace && !yield(i) {
				return
			}
		}
	}
}

func spellings(value string) []string {
	if value = strings.TrimSpace(value); len(value) < shortestRedacted || slices.Contains(strings.Fields(placeholders), value) {
		return nil
	}
	escape := func(s string) string {
		quoted := jsonv.NewString(s).JSON()
		return quoted[1 : len(quoted)-1]
	}
	forms := []string{
		value, escape(value), escape(escape(value)), strings.ReplaceAll(escape(value), "/", `\/`),
		url.QueryEscape(value), url.PathEscape(value), hex.EncodeToString([]byte(value)),
	}
	// Inside longer base64 a value starts at one of three offsets, and its first and last characters vary.
	for skip := range 3 {
		if whole := (len(value) - skip) / 3 * 3; whole >= shortestRedacted {
			middle := []byte(value[skip : skip+whole])
			forms = append(forms, base64.StdEncoding.EncodeToString(middle), base64.URLEncoding.EncodeToString(middle))
		}
	}
	return forms
}

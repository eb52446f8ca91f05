package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
)

// ShortestRedacted spares ordinary words and numbers. Nothing shorter is much of a secret.
const ShortestRedacted = 6

// placeholders are what people store where a local model wants a key and checks none.
const placeholders = "ollama lm-studio not-needed no-key sk-no-key-required"

// mark stands where a secret was.
const mark = "[redacted]"

// Redactor replaces the agent's secrets in a text, and their telling parts, also where they are escaped or encoded in the usual ways.
func Redactor(state *custody.State, others ...Held) func(string) string {
	closed, known := patternsIn(state, others)
	return func(text string) string { return known.blank(closed.blank(text)) }
}

// patternsIn keeps apart the secrets whose values code chooses.
// They come second, so that whether one matches says nothing about the others.
func patternsIn(state *custody.State, others []Held) (closed, known patterns) {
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
	return closed, known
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
	covered := p.cover(text)
	if covered == nil {
		return text
	}
	return string(appendBlanked(nil, []byte(text), covered, false))
}

func (p *patterns) cover(text string) []bool {
	covered := cover(text, p.forms)
	if len(p.bodies) > 0 {
		covered = p.coverBodies(text, covered)
	}
	return covered
}

// appendBlanked puts one mark for each covered stretch. The first gets none if it continues one that has its mark.
func appendBlanked(to, text []byte, covered []bool, continues bool) []byte {
	for i, c := range text {
		if !covered[i] {
			to = append(to, c)
		} else if !continues {
			to = append(to, mark...)
		}
		continues = covered[i]
	}
	return to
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
			from = max(from, marked-ShortestRedacted) // a form that repeats itself is not searched for at every byte
		}
	}
	return covered
}

// coverBodies leaves the breaks themselves, so that the text keeps its shape and JSON stays JSON.
func (p *patterns) coverBodies(text string, covered []bool) []bool {
	found := cover(string(unbroken(nil, []byte(text))), p.bodies)
	if found == nil {
		return covered
	}
	if covered == nil {
		covered = make([]bool, len(text))
	}
	for i := range len(text) {
		if !isBreak(text[max(i-1, 0)], text[i]) {
			covered[i], found = covered[i] || found[0], found[1:]
		}
	}
	return covered
}

// isBreak is true of white space, and of an escape that spells some.
func isBreak(before, c byte) bool {
	return c <= ' ' || c == '\\' || (before == '\\' && (c == 'n' || c == 'r' || c == 't'))
}

// unbroken is a text without its breaks, in room if that is large enough.
func unbroken(room, text []byte) []byte {
	room, kept, before := slices.Grow(room[:0], len(text))[:len(text)], 0, byte(0)
	for _, c := range text {
		if room[kept] = c; !isBreak(before, c) {
			kept++
		}
		before = c
	}
	return room[:kept]
}

func spellings(value string) []string {
	if value = strings.TrimSpace(value); len(value) < ShortestRedacted || slices.Contains(strings.Fields(placeholders), value) {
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
		if whole := (len(value) - skip) / 3 * 3; whole >= ShortestRedacted {
			middle := []byte(value[skip : skip+whole])
			forms = append(forms, base64.StdEncoding.EncodeToString(middle), base64.URLEncoding.EncodeToString(middle))
		}
	}
	return forms
}

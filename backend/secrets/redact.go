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

// shortestRedacted spares ordinary words and numbers. Nothing shorter is much of a secret.
const shortestRedacted = 6

// placeholders are what people store where a local model wants a key and checks none.
const placeholders = "ollama lm-studio not-needed no-key sk-no-key-required"

// Redactor replaces the agent's secrets in a text, also where they are escaped or encoded in the usual ways.
func Redactor(state *custody.State, others ...Held) func(string) string {
	var closed, known []string
	for _, row := range state.Secrets() {
		value, _ := state.SecretBytes(row)
		if forms := append(spellings(string(value)), partsOf(string(value))...); row.CodeAccess {
			known = append(known, forms...)
		} else {
			closed = append(closed, forms...)
		}
	}
	for _, other := range others {
		closed = append(closed, spellings(other.value.Reveal())...)
	}
	// Code chooses the values of its own secrets. They come second, so that whether one matches says nothing about the others.
	return func(text string) string { return blank(blank(text, closed), known) }
}

// blank replaces each stretch that any of the forms cover, so that overlapping ones leave no rest.
func blank(text string, forms []string) string {
	var covered []bool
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

// partsOf finds the tokens inside a secret that is JSON, such as an MCP server's credential file.
func partsOf(value string) (forms []string) {
	const shortestToken = 20
	var walk func(*jsonv.Value)
	walk = func(tree *jsonv.Value) {
		if part := tree.Str(); len(part) >= shortestToken && !strings.HasPrefix(part, "http") {
			forms = append(forms, spellings(part)...)
		}
		for _, item := range tree.Items() {
			walk(item)
		}
	}
	tree, err := jsonv.Parse(value)
	if err != nil {
		return nil
	}
	if file, err := base64.StdEncoding.DecodeString(tree.Get("data").Str()); err == nil && tree.Get("encoding").Str() == "base64" {
		return append(spellings(string(file)), partsOf(string(file))...)
	}
	walk(tree)
	return forms
}

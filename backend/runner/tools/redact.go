package tools

import (
	"cmp"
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

// Redactor replaces the agent's secrets in a text, also where they are escaped or encoded in the usual ways.
func (b *Box) Redactor(state *custody.State) func(string) string {
	var forms []string
	for _, row := range state.Secrets() {
		if value, opens := state.Keys.Open(row); opens {
			forms = append(forms, spellings(string(value))...)
			forms = append(forms, partsOf(string(value))...)
		}
	}
	for _, hidden := range b.Hidden {
		forms = append(forms, spellings(hidden.Reveal())...)
	}
	// The longest first, so that one secret inside another leaves no rest.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	forms = slices.Compact(forms)
	return func(text string) string {
		for _, form := range forms {
			text = strings.ReplaceAll(text, form, "[redacted]")
		}
		return text
	}
}

func spellings(value string) []string {
	if value = strings.TrimSpace(value); len(value) < shortestRedacted {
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

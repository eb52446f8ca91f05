package secrets

import (
	"bytes"
	"slices"
	"strings"

	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
)

// Search finds an agent's secrets in what anyone with the file can read.
type Search struct{ values secret.Hidden[[]sought] }

type sought struct {
	name string
	// spellings are the value as it is, and as JSON would hold it.
	spellings [][]byte
}

// NewSearch looks for each secret that opens.
func NewSearch(state *custody.State) Search {
	var values []sought
	for _, row := range state.Secrets() {
		value, _ := state.SecretBytes(row)
		if value = bytes.TrimSpace(value); len(value) >= shortestRedacted {
			quoted := jsonv.NewString(string(value)).JSON()
			values = append(values, sought{row.Purpose, slices.CompactFunc([][]byte{value, []byte(quoted[1 : len(quoted)-1])}, bytes.Equal)})
		}
	}
	return Search{secret.Hide(values)}
}

// In names the secrets whose values content holds.
func (s Search) In(content []byte) (names []string) {
	for _, value := range s.values.Reveal() {
		if slices.ContainsFunc(value.spellings, func(spelled []byte) bool { return bytes.Contains(content, spelled) }) {
			names = append(names, value.name)
		}
	}
	return names
}

// Elide leaves the values out of a text.
func (s Search) Elide(text string) string {
	for _, value := range s.values.Reveal() {
		text = strings.ReplaceAll(text, string(value.spellings[0]), "…")
	}
	return text
}

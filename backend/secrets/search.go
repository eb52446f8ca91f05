package secrets

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
)

// Search finds an agent's secrets in what anyone with the file can read.
type Search struct{ values secret.Hidden[sought] }

type sought struct {
	*sieve
	// names are by spelling: a value as it is, or as JSON would hold it.
	names map[string][]string
}

// NewSearch looks for each secret that opens.
func NewSearch(state *custody.State) Search {
	names := map[string][]string{}
	for _, row := range state.Secrets() {
		value, _ := state.SecretBytes(row)
		if plain := string(bytes.TrimSpace(value)); len(plain) >= ShortestRedacted {
			quoted := jsonv.NewString(plain).JSON()
			for _, spelled := range []string{plain, quoted[1 : len(quoted)-1]} {
				names[spelled] = append(names[spelled], row.Purpose)
			}
		}
	}
	return Search{secret.Hide(sought{newSieve(slices.Collect(maps.Keys(names))), names})}
}

// In names the secrets whose values content holds.
func (s Search) In(content []byte) (names []string) {
	values := s.values.Reveal()
	for _, spelled := range values.likely(content) {
		if bytes.Contains(content, []byte(spelled)) {
			names = append(names, values.names[spelled]...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Elide leaves the values out of a text.
func (s Search) Elide(text string) string {
	found := s.values.Reveal().likely([]byte(text))
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) }) // one value may be part of another
	for _, spelled := range found {
		text = strings.ReplaceAll(text, spelled, "…")
	}
	return text
}

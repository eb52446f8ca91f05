package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"keyward/backend/identity"
)

// UsedSecrets are the names in SecretUses. A health check asks this of every agent, so a name is decoded only once.
func (p *Profile) UsedSecrets(agent identity.DID) (names []string, _ error) {
	content, err := os.ReadFile(p.secretUses(agent).path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	seen := map[string]bool{}
	for line := range bytes.Lines(content) {
		// Inside a JSON string these quotes would be escaped.
		_, rest, _ := bytes.Cut(line, []byte(`,"name":`))
		spelled, _, _ := bytes.Cut(rest, []byte(`,"purpose":`))
		var name string
		if !seen[string(spelled)] && json.Unmarshal(spelled, &name) == nil {
			names, seen[string(spelled)] = append(names, name), true
		}
	}
	return names, nil
}

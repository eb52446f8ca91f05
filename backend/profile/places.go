package profile

import (
	"encoding/json"
	"slices"
	"time"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
	"keyward/backend/receipt"
)

const maxPlaces = 100

// Place is somewhere that this computer has pushed an agent to or pulled it from, as it was when last reached.
type Place struct {
	// Name is an absolute path, or host:path.
	Name string `json:"name"`
	// Program is what starts Keyward on that host, if it is not the usual.
	Program   string    `json:"program,omitempty"`
	ReachedAt time.Time `json:"reached_at"`
	// Position and Keys are those of the receipt there.
	Position receipt.Position     `json:"position"`
	Keys     receipt.Fingerprints `json:"keys"`
	// Level is the digest of a receipt here that decides nothing which the place lacks.
	Level string `json:"level,omitempty"`
	// Problem says why the last try failed, if it did.
	Problem string `json:"problem,omitempty"`
}

func (p *Profile) placesPath(origin identity.DID) string {
	return p.Path("places", fileName(string(origin))+".json")
}

// Places are those of the agent whose ancestry began under a DID, oldest first.
func (p *Profile) Places(origin identity.DID) ([]Place, error) {
	return readLines[Place](p.placesPath(origin))
}

// ChangePlaces durably edits that list.
func (p *Profile) ChangePlaces(origin identity.DID, change func([]Place) []Place) error {
	unlock, err := p.lock("places", true)
	if err != nil {
		return err
	}
	defer unlock()
	before, err := p.Places(origin)
	if err != nil {
		return err
	}
	after := change(slices.Clone(before))
	if len(after) > maxPlaces {
		return fault.New(fault.Refused, "an agent cannot have more than the limit of %d places", maxPlaces).
			WithHint("Forget one that it no longer uses.")
	}
	var content []byte
	for _, place := range after {
		line, _ := json.Marshal(place) // these types always encode
		content = append(append(content, line...), '\n')
	}
	path := p.placesPath(origin)
	if err := inFolder(path, func() error { return durable.Replace(path, content) }); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

package profile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"keyward/backend/identity"
	"keyward/backend/internal/durable"
	"keyward/backend/receipt"
)

// Known is what this install remembers of an agent that it has seen accepted.
// It is written lazily: losing it loses the warning about older copies and forks, and no key.
type Known struct {
	DID      identity.DID `json:"did"`
	OwnerDID identity.DID `json:"owner_did"`
	Name     string       `json:"name"`
	// Counter is the highest seen in a receipt, and Receipt the body of the last that nothing seen comes after.
	Counter int64  `json:"counter"`
	Receipt string `json:"-"`
	// Paths are the latest places where the agent was opened.
	Paths []string `json:"paths"`
	// RetiredAt are files that had this DID and were given another, or none.
	RetiredAt []string `json:"retired_at,omitempty"`
	// Origin is an earlier DID of the agent, whose record has the copies of all its identities. That record may have nothing else.
	Origin identity.DID `json:"origin,omitempty"`
	// Copies are read through AllCopies.
	Copies []Copy `json:"copies,omitempty"`
}

// Copy is one state of an agent that this install has seen approved.
type Copy struct {
	receipt.Position
	// Removals are those that are in force in it.
	Removals []receipt.Removal `json:"removals,omitempty"`
	// Places are the files that it was last seen in, each with the line of this install's edits there, if any.
	Places map[string]string `json:"places,omitempty"`
}

// AllCopies lists them, oldest first, for the caller to edit. A record from a version that kept none has its one receipt.
func (k *Known) AllCopies() []Copy {
	if k == nil {
		return nil
	}
	copies := slices.Clone(k.Copies)
	for i := range copies {
		copies[i].Places = maps.Clone(copies[i].Places)
	}
	if len(copies) > 0 {
		return copies
	}
	last, err := receipt.Parse(k.Receipt)
	if err != nil {
		return nil
	}
	only := Copy{Position: last.Position(), Removals: last.InForce(), Places: map[string]string{}}
	for _, path := range k.Paths {
		only.Places[path] = ""
	}
	return []Copy{only}
}

// Known looks an agent up by DID. It is nil for one never seen.
func (p *Profile) Known(did identity.DID) (*Known, error) {
	return readKnown(p.Path(p.knownIn, "agents", fileName(string(did))))
}

// KnownSince is when an agent's record last changed, in nanoseconds, or 0 if there is none.
func (p *Profile) KnownSince(did identity.DID) int64 {
	info, err := os.Stat(p.Path(p.knownIn, "agents", fileName(string(did))))
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// KnownByID finds the agent that was last accepted with a config id.
func (p *Profile) KnownByID(id string) (*Known, error) {
	did, err := os.ReadFile(p.Path(p.knownIn, "agent-ids", fileName(id)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return p.Known(identity.DID(did))
}

// AllKnown lists every remembered agent.
func (p *Profile) AllKnown() ([]Known, error) {
	entries, err := os.ReadDir(p.Path(p.knownIn, "agents"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Known
	for _, entry := range entries {
		known, err := readKnown(p.Path(p.knownIn, "agents", entry.Name()))
		if err != nil {
			return nil, err
		}
		if known != nil && entry.Name() == fileName(string(known.DID)) {
			all = append(all, *known)
		}
	}
	return all, nil
}

// A record is one line of JSON, then the receipt's body, which is seldom parsed.
func readKnown(path string) (*Known, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return ParseKnown(content), nil
}

// ParseKnown is nil for a record that a power failure cut short. The next open writes that again.
func ParseKnown(record []byte) *Known {
	header, body, _ := strings.Cut(string(record), "\n")
	known := &Known{Receipt: body}
	if json.Unmarshal([]byte(header), known) != nil {
		return nil
	}
	return known
}

// Remember changes an agent's record, starting from an empty one if there is none.
func (p *Profile) Remember(did identity.DID, change func(*Known)) error {
	unlock, err := p.lock("agents", true)
	if err != nil {
		return err
	}
	defer unlock()
	known, err := p.Known(did)
	if err != nil {
		return err
	}
	if known == nil {
		known = &Known{DID: did}
	}
	change(known)
	header, err := json.Marshal(known)
	if err != nil {
		return err
	}
	return p.WriteLazily([]byte(string(header)+"\n"+known.Receipt), p.knownIn, "agents", fileName(string(did)))
}

// RememberID ties a config id to the agent that was accepted with it.
func (p *Profile) RememberID(id string, did identity.DID) error {
	return p.WriteLazily([]byte(did), p.knownIn, "agent-ids", fileName(id))
}

// WriteLazily replaces a file in the profile that can be made again.
func (p *Profile) WriteLazily(content []byte, parts ...string) error {
	path := p.Path(parts...)
	return inFolder(path, func() error { return durable.ReplaceLazily(path, content) })
}

// ForgetPlaces stops expecting an agent in these files.
func (p *Profile) ForgetPlaces(did identity.DID, paths []string) error {
	return p.Remember(did, func(known *Known) {
		known.Paths = slices.DeleteFunc(known.Paths, func(path string) bool { return slices.Contains(paths, path) })
	})
}

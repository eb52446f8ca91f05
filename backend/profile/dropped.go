package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"

	"keyward/backend/internal/durable"
)

// Dropped is secrets that were taken out of an agent because no key opened
// them. They stay sealed, for the day that their phrase is imported.
type Dropped struct {
	// AgentID is the config id, which outlives a change of DID.
	AgentID    string `json:"agent_id"`
	AgentName  string `json:"agent_name"`
	Descriptor string `json:"descriptor"`
	// Sealed are the values by name.
	Sealed map[string][]byte `json:"sealed"`
}

func (p *Profile) droppedPath(dropped Dropped) (path string, content []byte, err error) {
	content, err = json.Marshal(dropped)
	return p.Path("dropped", fileName(dropped.AgentID), fileName(string(content))+".json"), content, err
}

// KeepDropped stores them durably. Storing the same ones twice keeps one copy.
func (p *Profile) KeepDropped(dropped Dropped) error {
	path, content, err := p.droppedPath(dropped)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(p.Path("dropped", fileName(dropped.AgentID)), 0o700); err != nil {
		return cannotWrite(p.Home, err)
	}
	if err := durable.Create(path, bytes.NewReader(content)); err != nil && !errors.Is(err, fs.ErrExist) {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// DroppedFrom lists what was dropped from an agent.
func (p *Profile) DroppedFrom(agentID string) ([]Dropped, error) {
	entries, err := os.ReadDir(p.Path("dropped", fileName(agentID)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Dropped
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		sets, err := readLines[Dropped](p.Path("dropped", fileName(agentID), entry.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, sets...)
	}
	return all, nil
}

// ForgetDropped deletes a set once it is back in its agent.
func (p *Profile) ForgetDropped(dropped Dropped) error {
	path, _, err := p.droppedPath(dropped)
	if err != nil {
		return err
	}
	return os.Remove(path)
}

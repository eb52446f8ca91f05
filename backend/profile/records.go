package profile

import (
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/identity"
)

func (p *Profile) activity(agent identity.DID) journal[adf.LogEntry] {
	return journal[adf.LogEntry]{
		profile: p, path: p.Path("activity", fileName(string(agent))+".jsonl"),
		kind: func(entry adf.LogEntry) string { return entry.Event + " " + entry.Target },
	}
}

// LogUse records that the owner used an agent without changing it.
func (p *Profile) LogUse(agent identity.DID, entry adf.LogEntry) error {
	return p.activity(agent).add(entry)
}

// Uses are the entries of LogUse, oldest first.
func (p *Profile) Uses(agent identity.DID) ([]adf.LogEntry, error) { return p.activity(agent).read() }

// SecretUse is one time that a secret was handed over. It never holds the value.
type SecretUse struct {
	Time        time.Time `json:"time" ts_type:"string"`
	Name        string    `json:"name"`
	Purpose     string    `json:"purpose"`
	Destination string    `json:"destination"`
	// Times is set where one entry stands for several uses within a second.
	Times int `json:"times,omitempty"`
}

func (p *Profile) secretUses(agent identity.DID) journal[SecretUse] {
	return journal[SecretUse]{
		profile: p, path: p.Path("uses", fileName(string(agent))+".jsonl"),
		kind: func(use SecretUse) string { return use.Name + "\n" + use.Purpose + "\n" + use.Destination },
	}
}

// RecordSecretUses adds to an agent's record.
func (p *Profile) RecordSecretUses(agent identity.DID, uses []SecretUse) error {
	return p.secretUses(agent).add(uses...)
}

// SecretUses is that record, oldest first.
func (p *Profile) SecretUses(agent identity.DID) ([]SecretUse, error) {
	return p.secretUses(agent).read()
}

func (p *Profile) opened() journal[string] {
	return journal[string]{profile: p, path: p.Path("opened.jsonl"), kind: func(path string) string { return path }, unbounded: true}
}

// NoteOpened adds a file to the list of agents, whether or not its folder is tracked.
func (p *Profile) NoteOpened(path string) error { return p.opened().add(path) }

// Opened are the files of NoteOpened, sorted.
func (p *Profile) Opened() ([]string, error) {
	paths, err := p.opened().read()
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// OpenedInOrder is Opened with the first that was opened first. One may be there twice.
func (p *Profile) OpenedInOrder() ([]string, error) { return p.opened().read() }

// ForgetOpened takes files off that list. The files themselves stay.
func (p *Profile) ForgetOpened(match func(path string) bool) error {
	return p.opened().rewrite(func(paths []string) []string { return slices.DeleteFunc(paths, match) })
}

package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/identity"
)

const openedFile = "opened.jsonl"

// appendLine adds one JSON value to a file in a single write, so that processes do not interleave.
func (p *Profile) appendLine(path string, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	err = inFolder(path, func() error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(append(line, '\n'))
		return errors.Join(err, file.Close())
	})
	if err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// readLines skips a line that a power failure cut short.
func readLines[T any](path string) ([]T, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var values []T
	for line := range bytes.Lines(content) {
		var value T
		if json.Unmarshal(line, &value) == nil {
			values = append(values, value)
		}
	}
	return values, nil
}

// LogUse records that the owner used an agent without changing it.
func (p *Profile) LogUse(agent identity.DID, entry adf.LogEntry) error {
	return p.appendLine(p.Path("activity", fileName(string(agent))+".jsonl"), entry)
}

// Uses are the entries of LogUse, oldest first.
func (p *Profile) Uses(agent identity.DID) ([]adf.LogEntry, error) {
	return readLines[adf.LogEntry](p.Path("activity", fileName(string(agent))+".jsonl"))
}

// NoteOpened adds a file to the list of agents, whether or not its folder is tracked.
func (p *Profile) NoteOpened(path string) error {
	unlock, err := p.lock("opened", false)
	if err != nil {
		return err
	}
	defer unlock()
	return p.appendLine(p.Path(openedFile), path)
}

// Opened are the files of NoteOpened, sorted.
func (p *Profile) Opened() ([]string, error) {
	paths, err := readLines[string](p.Path(openedFile))
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// ForgetOpened takes files off that list. The files themselves stay.
func (p *Profile) ForgetOpened(match func(path string) bool) error {
	unlock, err := p.lock("opened", true)
	if err != nil {
		return err
	}
	defer unlock()
	paths, err := p.Opened()
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	for _, path := range slices.DeleteFunc(paths, match) {
		if err := json.NewEncoder(&lines).Encode(path); err != nil {
			return err
		}
	}
	return p.WriteLazily(lines.Bytes(), openedFile)
}

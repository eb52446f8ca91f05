package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"keyward/backend/identity"
	"keyward/backend/internal/durable"
)

// Moves has the new path of each agent that came from another profile, by the one that it had there.
type Moves map[string]string

// Of is the path itself if nothing came from there.
func (m Moves) Of(path string) string { return cmp.Or(m[path], path) }

// AdoptRecord takes a file of another profile of the same owner, by its local name there. What this profile has stays.
func (p *Profile) AdoptRecord(name string, content []byte, moves Moves) error {
	switch top, _, _ := strings.Cut(filepath.ToSlash(name), "/"); top {
	case "pins.json":
		return p.adoptPins(content)
	case "agents":
		content = moves.inKnown(content)
	case "handles.json":
		content = moves.inHandles(content)
	case "timers":
		var seat TimerSeat
		if json.Unmarshal(content, &seat) == nil {
			seat.Path = moves.Of(seat.Path)
			content, _ = json.Marshal(seat) // these types always encode
		}
	}
	path := p.Path(name)
	err := inFolder(path, func() error { return durable.Create(path, bytes.NewReader(content)) })
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// inKnown also ends the lines of edits, on which only the install that began them may go on.
func (m Moves) inKnown(record []byte) []byte {
	header, body, _ := bytes.Cut(record, []byte("\n"))
	var known Known
	if whole := json.Unmarshal(header, &known) == nil; !whole {
		return record
	}
	for _, paths := range [][]string{known.Paths, known.RetiredAt} {
		for i, path := range paths {
			paths[i] = m.Of(path)
		}
	}
	for i, seen := range known.Copies {
		known.Copies[i].Places = map[string]string{}
		for path := range seen.Places {
			known.Copies[i].Places[m.Of(path)] = ""
		}
	}
	header, _ = json.Marshal(known) // it was read from JSON
	return append(append(header, '\n'), body...)
}

// inHandles makes an empty list of a damaged one, which would keep a daemon from starting.
func (m Moves) inHandles(record []byte) []byte {
	var given map[identity.DID]GivenHandle
	_ = json.Unmarshal(record, &given)
	moved := map[identity.DID]GivenHandle{}
	for did, handle := range given {
		handle.Path = m.Of(handle.Path)
		moved[did] = handle
	}
	record, _ = json.Marshal(moved) // these types always encode
	return record
}

func (p *Profile) adoptPins(content []byte) error {
	var file pinFile
	if whole := json.Unmarshal(content, &file) == nil && file.check() == nil; !whole {
		return nil // it was damaged where it came from, and pinned nothing there either
	}
	for _, pin := range file.Pins {
		err := p.UpdatePin(pin.Package, func(own *Pin) error {
			if own.Key == "" {
				*own = pin
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

package profile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
)

// Pin ties a package's name to the key that must sign it.
type Pin struct {
	Package string `json:"package"`
	Key     string `json:"key"`
	// Developer is what the signer calls itself, which nothing proves.
	Developer string `json:"developer"`
	// Version is the one installed last, in any agent.
	Version  string `json:"version"`
	PinnedAt string `json:"pinned_at"`
}

const pinsVersion = 1

type pinFile struct {
	Version int   `json:"version"`
	Pins    []Pin `json:"pins"`
}

func (f pinFile) check() error {
	if f.Version != pinsVersion || len(f.Pins) == 0 {
		return errors.New("it holds no pins in a format that this version knows")
	}
	seen := map[string]bool{}
	for _, pin := range f.Pins {
		if pin.Package == "" || pin.Key == "" || pin.Version == "" || seen[pin.Package] {
			return errors.New("a pin is incomplete or repeated")
		}
		seen[pin.Package] = true
	}
	return nil
}

func (p *Profile) pinsPath() string { return p.Path("pins.json") }

// Pins lists the pins by package. A damaged list is an error: an empty one would trust any signer.
func (p *Profile) Pins() ([]Pin, error) {
	content, err := os.ReadFile(p.pinsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return []Pin{}, nil
	}
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot read the pinned publishers: %w", err).WithHint("Check who may read %s.", p.Home)
	}
	var file pinFile
	if err = json.Unmarshal(content, &file); err == nil {
		err = file.check()
	}
	if err != nil {
		return nil, fault.New(fault.Refused, "%s is damaged: %w", p.pinsPath(), err).
			WithHint("Keyward has not changed it. Move it away, and then restore a backup or check each signer again as you install.")
	}
	return file.Pins, nil
}

// UpdatePin changes a package's pin durably, one process at a time. A new pin has no key yet.
func (p *Profile) UpdatePin(name string, change func(*Pin) error) error {
	unlock, err := p.lock("pins", true)
	if err != nil {
		return err
	}
	defer unlock()
	pins, err := p.Pins()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(pins, func(pin Pin) bool { return pin.Package == name })
	if at < 0 {
		at, pins = len(pins), append(pins, Pin{Package: name})
	}
	if err := change(&pins[at]); err != nil {
		return err
	}
	slices.SortFunc(pins, func(a, b Pin) int { return strings.Compare(a.Package, b.Package) })
	content, err := json.MarshalIndent(pinFile{pinsVersion, pins}, "", "  ")
	if err != nil {
		return err
	}
	if err := durable.Replace(p.pinsPath(), append(content, '\n')); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

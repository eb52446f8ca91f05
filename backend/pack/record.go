package pack

import (
	"encoding/json"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
)

const recordPrefix = "keyward_package:"

// folderOf is where a package's files go in an agent.
func folderOf(name string) string { return "packages/" + name + "/" }

// record is an agent's note of a package. Anyone who has the file can write one,
// so it vouches for no key, and can name no file outside the package's folder.
type record struct {
	Version     string `json:"version"`
	Developer   string `json:"developer"`
	Key         string `json:"key"`
	InstalledAt string `json:"installed_at"`
	// Files are the hashes of the entries, as they were written.
	Files map[string]string `json:"files"`
}

// parseRecord gives an empty record for a damaged one. Every file in the way then counts as edited.
func parseRecord(value string) record {
	var parsed record
	if len(value) > maxDocument || json.Unmarshal([]byte(value), &parsed) != nil || len(parsed.Files) > maxEntries {
		return record{}
	}
	for entry := range parsed.Files {
		if !isEntryName(entry) {
			return record{}
		}
	}
	return parsed
}

func readRecord(reader *adf.Reader, name string) (_ record, found bool, _ error) {
	entries, err := reader.MetaEntries(recordPrefix + name)
	if err != nil || len(entries) == 0 {
		return record{}, false, err
	}
	return parseRecord(entries[0].Value), true, nil
}

// Installed is what an agent says of a package in it.
type Installed struct {
	Package     string `json:"package"`
	Version     string `json:"version"`
	Developer   string `json:"developer"`
	Key         string `json:"key"`
	InstalledAt string `json:"installed_at"`
	Folder      string `json:"folder"`
	// Files are hashes as installed, by path below Folder.
	Files map[string]string `json:"files"`
	// Trust compares Key with this profile's pin.
	Trust Trust `json:"trust"`
	// Damaged is set if the record cannot be read. Installing again mends it.
	Damaged bool `json:"damaged"`
}

// List gives an agent's packages, by name.
func List(a *agent.Agent) ([]Installed, error) {
	source := a.Source()
	pins, err := source.Profile.Pins()
	if err != nil {
		return nil, err
	}
	install, err := source.Install()
	if err != nil {
		return nil, err
	}
	installed := []Installed{}
	err = custody.View(install, a.Path(), func(_ string, reader *adf.Reader) error {
		entries, err := reader.MetaEntries("")
		for _, entry := range entries {
			name, isRecord := strings.CutPrefix(entry.Key, recordPrefix)
			if !isRecord || !isPackageName(name) {
				continue
			}
			noted := parseRecord(entry.Value)
			if noted.Files == nil {
				noted.Files = map[string]string{}
			}
			installed = append(installed, Installed{
				Package: name, Version: noted.Version, Developer: noted.Developer, Key: noted.Key, InstalledAt: noted.InstalledAt,
				Folder: folderOf(name), Files: noted.Files, Trust: trustIn(noted.Key, pinOf(pins, name)), Damaged: noted.Version == "",
			})
		}
		return err
	})
	return installed, err
}

// Trust is how a signer's key compares with the pin for its package.
type Trust string

// The answers.
const (
	Unpinned Trust = "unpinned"
	Pinned   Trust = "pinned"
	OtherKey Trust = "other_key"
)

// TrustOn compares the package's signer with a profile's pin.
func (p *Package) TrustOn(home *profile.Profile) (Trust, error) {
	pins, err := home.Pins()
	if err != nil {
		return "", err
	}
	return trustIn(p.summary.Key, pinOf(pins, p.summary.Package)), nil
}

func pinOf(pins []profile.Pin, name string) profile.Pin {
	for _, pin := range pins {
		if pin.Package == name {
			return pin
		}
	}
	return profile.Pin{}
}

func trustIn(key string, pin profile.Pin) Trust {
	switch pin.Key {
	case "":
		return Unpinned
	case key:
		return Pinned
	default:
		return OtherKey
	}
}

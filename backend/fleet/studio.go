package fleet

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/profile"
	"keyward/internal/text"
)

// Studio is what ADF Studio's settings offer. They are only read, and the keys in them are left alone.
type Studio struct {
	Path     string         `json:"path"`
	OwnerDID identity.DID   `json:"owner_did"`
	Folders  []string       `json:"folders"`
	Daemons  []StudioDaemon `json:"daemons"`
	// Offered is set once the offer has been taken or declined.
	Offered bool `json:"offered"`
}

// StudioDaemon is a daemon key that ADF Studio trusts.
type StudioDaemon struct {
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
}

// FindStudio reads ADF Studio's settings where it keeps them. It gives nil if there are none.
func (f *Fleet) FindStudio() (*Studio, error) {
	folders := []string{f.profile.Host.Getenv("ADF_USER_DATA_DIR")}
	if folders[0] == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return nil, nil //nolint:nilerr // with no such folder, ADF Studio has no settings either
		}
		folders = []string{filepath.Join(config, "ADF Studio"), filepath.Join(config, "adf-studio")}
	}
	for _, folder := range folders {
		if studio, err := f.ReadStudio(filepath.Join(folder, "adf-settings.json")); !errors.Is(err, fs.ErrNotExist) {
			return studio, err
		}
	}
	return nil, nil
}

// ReadStudio reads an adf-settings.json. Folders that are gone and keys that are unusable are left out.
func (f *Fleet) ReadStudio(path string) (*Studio, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot read ADF Studio's settings: %w", err)
	}
	var fields *jsonv.Value
	document, err := text.Decode(content)
	if err == nil {
		fields, err = jsonv.Parse(document)
	}
	if err != nil || fields.Kind() != jsonv.Object {
		return nil, fault.New(fault.Refused, "%s is damaged: it is not a JSON object", path).WithHint("Add your folders by hand instead.")
	}
	settings, err := f.profile.Settings()
	studio := &Studio{Path: path, Folders: []string{}, Daemons: []StudioDaemon{}, Offered: settings.StudioOffered}
	if did := identity.DID(fields.Get("ownerDid").Str()); did.Check() == nil {
		studio.OwnerDID = did
	}
	for _, folder := range fields.Get("trackedDirectories").Strings() {
		if info, err := os.Stat(folder); err == nil && info.IsDir() && filepath.IsAbs(folder) {
			studio.Folders = append(studio.Folders, folder)
		}
	}
	for _, encoded := range fields.Get("trustedDaemonEncKeys").Strings() {
		if key, err := profile.ParseDaemonKey(encoded); err == nil {
			studio.Daemons = append(studio.Daemons, StudioDaemon{Key: key.String(), Fingerprint: key.Fingerprint()})
		}
	}
	return studio, err
}

// AdoptStudio tracks the chosen folders and trusts the chosen daemon keys. With none, it declines the offer.
func (f *Fleet) AdoptStudio(folders, daemonKeys []string) error {
	for _, folder := range folders {
		if _, err := f.Track(folder); err != nil {
			return err
		}
	}
	for _, encoded := range daemonKeys {
		key, err := profile.ParseDaemonKey(encoded)
		if err == nil {
			err = f.profile.TrustDaemon(key, "")
		}
		if err != nil {
			return err
		}
	}
	return f.profile.UpdateSettings(func(settings *profile.Settings) error {
		settings.StudioOffered = true
		return nil
	})
}

package app

import (
	"os"

	"keyward/backend/fleet"
	"keyward/backend/profile"
)

// LaunchService is the first screen.
type LaunchService struct{ *core }

// Launch decides the first screen.
type Launch struct {
	// Identity is null on a first launch.
	Identity *profile.Summary `json:"identity"`
	// StudioFound is set on a first launch if this computer has ADF Studio's settings.
	StudioFound bool `json:"studio_found"`
	// UserFolder is what paths abbreviate as ~.
	UserFolder string `json:"user_folder"`
}

// CheckLaunch reads the settings and tries this computer's keys. It never makes a key.
func (s *LaunchService) CheckLaunch() (Launch, error) {
	return withProfile(s.core, func(home *profile.Profile) (launch Launch, _ error) {
		launch.UserFolder, _ = os.UserHomeDir() // without it, paths are shown in full
		install, err := home.InstallIfAny()
		if err != nil {
			return launch, err
		}
		if install == nil {
			// Settings that cannot be read still show that ADF Studio was here.
			studio, unreadable := fleet.Of(home).FindStudio()
			launch.StudioFound = studio != nil || unreadable != nil
			return launch, nil
		}
		launch.Identity = new(install.Summary())
		_, err = install.Runtime()
		return launch, err
	})
}

// CreateIdentity makes one if the profile has none.
func (s *LaunchService) CreateIdentity() error {
	return s.changeProfile(func(home *profile.Profile) error {
		_, _, err := home.EnsureInstall()
		return err
	})
}

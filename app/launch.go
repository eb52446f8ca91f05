package app

import (
	"os"
	"sync"

	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// LaunchService is the first screen.
type LaunchService struct {
	*core
	fetching sync.Once
	first    ahead[Launch]
}

// Launch decides the first screen.
type Launch struct {
	// Identity is null on a first launch.
	Identity *profile.Summary `json:"identity"`
	// NeedsPassword is set if the keys wait for their master password.
	NeedsPassword bool `json:"needs_password"`
	// StudioFound is set on a first launch if this computer has ADF Studio's settings.
	StudioFound bool `json:"studio_found"`
	// UserFolder is what paths abbreviate as ~.
	UserFolder string `json:"user_folder"`
}

// CheckLaunch reads the settings and tries this computer's keys. It never makes a key.
func (s *LaunchService) CheckLaunch() (Launch, error) { return s.first.takeOr(s.check) }

func (s *LaunchService) check() (Launch, error) {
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
		if _, err = install.Runtime(); err == nil {
			s.fetching.Do(func() { go s.fetchQuietly(install) })
		} else if launch.NeedsPassword = install.WantsPassword(err); launch.NeedsPassword {
			return launch, nil
		}
		return launch, err
	})
}

// fetchQuietly takes what an earlier key store now gives up. The rest stays listed as left behind.
func (s *LaunchService) fetchQuietly(install *profile.Install) {
	if len(install.LeftBehind) > 0 {
		_ = s.changeProfile(func(home *profile.Profile) error {
			_, err := home.FetchLeftBehind(profile.FetchOptions{Quietly: true})
			return err
		})
	}
}

// UnlockKeys takes the master password, for as long as the window is open.
func (s *LaunchService) UnlockKeys(password string) error {
	return s.changeInstall(func(install *profile.Install) error { return install.Unlock(secret.Hide(password)) })
}

// SetUpNeedsStore reports whether a new identity has no safe place for its keys unless the person chooses one.
func (s *LaunchService) SetUpNeedsStore() (bool, error) {
	return withProfile(s.core, func(home *profile.Profile) (bool, error) { return home.Host.NeedsChoosing(), nil })
}

// CreateIdentity makes one if the profile has none.
func (s *LaunchService) CreateIdentity(in StoreChoice) error {
	return s.changeProfile(func(home *profile.Profile) error {
		kind, password, err := in.parse()
		if err == nil {
			_, _, err = home.EnsureInstallIn(kind, password)
		}
		return err
	})
}

package app

import (
	"cmp"

	"keyward/backend/daemon"
	"keyward/backend/network/checklist"
	"keyward/backend/profile"
)

// Checklist judges this profile's agents, as served at the address where the window receives.
func (a *App) Checklist() (checklist.Report, error) {
	return withProfile(a, func(home *profile.Profile) (checklist.Report, error) {
		settings, err := home.Settings()
		if err != nil {
			return checklist.Report{}, err
		}
		return daemon.Options{Profile: home, Listen: cmp.Or(settings.ReceiveAt, daemon.DefaultListen), Rate: daemon.DefaultRate}.Checklist(), nil
	})
}

package app

import (
	"cmp"

	"keyward/backend/daemon"
	"keyward/backend/network/checklist"
	"keyward/backend/profile"
)

// ChecklistService is the checklist in Settings.
type ChecklistService struct{ *core }

// Checklist judges this profile's agents, as served at the address where the window receives.
func (s *ChecklistService) Checklist() (checklist.Report, error) {
	return withProfile(s.core, func(home *profile.Profile) (checklist.Report, error) {
		settings, err := home.Settings()
		if err != nil {
			return checklist.Report{}, err
		}
		return daemon.Options{Profile: home, Listen: cmp.Or(settings.ReceiveAt, daemon.DefaultListen), Rate: daemon.DefaultRate}.Checklist(), nil
	})
}

package app

import (
	"keyward/backend/daemon"
	"keyward/backend/network/checklist"
	"keyward/backend/profile"
)

// ChecklistService is the checklist in Settings.
type ChecklistService struct{ *core }

// Checklist judges this profile's agents, as the window serves them.
func (s *ChecklistService) Checklist() (checklist.Report, error) {
	return withProfile(s.core, func(home *profile.Profile) (checklist.Report, error) {
		settings, err := home.Settings()
		if err != nil {
			return checklist.Report{}, err
		}
		return daemon.ForWindow(home, daemon.SavedListener(settings)).Checklist(), nil
	})
}

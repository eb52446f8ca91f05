package app

import (
	"keyward/backend/profile"
)

// BackupService is the dialog in which the phrase is written down.
type BackupService struct{ *core }

// RevealPhrase is the one way in which the phrase reaches the page.
func (s *BackupService) RevealPhrase() ([]string, error) {
	return withInstall(s.core, func(install *profile.Install) ([]string, error) {
		phrase, err := install.Phrase()
		return phrase.Words(), err
	})
}

// BackupQuestions are the positions, from 1, of the words to ask for.
func (s *BackupService) BackupQuestions() ([]int, error) {
	return withInstall(s.core, func(install *profile.Install) ([]int, error) {
		phrase, err := install.Phrase()
		if err != nil {
			return nil, err
		}
		return profile.BackupQuestions(phrase), nil
	})
}

// ConfirmBackup checks the words, given by position.
func (s *BackupService) ConfirmBackup(answers map[int]string) error {
	return s.changeProfile(func(home *profile.Profile) error {
		install, err := home.Install()
		if err != nil {
			return err
		}
		return install.ConfirmBackup(answers)
	})
}

package app

import (
	"keyward/backend/profile"
)

// PhraseService is the dialog in which the phrase is written down.
type PhraseService struct{ *core }

// RevealPhrase is the one way in which the phrase reaches the page.
func (s *PhraseService) RevealPhrase() ([]string, error) {
	return withInstall(s.core, func(install *profile.Install) ([]string, error) {
		phrase, err := install.Phrase()
		return phrase.Words(), err
	})
}

// PhraseQuestions are the positions, from 1, of the words to ask for.
func (s *PhraseService) PhraseQuestions() ([]int, error) {
	return withInstall(s.core, func(install *profile.Install) ([]int, error) {
		phrase, err := install.Phrase()
		if err != nil {
			return nil, err
		}
		return profile.BackupQuestions(phrase), nil
	})
}

// ConfirmPhrase checks the words, given by position.
func (s *PhraseService) ConfirmPhrase(answers map[int]string) error {
	return s.changeProfile(func(home *profile.Profile) error {
		install, err := home.Install()
		if err != nil {
			return err
		}
		return install.ConfirmBackup(answers)
	})
}

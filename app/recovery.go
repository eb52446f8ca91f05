package app

import (
	"context"
	"errors"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// RevealPhrase is the one way in which the phrase reaches the page.
func (a *App) RevealPhrase() ([]string, error) {
	return withInstall(a, func(install *profile.Install) ([]string, error) {
		phrase, err := install.Phrase()
		return phrase.Words(), err
	})
}

// BackupQuestions are the positions, from 1, of the words to ask for.
func (a *App) BackupQuestions() ([]int, error) {
	return withInstall(a, func(install *profile.Install) ([]int, error) {
		phrase, err := install.Phrase()
		if err != nil {
			return nil, err
		}
		return profile.BackupQuestions(phrase), nil
	})
}

// ConfirmBackup checks the words, given by position.
func (a *App) ConfirmBackup(answers map[int]string) error {
	return a.changeProfile(func(home *profile.Profile) error {
		install, err := home.Install()
		if err != nil {
			return err
		}
		return install.ConfirmBackup(answers)
	})
}

// RecoveryWords is the public list that phrases are made from.
func (a *App) RecoveryWords() []string { return identity.WordList() }

// SuggestWords gives listed words near the first mistyped one. They are an
// answer of their own, so that no error ever holds part of a phrase.
func (a *App) SuggestWords(typed string) ([]string, error) {
	return guard(func() ([]string, error) {
		_, err := identity.ParsePhrase(secret.Hide(typed))
		if unknown, ok := errors.AsType[*identity.UnknownWordError](err); ok {
			return append([]string{}, unknown.Suggestions()...), nil
		}
		return []string{}, nil
	})
}

func runWithPhrase[T any](a *App, job, typed string, work func(context.Context, *fleet.Fleet, identity.Phrase) (T, error)) (T, error) {
	return runJob(a, job, func(ctx context.Context, agents *fleet.Fleet) (none T, _ error) {
		phrase, err := identity.ParsePhrase(secret.Hide(typed))
		if err != nil {
			return none, err
		}
		return work(ctx, agents, phrase)
	})
}

// PreviewImport says whose phrase this is and what it opens. It changes nothing.
func (a *App) PreviewImport(typed string) (fleet.ImportPreview, error) {
	return runWithPhrase(a, "preview", typed, func(ctx context.Context, agents *fleet.Fleet, phrase identity.Phrase) (fleet.ImportPreview, error) {
		preview, err := agents.PreviewImport(ctx, phrase)
		if fault.Is(err, fault.SettingsDamaged) { // no agents are known, but the DID still shows a mistyped phrase
			return fleet.ImportPreview{OwnerDID: phrase.Owner().DID()}, nil
		}
		return preview, err
	})
}

// ImportRequest is a phrase, and the ways out of a profile that does not start.
type ImportRequest struct {
	Phrase string `json:"phrase"`
	// KeyStore is empty to stay with the one in use.
	KeyStore         string `json:"key_store"`
	SetAsideSettings bool   `json:"set_aside_settings"`
}

// ImportPhrase makes a phrase the owner, and moves every agent within reach to it.
func (a *App) ImportPhrase(request ImportRequest) (fleet.Handover, error) {
	return runWithPhrase(a, "handover", request.Phrase, func(ctx context.Context, agents *fleet.Fleet, phrase identity.Phrase) (none fleet.Handover, err error) {
		var options profile.ImportOptions
		if request.KeyStore != "" {
			if options.KeyStore, err = keystore.ParseKind(request.KeyStore); err != nil {
				return none, err
			}
		}
		if request.SetAsideSettings {
			if err := a.changeProfile((*profile.Profile).SetAsideDamagedSettings); err != nil {
				return none, err
			}
		}
		return agents.Import(ctx, phrase, options)
	})
}

// RunDrill tries a typed phrase on every agent.
func (a *App) RunDrill(typed string) (fleet.Drill, error) {
	return runWithPhrase(a, "drill", typed, func(ctx context.Context, agents *fleet.Fleet, phrase identity.Phrase) (fleet.Drill, error) {
		return agents.Drill(ctx, phrase)
	})
}

// RepairAgents seals them again for the current phrase.
func (a *App) RepairAgents(paths []string) (fleet.Outcome, error) {
	return runJob(a, "repair", func(ctx context.Context, agents *fleet.Fleet) (fleet.Outcome, error) {
		return agents.Repair(ctx, paths)
	})
}

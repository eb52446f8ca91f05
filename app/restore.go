package app

import (
	"context"
	"errors"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// RestoreService is the dialog that takes a phrase.
type RestoreService struct{ *core }

// RecoveryWords is the public list that phrases are made from.
func (s *RestoreService) RecoveryWords() []string { return identity.WordList() }

// SuggestWords gives listed words near the first mistyped one. They are an
// answer of their own, so that no error ever holds part of a phrase.
func (s *RestoreService) SuggestWords(typed string) ([]string, error) {
	return guard(func() ([]string, error) {
		_, err := identity.ParsePhrase(secret.Hide(typed))
		if unknown, ok := errors.AsType[*identity.UnknownWordError](err); ok {
			return append([]string{}, unknown.Suggestions()...), nil
		}
		return []string{}, nil
	})
}

func runWithPhrase[T any](c *core, job, typed string, work func(context.Context, *fleet.Fleet, identity.Phrase) (T, error)) (T, error) {
	return runJob(c, job, func(ctx context.Context, agents *fleet.Fleet) (none T, _ error) {
		phrase, err := identity.ParsePhrase(secret.Hide(typed))
		if err != nil {
			return none, err
		}
		return work(ctx, agents, phrase)
	})
}

// PreviewImport says whose phrase this is and what it opens. It changes nothing.
func (s *RestoreService) PreviewImport(typed string) (fleet.ImportPreview, error) {
	return runWithPhrase(s.core, "preview", typed,
		func(ctx context.Context, agents *fleet.Fleet, phrase identity.Phrase) (fleet.ImportPreview, error) {
			preview, err := agents.PreviewImport(ctx, phrase)
			if fault.Is(err, fault.SettingsDamaged) { // no agents are known, but the DID still shows a mistyped phrase
				return fleet.ImportPreview{OwnerDID: phrase.Owner().DID()}, nil
			}
			return preview, err
		})
}

// RestorePlan is what an import does about the key store.
type RestorePlan struct {
	// LeftBehind are the keys that cannot be read now.
	LeftBehind []profile.LeftKey `json:"left_behind"`
	// NeedsStore is set if the profile is new, and has no safe place for its keys unless the person chooses one.
	NeedsStore bool `json:"needs_store"`
}

// PlanRestore is for the owner that PreviewImport named. It changes nothing.
func (s *RestoreService) PlanRestore(owner string) (RestorePlan, error) {
	return withProfile(s.core, func(home *profile.Profile) (plan RestorePlan, err error) {
		install, err := home.InstallIfAny()
		if install != nil {
			plan.LeftBehind, err = home.WouldLeave(identity.DID(owner))
		} else if err == nil || fault.Is(err, fault.SettingsDamaged) {
			return RestorePlan{NeedsStore: home.Host.NeedsChoosing()}, nil
		}
		return plan, err
	})
}

// ImportRequest is a phrase, and the ways out of a profile that does not start.
type ImportRequest struct {
	Phrase           string      `json:"phrase"`
	KeyStore         StoreChoice `json:"key_store"`
	LeavePhrases     bool        `json:"leave_phrases"`
	SetAsideSettings bool        `json:"set_aside_settings"`
}

// ImportPhrase makes a phrase the owner, and moves every agent within reach to it.
func (s *RestoreService) ImportPhrase(request ImportRequest) (fleet.Handover, error) {
	return runWithPhrase(s.core, "handover", request.Phrase,
		func(ctx context.Context, agents *fleet.Fleet, phrase identity.Phrase) (none fleet.Handover, err error) {
			options := profile.ImportOptions{LeavePhrases: request.LeavePhrases}
			if options.KeyStore, options.MasterPassword, err = request.KeyStore.parse(); err != nil {
				return none, err
			}
			if request.SetAsideSettings {
				if err := s.changeProfile((*profile.Profile).SetAsideDamagedSettings); err != nil {
					return none, err
				}
			}
			return agents.Import(ctx, phrase, options)
		})
}

package app

import (
	"context"

	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/profile"
)

// IdentitySummary asks no key store.
func (a *App) IdentitySummary() (profile.Summary, error) {
	return withInstall(a, func(install *profile.Install) (profile.Summary, error) { return install.Summary(), nil })
}

// ContactCard is what others need to seal a copy to the owner. It is public.
func (a *App) ContactCard() (string, error) {
	return withInstall(a, func(install *profile.Install) (string, error) {
		_, err := install.Contact()
		return install.ContactCard, err
	})
}

// KeyStore is a place that the keys can be put.
type KeyStore struct {
	Kind    keystore.Kind `json:"kind"`
	Warning string        `json:"warning"`
	// Needs is the environment variable that this store lacks, or empty.
	Needs string `json:"needs"`
}

// KeyStores lists them all.
func (a *App) KeyStores() ([]KeyStore, error) {
	variables := map[keystore.Kind]string{keystore.SecretKey: keystore.SecretKeyVariable, keystore.MasterPassword: keystore.MasterPasswordVariable}
	return withProfile(a, func(home *profile.Profile) (stores []KeyStore, _ error) {
		for _, kind := range keystore.Kinds() {
			store := KeyStore{Kind: kind, Warning: kind.Warning()}
			if variable := variables[kind]; variable != "" && home.Host.Getenv(variable) == "" {
				store.Needs = variable
			}
			stores = append(stores, store)
		}
		return stores, nil
	})
}

// MoveKeys puts every key in another store.
func (a *App) MoveKeys(to string) error {
	return a.changeProfile(func(home *profile.Profile) error {
		kind, err := keystore.ParseKind(to)
		if err != nil {
			return err
		}
		return home.MoveKeys(kind)
	})
}

// RotateIdentity replaces the phrase and this computer's keys after a leak.
func (a *App) RotateIdentity(newAgentDIDs bool) (fleet.Handover, error) {
	return runJob(a, "handover", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) {
		return agents.Rotate(ctx, newAgentDIDs)
	})
}

// ReachAgents tries again to move every agent to the current phrase.
func (a *App) ReachAgents() (fleet.Handover, error) {
	return runJob(a, "handover", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) { return agents.Reach(ctx) })
}

// UnreachedAgents lists those that still answer to a replaced phrase.
func (a *App) UnreachedAgents() ([]fleet.Unreached, error) {
	return runJob(a, "unreached", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.Unreached, error) {
		return agents.Unreached(ctx)
	})
}

// ForgetPhrase deletes a replaced phrase for good.
func (a *App) ForgetPhrase(owner string, despiteUnreached bool) error {
	_, err := runJob(a, "unreached", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.Unreached, error) {
		return agents.ForgetPhrase(ctx, identity.DID(owner), despiteUnreached)
	})
	return err
}

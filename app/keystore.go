package app

import (
	"keyward/backend/keystore"
	"keyward/backend/profile"
)

// KeyStoreService is the choice of where the keys are kept.
type KeyStoreService struct{ *core }

// KeyStore is a place that the keys can be put.
type KeyStore struct {
	Kind    keystore.Kind `json:"kind"`
	Warning string        `json:"warning"`
	// Needs is the environment variable that this store lacks, or empty.
	Needs string `json:"needs"`
}

// KeyStores lists them all.
func (s *KeyStoreService) KeyStores() ([]KeyStore, error) {
	variables := map[keystore.Kind]string{keystore.SecretKey: keystore.SecretKeyVariable, keystore.MasterPassword: keystore.MasterPasswordVariable}
	return withProfile(s.core, func(home *profile.Profile) (stores []KeyStore, _ error) {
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
func (s *KeyStoreService) MoveKeys(to string) error {
	return s.changeProfile(func(home *profile.Profile) error {
		kind, err := keystore.ParseKind(to)
		if err != nil {
			return err
		}
		return home.MoveKeys(kind)
	})
}

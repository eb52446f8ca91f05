package app

import (
	"keyward/backend/fault"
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
	// AsksPassword is set if the person is to choose one.
	AsksPassword bool `json:"asks_password"`
}

// KeyStores lists those that this computer has.
func (s *KeyStoreService) KeyStores() ([]KeyStore, error) {
	return withProfile(s.core, func(home *profile.Profile) (stores []KeyStore, _ error) {
		for _, kind := range keystore.Kinds() {
			if kind == keystore.Keychain && fault.Is(home.Host.ReachKeychain(), fault.KeyStoreUnavailable) {
				continue
			}
			store := KeyStore{Kind: kind, Warning: kind.Warning(), Needs: home.Host.Lacks(kind)}
			if kind == keystore.MasterPassword {
				store.Needs, store.AsksPassword = "", store.Needs != ""
			}
			stores = append(stores, store)
		}
		return stores, nil
	})
}

// StoreChoice is where the keys are to go. With no kind, they stay where they are, or go where a new profile's do.
type StoreChoice struct {
	Kind     string `json:"kind"`
	Password string `json:"password"`
}

func (c StoreChoice) parse() (kind keystore.Kind, password *profile.MasterPassword, err error) {
	if c.Kind == "" {
		return "", nil, nil
	}
	if kind, err = keystore.ParseKind(c.Kind); err == nil {
		password, err = profile.NewMasterPassword(optional(c.Password))
	}
	return kind, password, err
}

// MoveKeys puts every key in another store.
func (s *KeyStoreService) MoveKeys(to StoreChoice) error {
	return s.changeProfile(func(home *profile.Profile) error {
		kind, password, err := to.parse()
		if err != nil {
			return err
		}
		return home.MoveKeysUnder(kind, password)
	})
}

// FetchKeys brings over the keys that a restore left behind, and fails if one still is. The password may be empty.
func (s *KeyStoreService) FetchKeys(earlierPassword string) error {
	return s.changeProfile(func(home *profile.Profile) error {
		fetched, err := home.FetchLeftBehind(profile.FetchOptions{Password: optional(earlierPassword)})
		if err != nil {
			return err
		}
		return fetched.Why
	})
}

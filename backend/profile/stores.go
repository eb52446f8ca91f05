package profile

import (
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/keystore"
	"keyward/backend/secret"
)

// PasswordPrompt asks a person for a master password that the environment does not give.
// Both methods give no password if there is nobody to ask.
type PasswordPrompt interface {
	// Current asks for the one in use. refused is why the last answer did not do, or nil.
	Current(refused error) (secret.Text, error)
	// New asks for one that is being chosen.
	New() (secret.Text, error)
}

// MasterPassword is a typed password that is good enough for a new key store.
type MasterPassword struct{ typed secret.Text }

// NewMasterPassword gives nil for no password, which leaves it to the environment or the prompt.
func NewMasterPassword(typed secret.Text) (*MasterPassword, error) {
	if !typed.Given() {
		return nil, nil
	}
	if err := envelope.CheckNewPassword(typed); err != nil {
		return nil, err
	}
	return &MasterPassword{typed}, nil
}

func storeName(choice keystore.Choice) string { return string(choice.Kind) + string(choice.Salt) }

// store is kept for the life of the process, since a master password is slow to stretch.
func (p *Profile) store(choice keystore.Choice) keystore.Store {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := storeName(choice)
	if p.stores[name] == nil {
		p.stores[name] = p.Host.Open(choice, p.Path("keys"))
	}
	return p.stores[name]
}

func (p *Profile) keepStore(choice keystore.Choice, store keystore.Store) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stores[storeName(choice)] = store
}

// chooseStore settles on a store for new keys. It may wait for a person, so call it before taking a lock.
func (p *Profile) chooseStore(wanted keystore.Kind, password *MasterPassword) (keystore.Choice, error) {
	choice, err := p.Host.Choose(wanted)
	if err != nil || choice.Kind != keystore.MasterPassword {
		return choice, err
	}
	if password == nil && p.Prompt != nil && p.Host.Lacks(choice.Kind) != "" {
		typed, err := p.Prompt.New()
		if err != nil {
			return choice, err
		}
		if password, err = NewMasterPassword(typed); err != nil {
			return choice, err
		}
	}
	if password != nil {
		choice = keystore.ForTypedPassword()
		p.keepStore(choice, p.Host.OpenWith(password.typed, choice, p.Path("keys")))
	}
	return choice, nil
}

// get reads from the store in use, and asks for its master password if that is what it lacks.
func (p *Profile) get(choice keystore.Choice, item string) (secret.Text, error) {
	const tries = 3
	if p.Prompt == nil || choice.Kind != keystore.MasterPassword || p.Host.Lacks(choice.Kind) == "" {
		return p.store(choice).Get(item)
	}
	p.prompting.Lock()
	defer p.prompting.Unlock()
	value, err := p.store(choice).Get(item)
	if !fault.Is(err, fault.KeyStoreUnavailable) {
		return value, err
	}
	if p.promptFailure != nil {
		return value, p.promptFailure
	}
	var refused error
	for range tries {
		typed, promptErr := p.Prompt.Current(refused)
		if promptErr != nil {
			err = promptErr
		}
		if !typed.Given() {
			break
		}
		if value, err = p.getWith(typed, choice, item); !fault.Is(err, fault.KeyStoreLocked) {
			return value, err
		}
		refused = err
	}
	p.promptFailure = err
	return value, err
}

// getWith reads under a typed password, and remembers it once it has opened something.
func (p *Profile) getWith(password secret.Text, choice keystore.Choice, item string) (secret.Text, error) {
	store := p.Host.OpenWith(password, choice, p.Path("keys"))
	value, err := store.Get(item)
	if err == nil {
		p.keepStore(choice, store)
	}
	return value, err
}

// WantsPassword reports whether a failure to read a key is one that Unlock can mend.
func (i *Install) WantsPassword(err error) bool {
	return i.KeyStore.Kind == keystore.MasterPassword && (fault.Is(err, fault.KeyStoreUnavailable) || fault.Is(err, fault.KeyStoreLocked))
}

// Unlock opens the keys with the master password, until this process ends.
func (i *Install) Unlock(password secret.Text) error {
	if i.KeyStore.Kind != keystore.MasterPassword {
		return fault.New(fault.Usage, "your keys are in %s, which has no master password", i.KeyStore.Kind.Describe())
	}
	return i.tryItems(func(item string) (secret.Text, error) { return i.Profile.getWith(password, i.KeyStore, item) })
}

// proveStore comes before more is sealed into the store in use, where a wrong password would go unnoticed.
func (i *Identity) proveStore(p *Profile) error {
	err := i.tryItems(func(item string) (secret.Text, error) { return p.get(i.KeyStore, item) })
	if fault.Is(err, fault.KeyMissing) {
		return nil
	}
	return err
}

// tryItems reads the first item of the store in use that is not missing.
func (i *Identity) tryItems(read func(item string) (secret.Text, error)) (err error) {
	for _, place := range i.places() {
		if _, left := i.leftIn(*place.item); left {
			continue
		}
		if _, err = read(*place.item); !fault.Is(err, fault.KeyMissing) {
			break
		}
	}
	return err
}

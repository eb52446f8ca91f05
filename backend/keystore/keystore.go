// Package keystore keeps a profile's few small secrets: the phrase and the install's keys.
//
// Reading tells four failures apart by their fault.Code: KeyMissing,
// KeyStoreLocked, KeyStoreSlow and KeyStoreUnavailable. None of them is ever a
// reason to make a new key.
package keystore

import (
	"os"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

// Kind is a place where keys can live.
type Kind string

// The kinds, in the order that set-up prefers them.
const (
	SecretKey      Kind = "secret-key"
	MasterPassword Kind = "master-password"
	Keychain       Kind = "keychain"
	PlainFile      Kind = "file"
)

// The environment variables that choose and open a store.
const (
	SecretKeyVariable      = "KEYWARD_SECRET_KEY_B64"
	MasterPasswordVariable = "KEYWARD_SECRET_KEY"
	SaltVariable           = "KEYWARD_SECRET_SALT_B64"
	ChoiceVariable         = "KEYWARD_KEY_STORE"
)

// Kinds lists them all.
func Kinds() []Kind { return []Kind{SecretKey, MasterPassword, Keychain, PlainFile} }

// ParseKind reads a kind's name.
func ParseKind(name string) (Kind, error) {
	for _, kind := range Kinds() {
		if string(kind) == name {
			return kind, nil
		}
	}
	return "", fault.New(fault.Usage, "there is no key store called %q", name).
		WithHint("Choose keychain, secret-key, master-password or file.")
}

// Describe names the store for a person.
func (k Kind) Describe() string {
	return map[Kind]string{
		SecretKey:      "a file encrypted under " + SecretKeyVariable,
		MasterPassword: "a file encrypted under your master password",
		Keychain:       "the system keychain",
		PlainFile:      "an unencrypted file",
	}[k]
}

// Warning is what a person must know while this store is in use. It may be empty.
func (k Kind) Warning() string {
	if k != PlainFile {
		return ""
	}
	return "Your phrase and keys are in an unencrypted file. Any program that you run, and any backup of your home folder, can read them."
}

// Store holds named items.
type Store interface {
	Get(item string) (secret.Text, error)
	Set(item string, value secret.Text) error
	// Delete succeeds if the item is already gone.
	Delete(item string) error
}

// Choice is a profile's record of its store.
type Choice struct {
	Kind Kind `json:"kind"`
	// Salt is the master password's, unless the environment gives one.
	Salt []byte `json:"salt,omitempty"`
}

// Host is what the stores need from the computer. Tests supply their own.
type Host struct {
	Getenv   func(name string) string
	Keychain SystemKeychain
}

// ThisHost is the real environment and keychain.
func ThisHost() Host { return Host{Getenv: os.Getenv, Keychain: osKeychain{}} }

// Choose settles on a store for new keys: the one wanted, or else the first
// that applies. A keychain that is there but does not open is an error, since
// going on would put the phrase in a plain file.
func (h Host) Choose(wanted Kind) (Choice, error) {
	var err error
	switch named := h.Getenv(ChoiceVariable); {
	case wanted != "":
	case named != "":
		wanted, err = ParseKind(named)
	case h.Getenv(SecretKeyVariable) != "":
		wanted = SecretKey
	case h.Getenv(MasterPasswordVariable) != "":
		wanted = MasterPassword
	default:
		wanted = Keychain
		if err = h.ReachKeychain(); fault.Is(err, fault.KeyStoreUnavailable) {
			wanted, err = PlainFile, nil
		}
	}
	choice := Choice{Kind: wanted}
	if wanted == MasterPassword && h.Getenv(SaltVariable) == "" {
		choice.Salt = newSalt()
	}
	return choice, err
}

// ForTypedPassword is a new store whose password a person types, and which so needs nothing from the environment.
func ForTypedPassword() Choice { return Choice{Kind: MasterPassword, Salt: newSalt()} }

// ReachKeychain fails with fault.KeyStoreUnavailable if there is none. It never prompts.
func (h Host) ReachKeychain() error { return (&keychainStore{system: h.Keychain}).reach() }

// Lacks is the variable that opens a kind of store, if that is not set.
func (h Host) Lacks(kind Kind) string {
	variable := map[Kind]string{SecretKey: SecretKeyVariable, MasterPassword: MasterPasswordVariable}[kind]
	if variable == "" || h.Getenv(variable) != "" {
		return ""
	}
	return variable
}

// NeedsChoosing reports whether a new profile that asks nobody would fall back on a plain file, or lack its password.
func (h Host) NeedsChoosing() bool {
	choice, err := h.Choose("")
	return err == nil && (h.Lacks(choice.Kind) != "" || (choice.Kind == PlainFile && h.Getenv(ChoiceVariable) == ""))
}

// Open returns the chosen store. Files go in folder. Nothing is touched until an item is.
func (h Host) Open(choice Choice, folder string) Store {
	switch choice.Kind {
	case Keychain:
		return &keychainStore{system: h.Keychain}
	case PlainFile:
		return plainStore{folder: folder}
	case SecretKey:
		return h.underSecretKey(plainStore{folder: folder})
	default:
		password := secret.Hide(h.Getenv(MasterPasswordVariable))
		return h.underPassword(plainStore{folder: folder}, choice, password, func() error { return wrongVariable(MasterPasswordVariable) })
	}
}

// OpenWith is Open for a master password that was typed.
func (h Host) OpenWith(password secret.Text, choice Choice, folder string) Store {
	return h.underPassword(plainStore{folder: folder}, choice, password, wrongPassword)
}

// mayBeLost adds the way out of a store that never comes back.
func mayBeLost(failure *fault.Error) error {
	return failure.WithCure("restore from your phrase into another store, if this one is lost for good",
		"identity import", "--key-store", "KIND")
}

func missing(where string) error {
	return fault.New(fault.Locked, "a key of yours is missing from %s", where).WithCode(fault.KeyMissing).
		WithHint("Nothing was replaced.").WithCure("restore it from your recovery phrase", "identity import")
}

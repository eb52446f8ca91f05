package profile

import (
	"errors"
	"slices"
	"sync"
	"time"

	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/identity"
)

// Install is the profile's identity, for the length of one operation. It reads
// a private key only when asked for it, and the phrase at most once.
type Install struct {
	Identity
	Profile  *Profile
	Settings Settings

	contact func() (identity.Contact, error)
	mu      sync.Mutex
	owners  map[string]*identity.Owner
}

// Install returns the identity, or fails with fault.NoIdentity if there is none yet.
func (p *Profile) Install() (*Install, error) {
	settings, err := p.Settings()
	if err != nil {
		return nil, err
	}
	if settings.Identity == nil {
		return nil, fault.New(fault.Locked, "this profile has no identity yet").WithCode(fault.NoIdentity).
			WithCure("make one", "identity show").WithCure("restore yours", "identity import")
	}
	install := &Install{Identity: *settings.Identity, Profile: p, Settings: settings, owners: map[string]*identity.Owner{}}
	install.contact = sync.OnceValues(func() (identity.Contact, error) {
		contact, err := identity.ParseContactCard(install.ContactCard)
		if err != nil || contact.DID != install.OwnerDID {
			return contact, p.damagedSettings(errors.New("the owner's encryption key is not signed by the owner"))
		}
		return contact, nil
	})
	return install, nil
}

// InstallIfAny is Install, but gives nil for a profile with no identity.
func (p *Profile) InstallIfAny() (*Install, error) {
	install, err := p.Install()
	if fault.Is(err, fault.NoIdentity) {
		return nil, nil
	}
	return install, err
}

// Contact is the owner's public keys. They are verified, because sealing to a
// wrong key would quietly leave agents that the phrase does not recover.
func (i *Install) Contact() (identity.Contact, error) { return i.contact() }

// Runtime is this install's own keys, which do all everyday work.
func (i *Install) Runtime() (*Runtime, error) {
	runtime, err := bothKeys(i.Profile.loadRuntime(&i.Identity, i.RuntimeItem))
	if err == nil && runtime.Signing.DID() != i.RuntimeDID {
		return nil, damagedItem()
	}
	return runtime, err
}

// OpeningKey is Runtime's encryption key, without the check that it is this
// install's. It is for trying slots only: never wrap anything to it.
func (i *Install) OpeningKey() (*identity.EncryptionKey, error) {
	stored, err := i.Profile.loadRuntime(&i.Identity, i.RuntimeItem)
	if err != nil {
		return nil, err
	}
	return stored.encryption, nil
}

// Phrase reads the recovery phrase from the key store, to show it.
func (i *Install) Phrase() (identity.Phrase, error) {
	return i.Profile.loadPhrase(&i.Identity, i.PhraseItem)
}

// Owner reads the phrase and derives its keys.
func (i *Install) Owner() (*identity.Owner, error) { return i.ownerIn(i.PhraseItem, i.OwnerDID) }

func (i *Install) ownerIn(item string, did identity.DID) (*identity.Owner, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.owners[item] == nil {
		phrase, err := i.Profile.loadPhrase(&i.Identity, item)
		if err != nil {
			return nil, err
		}
		owner := phrase.Owner()
		if owner.DID() != did {
			return nil, damagedItem()
		}
		i.owners[item] = owner
	}
	return i.owners[item], nil
}

// FormerOwner looks up a replaced identity.
func (i *Install) FormerOwner(did identity.DID) (FormerOwner, bool) {
	at := slices.IndexFunc(i.Former, func(former FormerOwner) bool { return former.DID == did })
	if at < 0 {
		return FormerOwner{}, false
	}
	return i.Former[at], true
}

// FormerKeys are the keys that are still kept of a replaced identity. Either may be nil.
func (i *Install) FormerKeys(former FormerOwner) (owner *identity.Owner, runtime *Runtime, err error) {
	if former.PhraseItem != "" {
		if owner, err = i.ownerIn(former.PhraseItem, former.DID); err != nil && !fault.Is(err, fault.KeyMissing) {
			return nil, nil, err
		}
	}
	if former.RuntimeItem != "" {
		if runtime, err = bothKeys(i.Profile.loadRuntime(&i.Identity, former.RuntimeItem)); err != nil && !fault.Is(err, fault.KeyMissing) {
			return nil, nil, err
		}
	}
	return owner, runtime, nil
}

// DelegationValid reports whether the owner has signed for this install.
func (i *Install) DelegationValid() bool {
	delegation, err := attest.Parse(i.Delegation)
	return err == nil && delegation.Issuer() == i.OwnerDID && delegation.Proves(attest.Runtime, i.RuntimeDID, time.Now())
}

// Summary is what the front ends show of the identity.
type Summary struct {
	OwnerDID        identity.DID    `json:"owner_did"`
	RuntimeDID      identity.DID    `json:"runtime_did"`
	DelegationValid bool            `json:"delegation_valid"`
	BackedUp        bool            `json:"backed_up"`
	KeyStore        string          `json:"key_store"`
	KeyStoreText    string          `json:"key_store_text"`
	KeyStoreWarning string          `json:"key_store_warning"`
	FormerOwners    []FormerSummary `json:"former_owners"`
	LeftBehind      []LeftKey       `json:"left_behind"`
}

// FormerSummary is a replaced identity.
type FormerSummary struct {
	DID        identity.DID `json:"did"`
	ReplacedAt string       `json:"replaced_at"`
	PhraseKept bool         `json:"phrase_kept"`
	Leaked     bool         `json:"leaked"`
}

// Summary describes the identity without asking the key store.
func (i *Install) Summary() Summary {
	summary := Summary{
		OwnerDID: i.OwnerDID, RuntimeDID: i.RuntimeDID, DelegationValid: i.DelegationValid(), BackedUp: i.BackedUp,
		KeyStore: string(i.KeyStore.Kind), KeyStoreText: i.KeyStore.Kind.Describe(), KeyStoreWarning: i.KeyStore.Kind.Warning(),
		FormerOwners: []FormerSummary{}, LeftBehind: i.LeftKeys(),
	}
	for _, former := range i.Former {
		summary.FormerOwners = append(summary.FormerOwners,
			FormerSummary{DID: former.DID, ReplacedAt: former.ReplacedAt, PhraseKept: former.PhraseItem != "", Leaked: former.Leaked})
	}
	return summary
}

// Refresh returns the install itself if the settings are unchanged, and else a new one.
func (i *Install) Refresh() (*Install, error) {
	fresh, err := i.Profile.Install()
	// Settings that were not parsed again share this pointer.
	if err == nil && fresh.Settings.Identity == i.Settings.Identity {
		return i, nil
	}
	return fresh, err
}

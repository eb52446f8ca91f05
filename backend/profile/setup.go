package profile

import (
	"slices"
	"sync"
	"time"

	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/internal/text"
)

// EnsureInstall returns the identity, making one if the profile has none.
// Of several processes that start at once, one makes it and all get that one.
func (p *Profile) EnsureInstall() (install *Install, created bool, err error) {
	return p.EnsureInstallIn("", nil)
}

// EnsureInstallIn is EnsureInstall with a choice of store for a new identity. The password may be nil.
func (p *Profile) EnsureInstallIn(store keystore.Kind, password *MasterPassword) (install *Install, created bool, err error) {
	if install, err := p.InstallIfAny(); install != nil || err != nil {
		return install, false, err
	}
	choice, err := p.chooseStore(store, password)
	if err != nil {
		return nil, false, err
	}
	err = p.changeIdentity(func(settings *Settings, items *itemWriter) error {
		if created = settings.Identity == nil; !created {
			return nil
		}
		settings.Identity = &Identity{KeyStore: choice}
		return settings.Identity.become(items, identity.NewPhrase(), NewRuntime())
	})
	if err != nil {
		return nil, false, err
	}
	install, err = p.Install()
	return install, created, err
}

// become stores a phrase, and new runtime keys if given, and signs the public record.
func (i *Identity) become(items *itemWriter, phrase identity.Phrase, runtime *Runtime) (err error) {
	if i.PhraseItem, err = items.put(i.KeyStore, phraseRole, phrase.Text()); err != nil {
		return err
	}
	if runtime != nil {
		if i.RuntimeItem, err = items.put(i.KeyStore, runtimeRole, runtime.item()); err != nil {
			return err
		}
		i.RuntimeDID = runtime.Signing.DID()
	}
	owner := phrase.Owner()
	i.OwnerDID, i.ContactCard = owner.DID(), owner.ContactCard()
	i.Delegation = attest.Issue(owner.Signing, attest.Statement{Subject: i.RuntimeDID, Role: attest.Runtime}, time.Now()).JSON()
	return nil
}

// ImportOptions are the unusual choices of an import.
type ImportOptions struct {
	// KeyStore is where the keys are to live. It is the way out of a store that
	// is lost: keys that cannot be read are left there, to be fetched if it comes back.
	KeyStore keystore.Kind
	// MasterPassword is for a KeyStore of that kind, and may be nil.
	MasterPassword *MasterPassword
	// LeavePhrases goes ahead even if a phrase is among those keys. Agents that still need it stay closed meanwhile.
	LeavePhrases bool
	// Runtime are keys for this install, in place of random ones.
	Runtime *Runtime
}

// Import makes a phrase the owner. It sets up a new profile, restores keys that
// went missing, or replaces another phrase, which is kept. Agent files follow
// when they are next opened.
func (p *Profile) Import(phrase identity.Phrase, options ImportOptions) error {
	did := phrase.Owner().DID()
	newStore := sync.OnceValues(func() (keystore.Choice, error) { return p.chooseStore(options.KeyStore, options.MasterPassword) })
	install, err := p.InstallIfAny()
	if install != nil {
		err = install.CheckImport(did)
	}
	if err == nil && (install == nil || options.KeyStore != "") {
		_, err = newStore()
	}
	if err != nil {
		return err
	}
	return p.changeIdentity(func(settings *Settings, items *itemWriter) error {
		var err error
		switch {
		case settings.Identity == nil:
			settings.Identity = &Identity{}
			settings.Identity.KeyStore, err = newStore()
		case options.KeyStore != "":
			choice, _ := newStore()
			err = settings.Identity.moveForImport(items, choice, did, options.LeavePhrases)
		default:
			err = settings.Identity.proveStore(p)
		}
		if err != nil {
			return err
		}
		record, runtime := settings.Identity, options.Runtime
		if runtime == nil {
			current, err := record.currentRuntime(p)
			if err != nil {
				return err
			}
			if current == nil {
				runtime = NewRuntime()
			}
		}
		if record.OwnerDID == did {
			record.discard(record.PhraseItem)
		} else if record.OwnerDID != "" {
			record.retire(FormerOwner{})
		}
		if err := record.dropFormer(did); err != nil {
			return err
		}
		record.BackedUp = true // it was just read from the paper
		return record.become(items, phrase, runtime)
	})
}

// CheckImport refuses the phrase of an owner that was rotated away.
func (i *Identity) CheckImport(owner identity.DID) error {
	for _, former := range i.Former {
		if former.DID == owner && former.Leaked {
			return fault.New(fault.Refused, "this phrase was replaced on %s because it may have leaked", text.DayOf(former.ReplacedAt)).
				WithHint("Importing it would seal your agents to it again. " +
					"Use the phrase that replaced it, or import this one into a separate profile.")
		}
	}
	return nil
}

// currentRuntime is nil if the keys are gone for certain, or have just been left behind.
func (i *Identity) currentRuntime(p *Profile) (*Runtime, error) {
	if _, left := i.leftIn(i.RuntimeItem); left || i.RuntimeItem == "" {
		return nil, nil
	}
	runtime, err := bothKeys(p.readRuntime(i, i.RuntimeItem))
	if fault.Is(err, fault.KeyMissing) || (err == nil && runtime.Signing.DID() != i.RuntimeDID) {
		return nil, nil
	}
	return runtime, err
}

func (i *Identity) retire(former FormerOwner) {
	former.DID, former.PhraseItem, former.ReplacedAt = i.OwnerDID, i.PhraseItem, attest.Timestamp(time.Now())
	i.Former = append(i.Former, former)
}

// dropFormer is for a replaced phrase that becomes the owner again.
func (i *Identity) dropFormer(did identity.DID) error {
	at := slices.IndexFunc(i.Former, func(former FormerOwner) bool { return former.DID == did })
	if at < 0 {
		return nil
	}
	if err := i.CheckImport(did); err != nil {
		return err
	}
	i.discard(i.Former[at].PhraseItem)
	i.Former = slices.Delete(i.Former, at, at+1)
	return nil
}

// Rotate replaces the phrase and this install's keys after a leak. The old ones
// are kept, to open each agent once more and give it new data keys.
func (p *Profile) Rotate(newAgentDIDs bool) error {
	if _, err := p.Install(); err != nil {
		return err
	}
	return p.changeIdentity(func(settings *Settings, items *itemWriter) error {
		record := settings.Identity
		if _, err := record.currentRuntime(p); err != nil {
			return err
		}
		record.retire(FormerOwner{RuntimeItem: record.RuntimeItem})
		// A stolen computer held the earlier phrases too.
		for i := range record.Former {
			record.Former[i].Leaked = true
			record.Former[i].NewAgentDIDs = record.Former[i].NewAgentDIDs || newAgentDIDs
		}
		record.BackedUp = false
		return record.become(items, identity.NewPhrase(), NewRuntime())
	})
}

// ForgetFormer deletes the keys of a replaced identity for good.
func (p *Profile) ForgetFormer(did identity.DID) error {
	if _, err := p.Install(); err != nil {
		return err
	}
	return p.changeIdentity(func(settings *Settings, _ *itemWriter) error {
		record := settings.Identity
		for i := range record.Former {
			if former := &record.Former[i]; former.DID == did && former.PhraseItem+former.RuntimeItem != "" {
				record.discard(former.PhraseItem)
				record.discard(former.RuntimeItem)
				former.PhraseItem, former.RuntimeItem = "", ""
				return nil
			}
		}
		return NoFormerPhrase(did)
	})
}

// MoveKeys puts every key in another store and deletes it from the old one.
func (p *Profile) MoveKeys(to keystore.Kind) error { return p.MoveKeysUnder(to, nil) }

// MoveKeysUnder is MoveKeys with a master password for the new store, which may be nil. It also changes that password.
func (p *Profile) MoveKeysUnder(to keystore.Kind, password *MasterPassword) error {
	install, err := p.Install()
	if err != nil {
		return err
	}
	// The old password is asked for before the new.
	if err := install.proveStore(p); err != nil {
		return err
	}
	choice, err := p.chooseStore(to, password)
	if err != nil {
		return err
	}
	return p.changeIdentity(func(settings *Settings, items *itemWriter) error {
		record := settings.Identity
		return record.move(items, choice, func(place place, cause error) error {
			if fault.Is(cause, fault.KeyMissing) && place.item != &record.PhraseItem && place.item != &record.RuntimeItem {
				return nil
			}
			return cause
		})
	})
}

func (i *Identity) moveForImport(items *itemWriter, to keystore.Choice, imported identity.DID, leavePhrases bool) error {
	return i.move(items, to, func(place place, cause error) error {
		switch {
		case !storeFailed(cause):
			return cause
		case leavePhrases || place.role != phraseRole || i.madeAgain(place, imported) || fault.Is(cause, fault.KeyMissing):
			return nil
		}
		refusal := fault.From(cause).WithHint("It holds the phrase of %s, which agents may still need, so nothing was changed. "+
			"Unlock it, or agree to leave that phrase there until it opens again.", place.of)
		refusal.Cure = nil
		return refusal.WithCure("agree", "--yes")
	})
}

// move takes the keys to another store. One that cannot be read is left behind, unless refuse gives an error for it.
func (i *Identity) move(items *itemWriter, to keystore.Choice, refuse func(place place, cause error) error) error {
	old := reader{get: items.profile.get}
	for _, place := range i.places() {
		if _, left := i.leftIn(*place.item); left {
			continue
		}
		value, err := old.read(i.KeyStore, *place.item)
		if err == nil {
			i.discard(*place.item)
			*place.item, err = items.put(to, place.role, value)
		} else if err = refuse(place, err); err == nil {
			i.LeftBehind = append(i.LeftBehind, StoredItem{i.KeyStore, *place.item})
		}
		if err != nil {
			return err
		}
	}
	i.KeyStore = to
	return nil
}

// NoFormerPhrase is the failure for a DID whose phrase is not among the replaced ones.
func NoFormerPhrase(did identity.DID) error {
	return fault.New(fault.Failed, "no replaced phrase is kept for %s", did).WithCode(fault.NotFound).
		WithCure("see those that are", "identity show")
}

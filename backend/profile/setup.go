package profile

import (
	"slices"
	"time"

	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/keystore"
)

// EnsureInstall returns the identity, making one if the profile has none.
// Of several processes that start at once, one makes it and all get that one.
func (p *Profile) EnsureInstall() (install *Install, created bool, err error) {
	if install, err := p.InstallIfAny(); install != nil || err != nil {
		return install, false, err
	}
	err = p.changeIdentity(func(settings *Settings, items *itemWriter) error {
		if created = settings.Identity == nil; !created {
			return nil
		}
		choice, err := p.Host.Choose("")
		if err != nil {
			return err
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
	if i.PhraseItem, err = items.put(i.KeyStore, "phrase", phrase.Text()); err != nil {
		return err
	}
	if runtime != nil {
		if i.RuntimeItem, err = items.put(i.KeyStore, "runtime", runtime.item()); err != nil {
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
	// is lost: keys that can be made again are left there.
	KeyStore keystore.Kind
	// Runtime are keys for this install, in place of random ones.
	Runtime *Runtime
}

// Import makes a phrase the owner. It sets up a new profile, restores keys that
// went missing, or replaces another phrase, which is kept. Agent files follow
// when they are next opened.
func (p *Profile) Import(phrase identity.Phrase, options ImportOptions) error {
	did := phrase.Owner().DID()
	return p.changeIdentity(func(settings *Settings, items *itemWriter) error {
		if settings.Identity == nil {
			choice, err := p.Host.Choose(options.KeyStore)
			if err != nil {
				return err
			}
			settings.Identity = &Identity{KeyStore: choice}
		} else if options.KeyStore != "" {
			if err := settings.Identity.move(items, options.KeyStore, did); err != nil {
				return err
			}
		}
		record, runtime := settings.Identity, options.Runtime
		if runtime == nil {
			// This also proves that the store opens, before more is sealed into it.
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
		record.BackedUp = true // it was just read from the backup
		return record.become(items, phrase, runtime)
	})
}

// currentRuntime is nil if the keys are gone for certain.
func (i *Identity) currentRuntime(p *Profile) (*Runtime, error) {
	if i.RuntimeItem == "" {
		return nil, nil
	}
	runtime, err := bothKeys(p.readRuntime(i.KeyStore, i.RuntimeItem))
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
	if i.Former[at].Leaked {
		return fault.New(fault.Refused, "this phrase was replaced on %.10s because it may have leaked", i.Former[at].ReplacedAt).
			WithHint("Importing it would seal your agents to it again. Use the phrase that replaced it, or import this one into a separate profile.")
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
func (p *Profile) MoveKeys(to keystore.Kind) error {
	if _, err := p.Install(); err != nil {
		return err
	}
	return p.changeIdentity(func(settings *Settings, items *itemWriter) error {
		return settings.Identity.move(items, to, "")
	})
}

// move may leave behind what cannot be read only during an import, and then never a phrase other than the one imported.
func (i *Identity) move(items *itemWriter, to keystore.Kind, imported identity.DID) error {
	choice, err := items.profile.Host.Choose(to)
	if err != nil {
		return err
	}
	type place struct {
		role      string
		item      *string
		essential bool
		// owner is set for a phrase.
		owner identity.DID
	}
	places := []place{{"phrase", &i.PhraseItem, true, i.OwnerDID}, {"runtime", &i.RuntimeItem, true, ""}}
	for at := range i.Former {
		former := &i.Former[at]
		places = append(places, place{"phrase", &former.PhraseItem, false, former.DID}, place{"runtime", &former.RuntimeItem, false, ""})
	}
	for at := range i.Providers {
		places = append(places, place{"provider", &i.Providers[at].KeyItem, false, ""})
	}
	places = append(places, place{"publisher", &i.PublisherItem, false, ""})
	for _, place := range places {
		if *place.item == "" {
			continue
		}
		value, err := items.profile.store(i.KeyStore).Get(*place.item)
		switch {
		case err == nil:
			i.discard(*place.item)
			if *place.item, err = items.put(choice, place.role, value); err != nil {
				return err
			}
		case fault.Is(err, fault.KeyMissing) && (imported != "" || !place.essential), imported != "" && (place.owner == "" || place.owner == imported):
			*place.item = ""
		case imported != "":
			return fault.From(err).WithHint("It holds the phrase of %s, which agents may still need, so nothing was changed. "+
				"Unlock it; or, if it is lost for good, move settings.json away and import again.", place.owner)
		default:
			return err
		}
	}
	i.KeyStore = choice
	return nil
}

// NoFormerPhrase is the failure for a DID whose phrase is not among the replaced ones.
func NoFormerPhrase(did identity.DID) error {
	return fault.New(fault.Failed, "no replaced phrase is kept for %s", did).WithCode(fault.NotFound).
		WithCure("see those that are", "identity show")
}

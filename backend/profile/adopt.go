package profile

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
)

// Carried is what another profile of the same owner hands on.
type Carried struct {
	Settings     Settings
	ProviderKeys map[string]secret.Text
	// Publisher may be nil.
	Publisher *identity.SigningKey
}

// Adopted is what Adopt took.
type Adopted struct {
	Providers    []string `json:"providers"`
	PublisherKey bool     `json:"publisher_key"`
	// Daemons are those that are trusted again, by name or else by label.
	Daemons []string `json:"daemons"`
}

// Adopt adds what this profile lacks, in one change. It replaces nothing, brings back nothing that was removed here, and opens no port.
func (i *Install) Adopt(from Carried) (adopted Adopted, _ error) {
	err := i.Profile.changeIdentity(func(settings *Settings, items *itemWriter) error {
		adopted = Adopted{Providers: []string{}, Daemons: settings.adoptDaemons(from.Settings)}
		settings.Listener = cmp.Or(settings.Listener, from.Settings.Listener)
		settings.RelayTo = cmp.Or(settings.RelayTo, from.Settings.RelayTo)
		settings.StudioOffered = settings.StudioOffered || from.Settings.StudioOffered
		record, other := settings.Identity, cmp.Or(from.Settings.Identity, &Identity{})
		if err := record.proveStore(i.Profile); err != nil {
			return err
		}
		record.adoptFormer(other)
		for _, provider := range other.Providers {
			taken, err := record.adoptProvider(items, provider, from.ProviderKeys[provider.ID])
			if err != nil {
				return err
			}
			if taken {
				adopted.Providers = append(adopted.Providers, provider.ID)
			}
		}
		record.adoptFormerProviders(other.FormerProviders)
		key := from.Publisher
		if key == nil ||
			(record.PublisherDID != "" && (record.PublisherDID != key.DID() || !record.hasLost(i.Profile, record.PublisherItem))) {
			return nil
		}
		item, err := items.put(record.KeyStore, publisherRole, secret.Hide(base64.StdEncoding.EncodeToString(key.RevealPKCS8())))
		record.PublisherDID, record.PublisherItem, adopted.PublisherKey = key.DID(), item, true
		return err
	})
	return adopted, err
}

// hasLost is true only if the item is gone for certain.
func (i *Identity) hasLost(p *Profile, item string) bool {
	if item == "" {
		return false
	}
	_, err := i.read(p, item)
	return fault.Is(err, fault.KeyMissing)
}

// adoptFormer takes which phrases were replaced, so that one that leaked is still refused. Their keys stay behind.
func (i *Identity) adoptFormer(other *Identity) {
	for _, former := range other.Former {
		if former.DID != i.OwnerDID && !slices.ContainsFunc(i.Former, func(own FormerOwner) bool { return own.DID == former.DID }) {
			former.PhraseItem, former.RuntimeItem = "", ""
			i.Former = append(i.Former, former)
		}
	}
}

func (i *Identity) adoptProvider(items *itemWriter, provider Provider, key secret.Text) (taken bool, err error) {
	at := i.providerAt(provider.ID)
	switch {
	case at < 0 && slices.ContainsFunc(i.FormerProviders, func(former Provider) bool { return former.ID == provider.ID }):
		return false, nil
	case at < 0:
		provider.KeyItem = ""
		at, i.Providers = len(i.Providers), append(i.Providers, provider)
	case !key.Given() || i.Providers[at].place() != provider.place() || !i.hasLost(items.profile, i.Providers[at].KeyItem):
		return false, nil
	}
	if key.Reveal() != "" {
		i.Providers[at].KeyItem, err = items.put(i.KeyStore, providerRole, key)
	}
	return true, err
}

func (i *Identity) adoptFormerProviders(formers []Provider) {
	for _, former := range formers {
		inUse := slices.ContainsFunc(i.Providers, func(provider Provider) bool { return provider.place() == former })
		if !inUse && !slices.Contains(i.FormerProviders, former) {
			i.FormerProviders = append(i.FormerProviders, former)
		}
	}
}

// adoptDaemons keeps the time of each trust, so that a later revocation wins: in any agent's receipt, or in another backup.
func (s *Settings) adoptDaemons(other Settings) (names []string) {
	names = []string{}
	own, _ := s.DaemonKeys() // a bad list is reported on writing
	trusted, _ := other.DaemonKeys()
	for _, label := range slices.Sorted(maps.Keys(other.Daemons)) {
		here, decided := s.Daemons[label]
		there := other.Daemons[label]
		if key, listed := own[label]; there.Revoked && there.Since > here.Since {
			s.TrustedDaemons = slices.DeleteFunc(s.TrustedDaemons, sameKey(key))
		} else if decided || listed {
			continue
		}
		s.putDaemon(label, there)
		if key, isTrusted := trusted[label]; isTrusted && !there.Revoked {
			s.TrustedDaemons, names = append(s.TrustedDaemons, key.String()), append(names, cmp.Or(there.Name, label))
		}
	}
	return names
}

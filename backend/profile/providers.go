package profile

import (
	"cmp"
	"net/url"
	"slices"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/network/netguard"
	"keyward/backend/secret"
)

// Provider is a model provider that all of this install's agents may use. Its key is an item in the key store.
type Provider struct {
	ID           string `json:"id"`
	Type         string `json:"type"`
	Name         string `json:"name,omitempty"`
	BaseURL      string `json:"baseUrl,omitempty"`
	DefaultModel string `json:"defaultModel,omitempty"`
	KeyItem      string `json:"keyItem,omitempty"`
}

func (i *Identity) providerAt(id string) int {
	return slices.IndexFunc(i.Providers, func(provider Provider) bool { return provider.ID == id })
}

func (p Provider) place() Provider { return Provider{ID: p.ID, Type: p.Type, BaseURL: p.BaseURL} }

func (p Provider) origin() string {
	if address, err := url.Parse(cmp.Or(p.BaseURL, config.UsualAddress(p.Type))); err == nil {
		return netguard.Origin(address)
	}
	return p.BaseURL
}

// leave notes that a provider's place has given way to another, or to none.
func (i *Identity) leave(old, next Provider) {
	const remembered = 200
	old, next = old.place(), next.place()
	i.FormerProviders = slices.DeleteFunc(i.FormerProviders, func(former Provider) bool { return former == old || former == next })
	if old.ID != "" && old != next {
		i.FormerProviders = append(i.FormerProviders, old)
	}
	i.FormerProviders = i.FormerProviders[max(len(i.FormerProviders)-remembered, 0):]
}

// MovedProvider gives the present place of a provider that has left this one.
func (i *Identity) MovedProvider(from Provider) (Provider, bool) {
	if at := i.providerAt(from.ID); at >= 0 && slices.Contains(i.FormerProviders, from.place()) {
		return i.Providers[at].place(), true
	}
	return Provider{}, false
}

// PutProvider adds or replaces a provider. Without a new key it keeps the old one, if that goes to the same host.
func (i *Install) PutProvider(provider Provider, key secret.Text) error {
	replacesExposed := i.replacesExposedKey(provider.ID, key)
	if err := i.putProvider(provider, key); err != nil || !replacesExposed {
		return err
	}
	return i.Profile.strikeProviderKey(provider.ID)
}

func (i *Install) putProvider(provider Provider, key secret.Text) error {
	return i.Profile.changeIdentity(func(settings *Settings, items *itemWriter) (err error) {
		record := settings.Identity
		at := record.providerAt(provider.ID)
		if at < 0 {
			at, record.Providers = len(record.Providers), append(record.Providers, Provider{})
		}
		old := record.Providers[at]
		record.leave(old, provider)
		if provider.KeyItem = old.KeyItem; key.Given() || old.Type != provider.Type || old.origin() != provider.origin() {
			record.discard(old.KeyItem)
			provider.KeyItem = ""
		}
		if key.Reveal() != "" {
			if err := record.proveStore(i.Profile); err != nil {
				return err
			}
			provider.KeyItem, err = items.put(record.KeyStore, providerRole, key)
		}
		record.Providers[at] = provider
		return err
	})
}

// RemoveProvider deletes a provider and its key.
func (i *Install) RemoveProvider(id string) error {
	return i.Profile.changeIdentity(func(settings *Settings, _ *itemWriter) error {
		record := settings.Identity
		at := record.providerAt(id)
		if at < 0 {
			return fault.New(fault.Failed, "there is no provider %.100q", id).WithCode(fault.NotFound).
				WithCure("see the providers", "provider list")
		}
		record.discard(record.Providers[at].KeyItem)
		record.leave(record.Providers[at], Provider{})
		record.Providers = slices.Delete(record.Providers, at, at+1)
		return nil
	})
}

// ProviderKey is empty for a provider that has none.
func (i *Install) ProviderKey(id string) (secret.Text, error) {
	at := i.providerAt(id)
	if at < 0 || i.Providers[at].KeyItem == "" {
		return secret.Text{}, nil
	}
	key, err := i.read(i.Profile, i.Providers[at].KeyItem)
	if fault.Is(err, fault.KeyMissing) {
		err = fault.New(fault.Locked, "the key of the provider %.100q is missing from the key store", id).
			WithCure("enter it again", "provider add")
	} else if fault.Is(err, fault.KeyLeftBehind) {
		err = fault.From(err).WithCure("enter it again", "provider add")
	}
	return key, err
}

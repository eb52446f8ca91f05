package runner

import (
	"cmp"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/runner/provider"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// Provider is one that all of this install's agents may use. It never holds the key.
type Provider struct {
	// ID is what an agent's model.provider names. Empty stands for the type.
	ID string `json:"id"`
	// Type is anthropic, openai, openrouter or openai-compatible.
	Type         string `json:"type"`
	BaseURL      string `json:"base_url"`
	DefaultModel string `json:"default_model"`
	HasKey       bool   `json:"has_key"`
}

// Providers lists them. install may be nil.
func Providers(install *profile.Install) []Provider {
	providers := []Provider{}
	if install != nil {
		for _, stored := range install.Providers {
			providers = append(providers, Provider{stored.ID, stored.Type, stored.BaseURL, stored.DefaultModel, stored.KeyItem != ""})
		}
	}
	return providers
}

func (p Provider) entry() provider.Entry {
	id := cmp.Or(strings.TrimSpace(p.ID), p.Type)
	return provider.Entry{ID: id, Name: id, Type: p.Type, BaseURL: strings.TrimSpace(p.BaseURL), DefaultModel: strings.TrimSpace(p.DefaultModel)}
}

// Check says what is wrong with a provider as it was typed.
func (p Provider) Check() error { return p.entry().Check() }

// PutProvider adds or replaces one. If no key is given, the old one stays as long as the address does.
func PutProvider(install *profile.Install, typed Provider, key secret.Text) error {
	entry := typed.entry()
	if err := entry.Check(); err != nil {
		return err
	}
	if key.Given() {
		var err error
		if key, err = secrets.CleanProviderKey(key); err != nil {
			return err
		}
	}
	return install.PutProvider(profile.Provider{ID: entry.ID, Type: entry.Type, BaseURL: entry.BaseURL, DefaultModel: entry.DefaultModel}, key)
}

func (r *Runner) resolve(state *custody.State) (*provider.Resolved, error) {
	var entries []provider.Entry
	for _, stored := range Providers(state.Install) {
		entries = append(entries, stored.entry())
	}
	resolved, err := provider.Resolve(state.Settings(), providerKeys{state}, entries)
	switch {
	case err != nil:
		return nil, err
	case resolved.KeyLocked && !state.CredentialsOpen() && !state.Locked():
		return nil, state.ClosedError()
	case resolved.KeyLocked:
		return nil, fault.New(fault.Locked, "the agent's key for its provider does not open").WithHint("Set that secret again.")
	}
	resolved.Transport, resolved.StallTimeout = r.ModelTransport, r.StallTimeout
	return resolved, nil
}

// providerKeys finds an agent's keys, and leaves them behind the door until a request goes out.
type providerKeys struct{ state *custody.State }

func (k providerKeys) Own(id string) (provider.Key, provider.KeyState) {
	switch held, err := secrets.Hold(k.state, secrets.ProviderKeyName(id)); {
	case err != nil && !fault.Is(err, fault.NotFound):
		return nil, provider.KeyLocked
	case held.Empty():
		return nil, provider.KeyAbsent
	default:
		return held, provider.KeyOpen
	}
}

func (k providerKeys) Lent(id string) (provider.Key, error) {
	held, err := secrets.HoldLent(k.state, id)
	if held.Empty() {
		return nil, err
	}
	return held, err
}

func (k providerKeys) Alike(id string) bool {
	own, _ := secrets.Hold(k.state, secrets.ProviderKeyName(id))
	lent, _ := secrets.HoldLent(k.state, id) // this only labels a key, so a key store that does not answer stops nothing
	return own.Equal(lent)
}

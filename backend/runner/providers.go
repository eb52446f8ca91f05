package runner

import (
	"cmp"
	"slices"
	"strings"

	"keyward/backend/config"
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
	return provider.Entry{ID: id, Name: id, Type: p.Type, BaseURL: p.BaseURL, DefaultModel: strings.TrimSpace(p.DefaultModel)}
}

// cleaned has only the base of the address that was pasted.
func (p Provider) cleaned() Provider {
	p.BaseURL = provider.CleanAddress(p.Type, p.BaseURL)
	return p
}

// FindProvider gives one of this install's. install may be nil.
func FindProvider(install *profile.Install, id string) (Provider, error) {
	for _, listed := range Providers(install) {
		if listed.ID == id {
			return listed, nil
		}
	}
	return Provider{}, fault.New(fault.Failed, "there is no provider %.100q", id).WithCode(fault.NotFound).
		WithCure("see the providers", "provider list")
}

// Typed fills in a type that was left out. An address alone keeps the type that the id has, or is.
func (p Provider) Typed(install *profile.Install) Provider {
	stored, _ := FindProvider(install, p.ID)
	switch {
	case p.Type != "":
	case p.BaseURL != "" && stored.Type != "":
		p.Type = stored.Type
	case p.BaseURL != "" && !provider.IsType(p.ID):
		p.Type = provider.OpenAICompatible
	default:
		p.Type = p.ID
	}
	return p
}

// Check says what is wrong with a provider as it was typed.
func (p Provider) Check() error { return p.cleaned().entry().Check() }

// PutProvider adds or replaces one. If no key is given, the old one stays as long as the host does.
func PutProvider(install *profile.Install, typed Provider, key secret.Text) error {
	entry := typed.cleaned().entry()
	if err := entry.Check(); err != nil {
		return err
	}
	if key.Given() {
		var err error
		if key, err = secrets.CleanProviderKey(key); err != nil {
			return err
		}
	}
	stored := profile.Provider{ID: entry.ID, Type: entry.Type, BaseURL: entry.BaseURL, DefaultModel: entry.DefaultModel}
	return install.PutProvider(stored, key)
}

// LosesKey reports whether an edit takes a stored key to another host, where it must not follow.
func (p Provider) LosesKey(edited Provider) bool {
	before, after := p.entry(), edited.cleaned().entry()
	return p.HasKey && (p.Type != edited.Type || !before.SameHost(after))
}

// EditProvider is PutProvider for one that exists, and never erases a key unasked.
func EditProvider(install *profile.Install, edited Provider, key secret.Text) error {
	stored, err := FindProvider(install, edited.ID)
	if err = cmp.Or(err, edited.Check()); err != nil {
		return err
	}
	if stored.LosesKey(edited) && !key.Given() {
		return errKeyStaysBehind()
	}
	return PutProvider(install, edited, key)
}

func errKeyStaysBehind() error {
	return fault.New(fault.Usage, "the saved key is not sent to another host").WithHint("Enter the key for the new address.")
}

// isLeftOver reports whether the file's entry for an id is a copy of one that this install has since deleted or moved.
// An agent with a key of its own does not rely on the install's provider.
func isLeftOver(state *custody.State, id string) bool {
	own, found := state.Settings().Provider(id)
	if _, hasKey := state.Row(secrets.ProviderKeyName(id)); !found || hasKey || state.Install == nil {
		return false
	}
	entry := provider.Entry{ID: id, Type: own.Type, BaseURL: own.BaseURL}
	return slices.ContainsFunc(state.Install.FormerProviders, func(former profile.Provider) bool { return isAt(former, entry) })
}

func isAt(stored profile.Provider, entry provider.Entry) bool {
	return stored.ID == entry.ID && entry.SameEndpoint(provider.Entry{Type: stored.Type, BaseURL: stored.BaseURL})
}

// followed are the agent's settings with a model, whose provider is where this install has it now.
func followed(state *custody.State, model config.Model) (*config.Settings, error) {
	settings := *state.Settings()
	settings.Model = model
	id := settings.Model.Provider.Text
	if !isLeftOver(state, id) {
		return &settings, nil
	}
	now, err := FindProvider(state.Install, id)
	if err != nil {
		return nil, fault.New(fault.Usage, "the provider %.100q was deleted from this computer", id).WithCode(fault.NotFound).
			WithHint("Nothing is sent to it.").WithCure("choose another for this agent", "provider use")
	}
	settings.Providers = slices.Clone(settings.Providers)
	for i := range settings.Providers {
		if own := &settings.Providers[i]; own.ID == id {
			own.Type, own.BaseURL = now.Type, now.BaseURL
		}
	}
	return &settings, nil
}

func (r *Runner) resolve(state *custody.State) (*provider.Resolved, error) {
	return r.resolveModel(state, state.Settings().Model)
}

func (r *Runner) resolveModel(state *custody.State, model config.Model) (*provider.Resolved, error) {
	var entries []provider.Entry
	for _, stored := range Providers(state.Install) {
		entries = append(entries, stored.entry())
	}
	settings, err := followed(state, model)
	if err != nil {
		return nil, err
	}
	resolved, err := provider.Resolve(settings, providerKeys{state}, entries)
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

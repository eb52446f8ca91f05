package runner

import (
	"context"
	"fmt"
	"slices"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/runner/provider"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// ModelList is what a provider has to choose from.
type ModelList struct {
	Models   []string `json:"models"`
	Warnings []string `json:"warnings"`
}

func (l *ModelList) warn(sentence string) { l.Warnings = append(l.Warnings, sentence) }

// ownersKey is a key that its owner tries out.
type ownersKey func(origin string) (secret.Text, error)

func (k ownersKey) ForProvider(origin string) (secret.Text, error) { return k(origin) }

// TestProvider asks a provider for its models, which proves its address and key. It need not be stored yet.
// Where no key is given, the stored one is used, if it is for the same host.
func TestProvider(ctx context.Context, install *profile.Install, typed Provider, key secret.Text) (ModelList, error) {
	if err := typed.Check(); err != nil {
		return ModelList{}, err
	}
	stored, _ := FindProvider(install, typed.entry().ID)
	if !key.Given() && stored.LosesKey(typed) {
		return ModelList{}, errKeyStaysBehind()
	}
	list := &ModelList{}
	return list.fill(ctx, typed.cleaned().entry(), func(origin string) (secret.Text, error) {
		if key.Given() || !stored.HasKey {
			return secrets.CleanProviderKey(key)
		}
		return secrets.TryInstallsKey(install, stored.ID, origin, list.warn)
	})
}

// ModelsFor lists the models that an agent would get by choosing a provider, with the key that it would then use.
func ModelsFor(ctx context.Context, source agent.Source, id string) (ModelList, error) {
	state, err := source.Read()
	if err != nil {
		return ModelList{}, err
	}
	chosen, err := providerNamed(state, id)
	if err != nil {
		return ModelList{}, err
	}
	own, err := secrets.Hold(state, secrets.ProviderKeyName(id))
	switch {
	case err != nil && !fault.Is(err, fault.NotFound):
		return ModelList{}, err
	case own.Empty() && inSettings(state, id) != nil && !keepsEntry(state, id):
		return TestProvider(ctx, state.Install, chosen, secret.Text{})
	}
	list := &ModelList{}
	return list.fill(ctx, chosen.entry(), func(origin string) (secret.Text, error) {
		if own.Empty() {
			return secret.Text{}, nil
		}
		return own.Try(origin, list.warn)
	})
}

func (l *ModelList) fill(ctx context.Context, entry provider.Entry, key ownersKey) (ModelList, error) {
	l.Warnings = []string{}
	direct, err := provider.Direct(entry, key)
	if err == nil {
		l.Models, err = direct.Models(ctx)
	}
	if err != nil {
		return ModelList{}, err
	}
	// Ollama lists a tag that may be left out.
	if usual := entry.DefaultModel; usual != "" && !slices.Contains(l.Models, usual) && !slices.Contains(l.Models, usual+":latest") {
		l.warn(fmt.Sprintf("The default model, %.200q, is not in its list.", usual))
	}
	return *l, nil
}

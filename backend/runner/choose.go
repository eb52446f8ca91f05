package runner

import (
	"cmp"
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/runner/provider"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// ChooseModel picks an agent's provider, and writes that provider's type and address
// into the file. Only then is the agent's own key used, and only then does the agent
// run on a server or for its next owner. A choice that has a type or an address defines the provider outright.
func ChooseModel(a *agent.Agent, choice Provider, model string) error {
	state, err := a.Source().Read()
	if err != nil {
		return err
	}
	id, model := strings.TrimSpace(choice.ID), strings.TrimSpace(model)
	entry, redefined, err := entryFor(state, choice)
	if err != nil {
		return err
	}
	if !redefined {
		return a.SetModel(id, model, nil)
	}
	if cmp.Or(model, entry.DefaultModel) == "" {
		missing := fault.New(fault.Usage, "the provider %.100q has no default model", id).
			WithHint("Name the model, exactly as the provider writes it.")
		if inSettings(state, id) != nil {
			return missing.WithCure("see its models", "provider test", text.Pasteable(id, "ID"))
		}
		return missing
	}
	if err := a.SetModel(id, model, entry.Entry()); err != nil {
		return err
	}
	return takeBack(state.Install, provider.Entry{ID: id, Type: entry.Type, BaseURL: entry.BaseURL})
}

// entryFor is what the file's entry for a provider is once that is chosen. Unless it is redefined, the file has it already.
func entryFor(state *custody.State, choice Provider) (entry config.Provider, redefined bool, err error) {
	choice.ID = strings.TrimSpace(choice.ID)
	switch entry, _ = state.Settings().Provider(choice.ID); {
	case choice.Type != "", choice.BaseURL != "":
		if choice.Type == "" && provider.IsType(entry.Type) {
			choice.Type = entry.Type
		}
		choice = choice.Typed(state.Install)
	case keepsEntry(state, choice.ID):
		return entry, false, nil
	default:
		if choice, err = providerNamed(state, choice.ID); err != nil {
			return entry, false, err
		}
	}
	defined := choice.cleaned().entry()
	entry.Type, entry.BaseURL, entry.DefaultModel = defined.Type, defined.BaseURL, cmp.Or(defined.DefaultModel, entry.DefaultModel)
	return entry, true, choice.Check()
}

// providerNamed is what choosing an id would choose.
func providerNamed(state *custody.State, id string) (Provider, error) {
	switch listed := inSettings(state, id); {
	case keepsEntry(state, id):
		own, _ := state.Settings().Provider(id)
		return Provider{ID: id, Type: own.Type, BaseURL: own.BaseURL}, nil
	case listed != nil:
		return *listed, nil
	case slices.Contains(namedTypes(), id):
		return Provider{ID: id, Type: id}, nil
	}
	return Provider{}, fault.New(fault.Failed, "there is no provider %.100q, on this computer or in the agent", id).
		WithCode(fault.NotFound).
		WithCure("see the providers", "provider list").WithCure("define one in the agent", "--base-url")
}

// takeBack forgets that a provider was deleted or moved, since its owner has chosen that address again.
func takeBack(install *profile.Install, chosen provider.Entry) error {
	same := func(former profile.Provider) bool { return isAt(former, chosen) }
	if install == nil || !slices.ContainsFunc(install.FormerProviders, same) {
		return nil
	}
	return install.Profile.UpdateSettings(func(settings *profile.Settings) error {
		if record := settings.Identity; record != nil {
			record.FormerProviders = slices.DeleteFunc(record.FormerProviders, same)
		}
		return nil
	})
}

// namedTypes are the providers whose address goes without saying.
func namedTypes() []string { return []string{provider.Anthropic, provider.OpenAI, provider.OpenRouter} }

func inSettings(state *custody.State, id string) *Provider {
	if listed, err := FindProvider(state.Install, id); err == nil {
		return &listed
	}
	return nil
}

func inFile(state *custody.State, id string) bool {
	_, found := state.Settings().Provider(id)
	return found
}

// keepsEntry is false where choosing brings the file's entry up to date from the settings. That never redirects a key of the agent's own.
func keepsEntry(state *custody.State, id string) bool {
	_, hasKey := state.Row(secrets.ProviderKeyName(id))
	return inFile(state, id) && !isLeftOver(state, id) && (hasKey || inSettings(state, id) == nil)
}

// ownProviders are those that can be chosen with nothing from the settings.
func ownProviders(state *custody.State) []string {
	own := []string{}
	for _, entry := range state.Settings().Providers {
		if keepsEntry(state, entry.ID) {
			own = append(own, entry.ID)
		}
	}
	for _, id := range namedTypes() {
		if _, hasKey := state.Row(secrets.ProviderKeyName(id)); hasKey && !inFile(state, id) && inSettings(state, id) == nil {
			own = append(own, id)
		}
	}
	return own
}

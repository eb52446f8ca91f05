package runner

import (
	"cmp"
	"slices"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/runner/provider"
	"keyward/backend/secrets"
)

// ChooseModel picks an agent's provider, and writes that provider's type and address
// into the file. Only then is the agent's own key used, and only then does the agent
// run on a server or for its next owner. A choice that has a type defines the provider outright.
func ChooseModel(a *agent.Agent, choice Provider, model string) error {
	state, err := a.Source().Read()
	if err != nil {
		return err
	}
	id, model := strings.TrimSpace(choice.ID), strings.TrimSpace(model)
	switch listed := inSettings(state, id); {
	case choice.Type != "":
	case keepsEntry(state, id):
		return a.SetModel(id, model, nil)
	case listed != nil:
		choice = *listed
	case slices.Contains(namedTypes(), id):
		choice.Type = id
	default:
		return fault.New(fault.Failed, "there is no provider %.100q, on this computer or in the agent", id).WithCode(fault.NotFound).
			WithCure("see the providers", "provider list").WithCure("define one in the agent", "--base-url")
	}
	if err := choice.Check(); err != nil {
		return err
	}
	entry, _ := state.Settings().Provider(id)
	defined := choice.entry()
	entry.Type, entry.BaseURL, entry.DefaultModel = defined.Type, defined.BaseURL, cmp.Or(defined.DefaultModel, entry.DefaultModel)
	if cmp.Or(model, entry.DefaultModel) == "" {
		return fault.New(fault.Usage, "the provider %.100q has no default model", id).WithHint("Name the model, exactly as the provider writes it.")
	}
	return a.SetModel(id, model, entry.Entry())
}

// namedTypes are the providers whose address goes without saying.
func namedTypes() []string { return []string{provider.Anthropic, provider.OpenAI, provider.OpenRouter} }

func inSettings(state *custody.State, id string) *Provider {
	for _, listed := range Providers(state.Install) {
		if listed.ID == id {
			return &listed
		}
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
	return inFile(state, id) && (hasKey || inSettings(state, id) == nil)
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

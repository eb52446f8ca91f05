package config

import (
	"cmp"
	"slices"

	"keyward/backend/jsonv"
)

// Model is what the agent thinks with.
type Model struct {
	// Provider is an id, and is empty if none is chosen.
	Provider Value
	// ID is empty for the provider's default.
	ID        string
	MaxTokens int
	// Temperature and TopP are nil where they are left to the provider.
	Temperature, TopP *float64
	Vision            bool
	// Params replace the provider's, even if there are none, when HasParams is set.
	Params    []Param
	HasParams bool
}

const usualMaxTokens = 4096

// UsualMaxTokens reports whether the limit is the one that every new agent file is born with, and so nobody's choice.
func (m Model) UsualMaxTokens() bool { return m.MaxTokens == usualMaxTokens }

// Param is a member of a request's body. Value is read as JSON if it can be; empty removes the member.
type Param struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func modelOf(tree *jsonv.Value) Model {
	model := tree.Get("model")
	return Model{
		Provider: Value{given(model.Get("provider")), Covered{model.Get("provider")}}, ID: model.Get("model_id").Str(),
		MaxTokens: cmp.Or(whole(model.Get("max_tokens"), 1<<30), usualMaxTokens), Vision: model.Get("vision").Truthy(),
		Temperature: optional(model.Get("temperature")), TopP: optional(model.Get("top_p")),
		Params: paramsOf(model.Get("params")), HasParams: model.Get("params").Kind() == jsonv.Array,
	}
}

func optional(value *jsonv.Value) *float64 {
	if value.Kind() != jsonv.Number {
		return nil
	}
	return new(value.Float())
}

func paramsOf(list *jsonv.Value) (params []Param) {
	for _, item := range list.Items() {
		if key, value := item.Get("key").Str(), item.Get("value"); key != "" && value != nil {
			params = append(params, Param{key, plain(value)})
		}
	}
	return params
}

// Provider is an entry of the file's own providers. It holds no key.
type Provider struct {
	ID, Type, Name, BaseURL, DefaultModel string
	Params                                []Param
	RequestDelayMs                        int
	Covered                               Covered
	entry                                 *jsonv.Value
}

// UsualAddress is where a type of provider is found if it is given no address. It is empty for a type that needs one.
func UsualAddress(kind string) string {
	return map[string]string{
		"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1", "openrouter": "https://openrouter.ai/api/v1",
	}[kind]
}

func providerOf(entry *jsonv.Value) Provider {
	const longestDelayMs = 600_000
	return Provider{
		ID: Shown(entry.Get("id")), Type: entry.Get("type").Str(), Name: entry.Get("name").Str(), BaseURL: given(entry.Get("baseUrl")),
		DefaultModel: entry.Get("defaultModel").Str(), Params: paramsOf(entry.Get("params")),
		RequestDelayMs: whole(entry.Get("requestDelayMs"), longestDelayMs), Covered: coverageAt("providers.*").of(entry), entry: entry,
	}
}

// Provider finds the file's entry for an id.
func (s *Settings) Provider(id string) (Provider, bool) {
	if at := slices.IndexFunc(s.Providers, func(provider Provider) bool { return provider.ID == id }); at >= 0 {
		return s.Providers[at], true
	}
	return Provider{ID: id}, false
}

// Entry is the provider's type, address and default model, written over all else that the file has for it.
func (p Provider) Entry() *jsonv.Value {
	entry := cmp.Or(p.entry.Clone(), jsonv.NewObject().SetString("id", p.ID).SetString("name", p.ID))
	entry.SetString("type", p.Type).SetString("baseUrl", p.BaseURL)
	if p.DefaultModel != "" {
		entry.SetString("defaultModel", p.DefaultModel)
	}
	return entry
}

// PutProvider stores an entry in place of any with its id.
func PutProvider(tree, entry *jsonv.Value) {
	same := func(old *jsonv.Value) bool { return Shown(old.Get("id")) == Shown(entry.Get("id")) }
	others := slices.DeleteFunc(slices.Clone(tree.Get("providers").Items()), same)
	tree.Set("providers", jsonv.NewArray(append(others, entry.Clone())...))
}

// SetModel chooses a provider by its id. An entry, if one is given, takes the place of any with that id.
func SetModel(tree *jsonv.Value, provider, model string, entry *jsonv.Value) {
	if entry != nil {
		PutProvider(tree, entry)
	}
	tree.SetPath([]string{"model", "provider"}, jsonv.NewString(provider))
	tree.SetPath([]string{"model", "model_id"}, jsonv.NewString(model))
}

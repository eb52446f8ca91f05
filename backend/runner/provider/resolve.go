package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
)

// KeyState is the state of an agent's row provider:<id>:apiKey.
type KeyState int

// A key that cannot be read is KeyLocked, never KeyAbsent.
const (
	KeyAbsent KeyState = iota
	KeyLocked
	KeyOpen
)

// Key is a key that is there, and is handed over only when a request is about to go out.
type Key interface {
	ForProvider(origin string) (secret.Text, error)
}

// Keys are those that an agent could use for a provider.
type Keys interface {
	// Own is the agent's, and is nil unless it is open. An empty one is absent.
	Own(id string) (Key, KeyState)
	// Lent is this computer's, and is nil if there is none.
	Lent(id string) (Key, error)
	// Alike reports whether both have one value.
	Alike(id string) bool
}

// Where a setting came from, in the words of adf_effective_runtime.
const (
	fromAgent    = "agent"
	fromApp      = "app"
	fromModel    = "agent_model"
	fromProvider = "provider"
	fromNowhere  = "none"
)

// Resolved is a provider ready to be called. It keeps no connection or state,
// so resolving again before each turn picks up a changed config or an opened key.
type Resolved struct {
	Model string
	// MaxTokens bounds the answer, thinking included. To fit a cap it may be lowered as far as LeastTokens.
	MaxTokens, LeastTokens int
	// Temperature and TopP are nil where the config leaves them to the provider.
	Temperature, TopP *float64
	Params            []Param
	// KeyLocked says that the agent has a key of its own that is not open.
	KeyLocked bool

	// Transport carries the requests. If nil, they go directly, or through the environment's proxy.
	Transport http.RoundTripper
	// StallTimeout is how long the model may be silent. Zero means five minutes.
	StallTimeout time.Duration
	// Notify, if set, gets the warnings that the owner should see.
	Notify func(sentence string)
	// Waiting, if set, is told of each pause before another try.
	Waiting func(sentence string, wait time.Duration)

	entry                           Entry
	address                         *url.URL
	key                             Key
	vision                          bool
	source, keySource, paramsSource string
}

// Resolve finds the provider that the config's model names, and its key.
func Resolve(settings *config.Settings, keys Keys, app []Entry) (*Resolved, error) {
	id := settings.Model.Provider.Text
	if id == "" {
		return nil, fault.New(fault.Usage, "this agent has no model provider").WithCode(fault.NotFound).
			WithCure("choose a provider and a model for it", "provider use")
	}
	var agents *Entry
	if own, found := settings.Provider(id); found {
		agents = entryOf(own)
	}
	apps := find(app, id)
	if agents == nil && apps == nil {
		return nil, fault.New(fault.Usage, "the provider %s is not set up", shown(id)).WithCode(fault.NotFound).
			WithCure("choose this or another provider for it, as its owner", "provider use")
	}

	r := &Resolved{entry: *cmp.Or(agents, apps), source: fromApp, keySource: fromNowhere}
	var err error
	if r.address, err = r.entry.address(); err != nil {
		return nil, err
	}
	if err = r.readModel(settings.Model); err != nil {
		return nil, err
	}
	if agents == nil {
		err = r.borrowKey(keys)
	} else {
		r.source = fromAgent
		err = r.chooseKey(keys, apps)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func find(entries []Entry, id string) *Entry {
	if at := slices.IndexFunc(entries, func(e Entry) bool { return e.ID == id }); at >= 0 {
		return &entries[at]
	}
	return nil
}

func (r *Resolved) readModel(model config.Model) error {
	if r.Model = cmp.Or(model.ID, r.entry.DefaultModel); r.Model == "" {
		return fault.New(fault.Usage, "no model is chosen for the provider %s", r.entry.label()).
			WithCure("choose a model for this agent", "provider use")
	}
	r.MaxTokens, r.Temperature, r.TopP, r.vision = model.MaxTokens, model.Temperature, model.TopP, model.Vision
	if r.LeastTokens = model.MaxTokens; model.UsualMaxTokens() {
		r.MaxTokens = roomToThink(r.entry.Type)
	}
	switch {
	case model.HasParams:
		r.Params, r.paramsSource = model.Params, fromModel
	case len(r.entry.Params) > 0:
		r.Params, r.paramsSource = r.entry.Params, fromProvider
	default:
		r.paramsSource = fromNowhere
	}
	return nil
}

// chooseKey finds the key for an entry in the agent's file. apps is the app's entry of the same id, if any.
func (r *Resolved) chooseKey(keys Keys, apps *Entry) error {
	switch key, state := keys.Own(r.entry.ID); {
	case state == KeyLocked:
		r.KeyLocked = true
	case state == KeyOpen:
		r.key, r.keySource = key, fromAgent
		if apps != nil && keys.Alike(r.entry.ID) {
			r.keySource = fromApp
		}
	case apps != nil && r.entry.SameEndpoint(*apps):
		return r.borrowKey(keys)
	}
	return nil
}

func (r *Resolved) borrowKey(keys Keys) (err error) {
	if r.key, err = keys.Lent(r.entry.ID); r.key != nil {
		r.keySource = fromApp
	}
	return err
}

// Key is the key in use, if any, so that it can be redacted from tool results.
func (r *Resolved) Key() Key { return r.key }

// Snapshot is the provider object of adf_effective_runtime.
func (r *Resolved) Snapshot() *jsonv.Value {
	v := jsonv.NewObject().SetString("id", r.entry.ID).SetString("source", r.source).SetString("type", r.entry.Type)
	if r.entry.Name != "" {
		v.SetString("name", r.entry.Name)
	}
	if r.entry.BaseURL != "" || r.entry.Type == OpenRouter {
		v.SetString("base_url", endpoint(r.address))
	}
	if r.entry.RequestDelayMs > 0 {
		v.Set("request_delay_ms", jsonv.NewInt(r.entry.RequestDelayMs))
	}
	return v.SetString("model", r.Model).SetString("params_source", r.paramsSource).SetString("api_key_source", r.keySource)
}

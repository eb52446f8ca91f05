package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/runner/provider"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const (
	agentsKey = "sk-agent-0f3a9c71d2e4"
	appsKey   = "sk-app-77b1e05ac9d8"
)

type key secret.Text

func (k key) ForProvider(string) (secret.Text, error) { return secret.Text(k), nil }

type keys struct {
	state     provider.KeyState
	own, lent string
	failure   error
}

func (k keys) Own(string) (provider.Key, provider.KeyState) { return key(secret.Hide(k.own)), k.state }

func (k keys) Alike(string) bool { return k.failure == nil && k.own == k.lent }

func (k keys) Lent(string) (provider.Key, error) {
	if k.failure != nil {
		return nil, k.failure
	}
	return key(secret.Hide(k.lent)), nil
}

func own(state provider.KeyState, key string) keys {
	return keys{state: state, own: key, lent: appsKey}
}

// config has the provider "p" if entry is given. Both arguments are JSON members.
func settings(model, entry string) *config.Settings {
	if entry != "" {
		entry = `{"id":"p",` + entry + `}`
	}
	return config.Read(Must(jsonv.Parse(`{"model":{"provider":"p","model_id":"m"` + model + `},"providers":[` + entry + `]}`)))
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestWhoseKeyIsUsed(t *testing.T) {
	compatible := func(address string) string { return `"type":"openai-compatible","baseUrl":"` + address + `"` }
	const address = "https://api.example.test/v1"
	same, absent := compatible(address), own(provider.KeyAbsent, "")
	for name, c := range map[string]struct {
		entry       string
		own         keys
		key, source string
	}{
		"no entry in the file": {"", own(provider.KeyOpen, agentsKey), appsKey, "app"},
		"its own":              {same, own(provider.KeyOpen, agentsKey), agentsKey, "agent"},
		"its own is the app's": {same, own(provider.KeyOpen, appsKey), appsKey, "app"},
		"locked":               {same, own(provider.KeyLocked, ""), "", "none"},
		"same endpoint":        {same, absent, appsKey, "app"},
		"spelled otherwise":    {compatible("HTTPS://u:p@API.example.test:443/v1//?a=b#c"), absent, appsKey, "app"},
		"other host":           {compatible("https://api.example.test.other.test/v1"), absent, "", "none"},
		"host as userinfo":     {compatible("https://api.example.test@other.test/v1"), absent, "", "none"},
		"look-alike host":      {compatible("https://apİ.example.test/v1"), absent, "", "none"},
		"other scheme":         {compatible("http://api.example.test/v1"), absent, "", "none"},
		"other port":           {compatible("https://api.example.test:80/v1"), absent, "", "none"},
		"other path":           {compatible(address + "/../x"), absent, "", "none"},
		"other type":           {`"type":"openrouter","baseUrl":"` + address + `"`, absent, "", "none"},
	} {
		t.Run(name, func(t *testing.T) {
			app := []provider.Entry{{ID: "p", Type: provider.OpenAICompatible, BaseURL: address}}
			r := Must(provider.Resolve(settings("", c.entry), c.own, app))
			chosen, _ := r.Key().(key)
			equal(t, secret.Text(chosen).Reveal(), c.key)
			equal(t, r.Snapshot().Get("api_key_source").Str(), c.source)
			equal(t, r.KeyLocked, name == "locked")
			equal(t, strings.Contains(fmt.Sprintf("%+v %#v", r, r), "sk-"), false)
		})
	}
}

func TestAKeyStoreThatFailsIsNotAMissingKey(t *testing.T) {
	app := []provider.Entry{{ID: "p", Type: provider.OpenAI}}
	failing := own(provider.KeyOpen, agentsKey)
	failing.failure = fault.New(fault.Locked, "no answer").WithCode(fault.KeyStoreSlow)
	_, err := provider.Resolve(settings("", ""), failing, app)
	Fails(t, err, fault.Locked, "no answer")
	_, err = provider.Resolve(settings("", `"type":"openai"`), failing, app)
	OK(t, err)
}

func TestSnapshot(t *testing.T) {
	const entry = `"type":"openrouter","name":"R","baseUrl":"https://me:pw@r.test:8443/v1?key=k#f","defaultModel":"d",
		"requestDelayMs":5,"params":[{"key":"seed","value":"1"}]`
	r := Must(provider.Resolve(settings(`,"model_id":""`, entry), own(provider.KeyOpen, agentsKey), nil))
	equal(t, r.Snapshot().JSON(), `{"id":"p","source":"agent","type":"openrouter","name":"R","base_url":"https://r.test:8443/v1",`+
		`"request_delay_ms":5,"model":"d","params_source":"provider","api_key_source":"agent"}`)

	app := []provider.Entry{{ID: "p", Type: provider.Anthropic, Params: []provider.Param{{Key: "a", Value: "1"}}}}
	r = Must(provider.Resolve(settings(`,"params":[]`, ""), own(provider.KeyAbsent, ""), app))
	equal(t, len(r.Params), 0)
	equal(t, r.Snapshot().JSON(),
		`{"id":"p","source":"app","type":"anthropic","model":"m","params_source":"agent_model","api_key_source":"app"}`)
}

func TestWhatCannotBeResolved(t *testing.T) {
	for words, read := range map[string]*config.Settings{
		"has no model provider":                    config.Read(nil),
		"is not set up":                            settings("", ""),
		"(chatgpt-subscription) is not supported":  settings("", `"type":"chatgpt-subscription"`),
		`type "carrier-pigeon" is not supported`:   settings("", `"type":"carrier-pigeon"`),
		"needs an http or https address":           settings("", `"type":"openai-compatible"`),
		"no model is chosen for the provider Mine": settings(`,"model_id":""`, `"type":"openai","name":"Mine"`),
	} {
		_, err := provider.Resolve(read, own(provider.KeyAbsent, ""), nil)
		Fails(t, err, fault.Usage, words)
	}
}

func TestCheck(t *testing.T) {
	local := func(address string) provider.Entry {
		return provider.Entry{ID: "custom:1", Type: provider.OpenAICompatible, BaseURL: address}
	}
	OK(t, local("http://localhost:11434/v1").Check())
	OK(t, provider.Entry{ID: "r", Type: provider.OpenRouter}.Check())
	OK(t, provider.Entry{ID: "a", Type: provider.Anthropic, BaseURL: "https://a.test"}.Check())
	equal(t, fault.From(local("localhost:11434/v1/chat/completions").Check()).Hint, "Try http://localhost:11434/v1")
	for words, entry := range map[string]provider.Entry{
		"needs an id":   {Type: provider.OpenAI},
		"http or https": local("localhost:11434"),
		"or password":   local("https://me:pw@a.test"),
	} {
		Fails(t, entry.Check(), fault.Usage, words)
	}
}

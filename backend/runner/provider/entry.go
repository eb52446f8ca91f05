package provider

import (
	"cmp"
	"net/url"
	"strings"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/network/netguard"
	"keyward/internal/text"
)

// The types of provider that Keyward runs.
const (
	Anthropic        = "anthropic"
	OpenAI           = "openai"
	OpenRouter       = "openrouter"
	OpenAICompatible = "openai-compatible"
)

// Entry is a provider in the app's settings or in an agent's config. It holds no key.
type Entry struct {
	ID             string  `json:"id"`
	Type           string  `json:"type"`
	Name           string  `json:"name"`
	BaseURL        string  `json:"baseUrl"`
	DefaultModel   string  `json:"defaultModel,omitempty"`
	Params         []Param `json:"params,omitempty"`
	RequestDelayMs int     `json:"requestDelayMs,omitempty"`
}

// Param is a member of the request body.
type Param = config.Param

func entryOf(own config.Provider) *Entry {
	return &Entry{
		ID: own.ID, Type: own.Type, Name: own.Name, BaseURL: own.BaseURL, DefaultModel: own.DefaultModel, Params: own.Params, RequestDelayMs: own.RequestDelayMs,
	}
}

// Check says what is wrong with an entry that a person typed.
func (e Entry) Check() error {
	if e.ID == "" || strings.ContainsFunc(e.ID, func(r rune) bool { return r == ' ' || text.Unsafe(r) }) {
		return fault.New(fault.Usage, "a provider needs an id without spaces")
	}
	address, err := e.address()
	switch {
	case err != nil:
		return err
	case e.fixedEndpoint() && e.BaseURL != "":
		return fault.New(fault.Usage, "a provider of type %s has a fixed address", e.Type).
			WithHint("Leave the address empty, or choose the type %s.", OpenAICompatible)
	case address.User != nil:
		return fault.New(fault.Usage, "the provider's address holds a user name or password").
			WithHint("Addresses are stored unprotected. Enter the secret as the provider's key.")
	case strings.HasSuffix(strings.TrimRight(address.Path, "/"), "/chat/completions"):
		return fault.New(fault.Usage, "the provider's address is too long").WithHint("Leave out /chat/completions.")
	}
	return nil
}

func (e Entry) fixedEndpoint() bool { return e.Type == Anthropic || e.Type == OpenAI }

func (e Entry) label() string { return shown(cmp.Or(e.Name, e.ID)) }

func shown(s string) string { return text.Line(text.Shorten(s, 80)) }

// address is the base URL that requests really go to.
func (e Entry) address() (*url.URL, error) {
	base := strings.TrimSpace(e.BaseURL)
	switch e.Type {
	case Anthropic:
		base = "https://api.anthropic.com"
	case OpenAI:
		base = "https://api.openai.com/v1"
	case OpenRouter:
		base = cmp.Or(base, "https://openrouter.ai/api/v1")
	case OpenAICompatible:
	default:
		what := "the provider type %q is not supported"
		if strings.HasSuffix(e.Type, "-subscription") {
			what = "signing in with a subscription (%s) is not supported"
		}
		return nil, fault.New(fault.Usage, what, shown(e.Type)).
			WithHint("Use a provider of type %s, %s, %s or %s.", Anthropic, OpenAI, OpenRouter, OpenAICompatible)
	}
	address, err := url.Parse(base)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == "" {
		// The address is not repeated, since it may hold a password.
		return nil, fault.New(fault.Usage, "the provider %s needs an http or https address", e.label()).
			WithHint("Ollama's, for example, is http://localhost:11434/v1.")
	}
	return address, nil
}

// endpoint is an address in the form that is compared and recorded.
func endpoint(address *url.URL) string {
	return netguard.Origin(address) + strings.TrimRight(address.EscapedPath(), "/")
}

func (e Entry) sameEndpoint(other Entry) bool {
	mine, err := e.address()
	theirs, otherErr := other.address()
	return err == nil && otherErr == nil && e.Type == other.Type && endpoint(mine) == endpoint(theirs)
}

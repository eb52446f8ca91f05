package provider

import (
	"cmp"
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
		ID: own.ID, Type: own.Type, Name: own.Name, BaseURL: own.BaseURL, DefaultModel: own.DefaultModel,
		Params: own.Params, RequestDelayMs: own.RequestDelayMs,
	}
}

// IsType reports whether a word names a type of provider.
func IsType(word string) bool { return word == OpenAICompatible || config.UsualAddress(word) != "" }

// Check says what is wrong with an entry that a person typed.
func (e Entry) Check() error {
	if e.ID == "" || strings.ContainsFunc(e.ID, func(r rune) bool { return r == ' ' || text.Unsafe(r) }) {
		return fault.New(fault.Usage, "a provider needs an id without spaces")
	}
	address, err := e.address()
	if err == nil && address.User != nil {
		return fault.New(fault.Usage, "the provider's address holds a user name or password").
			WithHint("Addresses are stored unprotected. Enter the secret as the provider's key.")
	}
	return err
}

func (e Entry) label() string { return shown(cmp.Or(e.Name, e.ID)) }

func shown(s string) string { return text.Line(text.Shorten(s, 80)) }

// SameEndpoint reports whether two entries speak one format to one address, however that is spelled.
func (e Entry) SameEndpoint(other Entry) bool {
	mine, err := e.address()
	theirs, otherErr := other.address()
	return err == nil && otherErr == nil && e.Type == other.Type && endpoint(mine) == endpoint(theirs)
}

// SameHost reports whether a key that is meant for one entry would go to the same server with the other.
func (e Entry) SameHost(other Entry) bool {
	mine, err := e.address()
	theirs, otherErr := other.address()
	return err == nil && otherErr == nil && netguard.Origin(mine) == netguard.Origin(theirs)
}

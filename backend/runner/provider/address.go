package provider

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/network/netguard"
)

// azureDeployments is in the path of Azure's older addresses, which name one model.
const azureDeployments = "/openai/deployments/"

// CleanAddress finds the address in what a person pasted, which may be a whole curl command, and gives its base.
func CleanAddress(kind, pasted string) string {
	pasted = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, pasted)
	found := regexp.MustCompile("(?i)https?://[^\\s\\p{Z}\\p{Pi}\\p{Pf}'\"`<>\\\\]+").FindString(pasted)
	address, err := url.Parse(strings.TrimRight(found, ",;"))
	if found == "" || err != nil {
		return strings.TrimSpace(pasted)
	}
	return baseOf(kind, address).String()
}

// address is the base URL that requests really go to.
func (e Entry) address() (*url.URL, error) {
	if !IsType(e.Type) {
		what := "the provider type %q is not supported"
		if strings.HasSuffix(e.Type, "-subscription") {
			what = "signing in with a subscription (%s) is not supported"
		}
		return nil, fault.New(fault.Usage, what, shown(e.Type)).
			WithHint("Use a provider of type %s, %s, %s or %s.", Anthropic, OpenAI, OpenRouter, OpenAICompatible)
	}
	base := cmp.Or(strings.TrimSpace(e.BaseURL), config.UsualAddress(e.Type))
	address, err := url.Parse(base)
	if err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != "" {
		return baseOf(e.Type, address), nil
	}
	// The address is not repeated whole, since it may hold a password.
	failure := fault.New(fault.Usage, "the provider %s needs an http or https address", e.label())
	if bare, err := url.Parse("https://" + base); err == nil && bare.User == nil &&
		(bare.Port() != "" || strings.Contains(bare.Host, ".")) {
		if netguard.IsLoopbackName(bare.Hostname()) {
			bare.Scheme = "http"
		}
		return nil, failure.WithHint("Try %s", shown(endpoint(baseOf(e.Type, bare))))
	}
	return nil, failure.WithHint("Ollama's, for example, is http://localhost:11434/v1.")
}

// baseOf takes off the route that a copied address ends in, and supplies the path of a well-known host.
func baseOf(kind string, address *url.URL) *url.URL {
	base := strings.TrimRight(address.Path, "/")
	for _, route := range []string{
		"/chat/completions", "/completions", "/responses", "/messages",
		"/images/generations", "/images/edits", "/audio/speech", "/audio/transcriptions",
	} {
		base = strings.TrimSuffix(base, route)
	}
	switch {
	case strings.HasSuffix(base, "/v1/models"):
		base = path.Dir(base)
	case address.Path == "/api/chat", address.Path == "/api/generate": // Ollama's own format
		base = "/v1"
	}
	for strings.HasSuffix(base, "/v1/v1") {
		base = strings.TrimSuffix(base, "/v1")
	}
	bare, host := base == "" || base == "/v1", netguard.LowerHost(address.Hostname())
	switch {
	case kind == Anthropic:
		base = strings.TrimSuffix(base, "/v1")
	case kind == OpenAI && strings.Contains(base, azureDeployments):
		return azureV1(address)
	case isAzure(host) && (bare || base == "/openai"):
		return azureV1(address)
	case host == "generativelanguage.googleapis.com" && !strings.HasSuffix(base, "/openai"):
		// The query of Gemini's own format holds the key.
		return &url.URL{Scheme: address.Scheme, Host: address.Host, Path: "/v1beta/openai"}
	case host == "openrouter.ai" && bare:
		base = "/api/v1"
	case host == "api.openai.com" && bare:
		base = "/v1"
	}
	return withPath(address, base)
}

func withPath(address *url.URL, base string) *url.URL {
	moved := *address
	if base != address.Path {
		moved.Path, moved.RawPath = base, ""
	}
	return &moved
}

func isAzure(host string) bool {
	return strings.HasSuffix(host, ".openai.azure.com") || strings.HasSuffix(host, ".services.ai.azure.com") ||
		strings.HasSuffix(host, ".cognitiveservices.azure.com")
}

// azureV1 is the address at which Azure speaks as OpenAI does. It takes no api-version.
func azureV1(address *url.URL) *url.URL {
	before, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/v1"), "/openai")
	moved, query := withPath(address, before+"/openai/v1"), address.Query()
	query.Del("api-version")
	moved.RawQuery = query.Encode()
	return moved
}

// deploymentOf is empty for any address but one of Azure's older ones.
func deploymentOf(address *url.URL) string {
	_, name, _ := strings.Cut(address.Path, azureDeployments)
	return name
}

// mayLackVersion reports whether an address that leads nowhere could work with /v1 after it.
func mayLackVersion(kind string, address *url.URL) bool {
	return kind != Anthropic && path.Base(address.Path) != "v1" && deploymentOf(address) == ""
}

// endpoint is an address in the form that is compared and recorded.
func endpoint(address *url.URL) string {
	return netguard.Origin(address) + strings.TrimRight(address.EscapedPath(), "/")
}

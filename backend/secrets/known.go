package secrets

import (
	"slices"
	"strings"

	"keyward/backend/secret"
)

// Is reports whether a secret has this value.
func (h Held) Is(value secret.Text) bool { return h.Equal(Held{value: value}) }

// knownKey is a provider's key, told by how its value begins or by its usual variables.
type knownKey struct{ host, beginnings, variables string }

func knownKeys() []knownKey {
	return []knownKey{
		{"api.anthropic.com", "sk-ant-", "ANTHROPIC_API_KEY"},
		{"api.openai.com", "sk-proj- sk-svcacct- sk-admin-", "OPENAI_API_KEY"},
		{"openrouter.ai", "sk-or-", "OPENROUTER_API_KEY"},
		{"generativelanguage.googleapis.com", "", "GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY"},
		{"api.groq.com", "gsk_", "GROQ_API_KEY"},
		{"api.x.ai", "xai-", "XAI_API_KEY"},
		{"api.mistral.ai", "", "MISTRAL_API_KEY"},
		{"api.deepseek.com", "", "DEEPSEEK_API_KEY"},
		{"api.perplexity.ai", "pplx-", "PERPLEXITY_API_KEY"},
		{"api.replicate.com", "r8_", "REPLICATE_API_TOKEN"},
		{"api.elevenlabs.io", "", "ELEVENLABS_API_KEY"},
		{"api.tavily.com", "tvly-", "TAVILY_API_KEY"},
		{"huggingface.co", "hf_", "HF_TOKEN"},
		{"api.github.com", "ghp_ gho_ github_pat_", "GITHUB_TOKEN GH_TOKEN"},
		{"registry.npmjs.org", "npm_", ""},
		{"api.stripe.com", "", "STRIPE_SECRET_KEY STRIPE_API_KEY"},
		{"slack.com", "xoxb- xoxp-", "SLACK_BOT_TOKEN"},
		{"api.sendgrid.com", "", "SENDGRID_API_KEY"},
		{"api.resend.com", "", "RESEND_API_KEY"},
	}
}

// KnownOrigin is where a well-known key is meant to go, or empty. It is also empty if a variable
// such as OPENAI_BASE_URL, of which isSet tells, shows that the key is used with another server.
func KnownOrigin(name string, value secret.Text, isSet func(variable string) bool) string {
	known := knownKeys()
	at := slices.IndexFunc(known, func(key knownKey) bool {
		return anyWord(key.beginnings, func(beginning string) bool { return strings.HasPrefix(value.Reveal(), beginning) })
	})
	if at < 0 {
		at = slices.IndexFunc(known, func(key knownKey) bool {
			return anyWord(key.variables, func(usual string) bool { return usual == name })
		})
	}
	maker, _, _ := strings.Cut(name, "_")
	elsewhere := func(ending string) bool { return isSet(maker + ending) }
	if at < 0 || value.Reveal() == "" || anyWord("_BASE_URL _API_BASE _API_URL _ENDPOINT _HOST", elsewhere) {
		return ""
	}
	return "https://" + known[at].host
}

func anyWord(words string, match func(string) bool) bool {
	for word := range strings.FieldsSeq(words) {
		if match(word) {
			return true
		}
	}
	return false
}

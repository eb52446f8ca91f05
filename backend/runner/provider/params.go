package provider

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

type object = map[string]any

// oneOf ignores case, as servers written in Go do when they read a request.
func oneOf(key string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(key, name) })
}

// reserved members hold the conversation, add tools that pass no gate, control
// the stream, or multiply the answer.
func reserved(key string) bool {
	return oneOf(key, "messages", "system", "prompt",
		"tools", "functions", "mcp_servers", "web_search_options", "plugins",
		"stream", "stream_options", "n", "best_of")
}

func limitsTokens(key string) bool {
	return oneOf(key, "max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens", "n_predict", "num_predict")
}

func (r *Resolved) mergeParams(body object) {
	for _, param := range r.Params {
		value := valueOf([]byte(param.Value))
		switch {
		case reserved(param.Key):
		case limitsTokens(param.Key):
			// Servers read zero and less as "no limit".
			if lower := value.Float(); lower >= 1 && lower <= float64(r.MaxTokens) {
				body[param.Key] = int(lower)
			}
		case param.Value == "":
			delete(body, param.Key)
		default:
			body[param.Key] = cmp.Or(value, jsonv.NewString(param.Value))
		}
	}
}

// giveWay changes what a refusal complains of, and reports whether that is worth another try.
// Reasoning models refuse these usual members, and their names do not tell which they are.
func giveWay(body object, refused *refusal) (changed bool) {
	if refused.status != http.StatusBadRequest {
		return false
	}
	if limit, sent := body["max_tokens"]; sent && strings.Contains(refused.message, "max_completion_tokens") {
		delete(body, "max_tokens")
		body["max_completion_tokens"], changed = limit, true
	}
	for _, key := range []string{"temperature", "top_p"} {
		if _, sent := body[key]; sent && strings.Contains(refused.message, key) {
			delete(body, key)
			changed = true
		}
	}
	return changed
}

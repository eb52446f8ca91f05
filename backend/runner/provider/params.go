package provider

import (
	"cmp"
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
	return oneOf(key, "messages", "system", "prompt", "input", "instructions", "previous_response_id", "conversation",
		"tools", "functions", "mcp_servers", "web_search_options", "plugins",
		"stream", "stream_options", "background", "include", "n", "best_of")
}

func limitsTokens(key string) bool {
	return oneOf(key, "max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens", "n_predict", "num_predict")
}

func (c *call) addSampling(body object) {
	if c.Temperature != nil {
		body["temperature"] = *c.Temperature
	}
	if c.TopP != nil {
		body["top_p"] = *c.TopP
	}
}

func (c *call) mergeParams(body object) {
	for _, param := range c.Params {
		value := valueOf([]byte(param.Value))
		switch {
		case reserved(param.Key):
		case limitsTokens(param.Key):
			// Servers read zero and less as "no limit".
			if lower := value.Float(); lower >= 1 && lower <= float64(c.limit) {
				body[param.Key] = int(lower)
			}
		case param.Value == "":
			delete(body, param.Key)
		default:
			body[param.Key] = cmp.Or(value, jsonv.NewString(param.Value))
		}
	}
	for _, member := range c.optional() {
		if slices.Contains(c.Without, member) {
			delete(body, member)
		}
	}
}

// setWithin sets a member of one of the body's objects, and keeps what a parameter has put beside it.
func setWithin(body object, name, member string, value *jsonv.Value) *jsonv.Value {
	within, _ := body[name].(*jsonv.Value)
	if within.Kind() != jsonv.Object {
		within = jsonv.NewObject()
	}
	body[name] = within.Set(member, value)
	return within
}

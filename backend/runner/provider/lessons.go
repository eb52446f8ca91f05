package provider

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// lessons are what a provider's refusals have shown about it. A model's name does not tell these, and a list of names would age.
// Each answer stores them, so that a conversation meets each refusal once.
type lessons struct {
	// V1 adds /v1 to the address.
	V1 bool `json:"v1,omitempty"`
	// Responses takes the place of chat completions, where OpenAI's reasoning models take no tools.
	Responses bool `json:"responses,omitempty"`
	// CompletionTokens gives the limit by its newer name.
	CompletionTokens bool `json:"completion_tokens,omitempty"`
	// MostTokens is the model's own limit for an answer.
	MostTokens int `json:"most_tokens,omitempty"`
	// Without are the optional members that it does not take.
	Without []string `json:"without,omitempty"`
	// Unbound lets Anthropic drop the thinking that was bound to an earlier prefix.
	Unbound bool `json:"unbound,omitempty"`
	// Unsigned and Unreasoned put a stand-in where a call has no signature for Gemini, or no reasoning for DeepSeek.
	Unsigned   bool `json:"unsigned,omitempty"`
	Unreasoned bool `json:"unreasoned,omitempty"`
	// Blind leaves out the images in results.
	Blind bool `json:"blind,omitempty"`
}

// roomToThink is the limit of an answer where the owner has chosen none. A model that allows less says so.
func roomToThink(kind string) int {
	if kind == Anthropic {
		return 64_000
	}
	return 32_000
}

// once sets a flag if there is cause, and reports whether that is news.
func once(flag *bool, cause bool) bool {
	news := cause && !*flag
	*flag = *flag || cause
	return news
}

// learn changes what a refusal complains of, and reports whether that is worth another try.
func (c *call) learn(refused *refusal, body object) bool {
	if !refused.ofRequest() && refused.status != http.StatusNotFound {
		return c.lowerLimit(refused)
	}
	_, chat := c.format().(chatFormat)
	_, oldName := body["max_tokens"]
	missing := refused.says("missing", "passed back")
	return once(&c.Responses, chat && refused.says("/v1/responses")) ||
		once(&c.CompletionTokens, chat && oldName && refused.says("max_completion_tokens") && refused.unsupported()) ||
		once(&c.Unbound, c.entry.Type == Anthropic && refused.says("different conversation")) ||
		once(&c.Unsigned, chat && missing && refused.says("thought_signature", "thought signature")) ||
		once(&c.Unreasoned, chat && missing && refused.says("reasoning_content")) ||
		c.forgetReasoning(refused) || c.leaveOut(refused, body) || c.goBlind(refused) || c.lowerLimit(refused)
}

func (r *refusal) unsupported() bool {
	return r.says("unsupported", "not support", "unknown", "unrecognized", "not permitted", "not allowed")
}

// forgetReasoning is the last resort, as when the key now belongs to another account.
func (c *call) forgetReasoning(refused *refusal) bool {
	badSignature := refused.says("signature") && refused.says("think", "thought") && refused.says("invalid", "corrupted", "not valid")
	stale := badSignature || refused.says("cannot be modified", "different conversation") ||
		refused.says("encrypted_content", "encrypted content", "not persisted", "of type 'reasoning'")
	if !stale || c.reasoningFrom == len(c.request.Messages) {
		return false
	}
	c.reasoningFrom = len(c.request.Messages)
	return true
}

// optional are the members that a request works without.
func (c *call) optional() []string {
	members := []string{"temperature", "top_p", "cache_control", "stream_options", "include"}
	if c.entry.Type == OpenAI || c.Responses { // parameters that were written for chat completions
		for _, param := range c.Params {
			if !reserved(param.Key) && !limitsTokens(param.Key) {
				members = append(members, param.Key)
			}
		}
	}
	return members
}

func (c *call) leaveOut(refused *refusal, body object) bool {
	before := len(c.Without)
	for _, member := range c.optional() {
		_, sent := body[member]
		sampling := member == "temperature" || member == "top_p"
		if sent && (sampling && refused.says(member) || refused.unsupported() && refused.names(member)) {
			c.Without = append(c.Without, member)
			if slices.ContainsFunc(c.Params, func(param Param) bool { return param.Key == member }) {
				c.notify("The model does not take the parameter " + shown(member) + ", so it is left out.")
			}
		}
	}
	for _, member := range plainThinking() {
		if refused.unsupported() && refused.says("messages") && refused.names(member) && !slices.Contains(c.Without, member) {
			c.Without = append(c.Without, member)
		}
	}
	return len(c.Without) > before
}

func (r *refusal) names(member string) bool {
	words := strings.FieldsFunc(r.said, func(c rune) bool { return c != '_' && (c < 'a' || c > 'z') })
	return slices.Contains(words, strings.ToLower(member))
}

func (r *refusal) number(patterns ...string) int {
	n, _ := strconv.Atoi(r.find(patterns...))
	return n
}

// lowerLimit asks for a shorter answer, if the model, its context or the account allows no more.
func (c *call) lowerLimit(refused *refusal) bool {
	lower := func(limit int, lasting bool) bool {
		if limit < 1 || limit >= c.limit {
			return false
		}
		if c.limit = limit; lasting {
			c.MostTokens = limit
		}
		return true
	}
	window := refused.number(`maximum context length is (\d+)`, `context limit: \d+ \+ \d+ > (\d+)`)
	input := refused.number(`context limit: (\d+) \+`, `has (\d+) input tokens`, `\((\d+) in the messages`)
	if total := refused.number(`requested (?:about )?(\d+) tokens`); input == 0 && total > c.limit {
		input = total - c.limit
	}
	if window > 0 && input > 0 {
		// With little left, a shorter conversation is the better cure.
		return window-input >= min(c.LeastTokens, window/4) && lower(window-input, false)
	}
	named := refused.says("max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens", "max_new_tokens")
	lasting := named && refused.ofRequest() && !refused.overflow()
	most := cmp.Or(refused.number(`(?:> |at most |\[1, |equal to |<= |afford |limit of )\W?(\d+)`),
		refused.number(`to (\d+) \(exclusive`)-1)
	if named && !refused.overflow() && lower(most, lasting) {
		return true
	}
	// A limit by the minute counts the answer that was asked for, and waiting makes no room for a request that is larger than it.
	counted := refused.says("request too large") && refused.says("tokens per min")
	blamed := (named && refused.ofRequest()) || (refused.overflow() && refused.says(strconv.Itoa(c.limit)))
	return (counted || blamed) && lower(c.LeastTokens, lasting)
}

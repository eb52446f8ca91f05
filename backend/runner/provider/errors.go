package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/internal/text"
)

// A setback completes the sentence "<provider> ...".
type setback string

func (s setback) Error() string { return string(s) }

const (
	errNoKey      setback = "has no key"
	errStalled    setback = "stopped answering"
	errBrokeOff   setback = "broke off its answer"
	errTooLong    setback = "sent an answer that is too long"
	errDeclined   setback = "declined to answer"
	errNotAStream setback = "did not answer as a model does"
	errMisshapen  setback = "could not fit a tool call to the tool's arguments"
	errNoRoom     setback = "reached the limit of its answer while still thinking"
	errFull       setback = "has no room left in the model's context"
	errSilent     setback = "sent nothing, as a local server does when the conversation is longer than its context"
)

const (
	maxQuotedBytes = 300
	shortenHint    = "Shorten the message or the agent's instructions, or choose a model with a larger context."
)

// explain words a failure. It never wraps err, which may hold the key.
func (c *call) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fault.New(fault.Failed, "the answer was stopped: %w", ctx.Err())
	}
	name := "the provider " + c.entry.label()
	refused, isRefusal := errors.AsType[*refusal](err)
	known, _ := errors.AsType[setback](err)
	switch {
	case known == errNoKey, isRefusal && refused.badKey() && c.bearer() == "":
		return c.explainNoKey(name)
	case isRefusal && (c.passing(refused) || (refused.status == http.StatusOK && !refused.overflow() && !refused.spent())):
		return passingFailure{c.explainRefusal(name, refused), refused.wait(0)}
	case isRefusal:
		return c.explainRefusal(name, refused)
	case known == "":
		return passingFailure{error: c.explainUnreached(name, err)}
	}
	return c.explainSetback(name, known)
}

func (c *call) explainUnreached(name string, err error) *fault.Error {
	where := shown(c.address.Host)
	if proxy, _ := usualTransport.Proxy(&http.Request{URL: c.address}); proxy != nil && c.Transport == nil {
		where += " through the proxy " + shown(proxy.Host)
	}
	return fault.New(fault.Failed, "%s could not be reached at %s%s", name, where, c.quote(err.Error())).
		WithHint("Check the connection and the provider's address. A local model has to be running.")
}

func (c *call) explainSetback(name string, known setback) error {
	failure := fault.New(fault.Failed, "%s %s", name, known).WithHint("Try again.")
	switch known {
	case errStalled:
		failure.Message += ": nothing came for " + c.patience().String()
		return passingFailure{error: failure}
	case errBrokeOff:
		return passingFailure{error: failure}
	case errNotAStream:
		return failure.WithHint("Check its address, which usually ends in /v1. It is %s now.", shown(endpoint(c.address)))
	case errDeclined:
		return failure.WithHint("Put the request differently, or clear the conversation.")
	case errNoRoom:
		return failure.WithHint("The limit was %d tokens. Raise model.max_tokens, and any cap that is near, or ask for less at once.",
			c.limit)
	case errFull, errSilent:
		return failure.WithCode(fault.TooLong).WithHint(shortenHint)
	default:
		return failure
	}
}

func (r *Resolved) explainNoKey(name string) *fault.Error {
	if r.KeyLocked {
		return fault.New(fault.Locked, "this agent's key for %s still needs its password", name).
			WithHint("Enter the password of the agent's secrets. No other key is used in its place.")
	}
	missing := fault.New(fault.Usage, "%s %s", name, errNoKey)
	if r.source == fromAgent {
		return missing.WithHint("Give the agent the secret provider:%s:apiKey. "+
			"This computer's own key is lent only for the same id, type and address.", shown(r.entry.ID))
	}
	return missing.WithCure("add its key", "provider edit", text.Pasteable(r.entry.ID, "ID"), "--key")
}

func (c *call) explainRefusal(name string, refused *refusal) *fault.Error {
	what, hint := "refused the request", "Check the model's name and settings."
	var code fault.Code
	switch status := refused.status; {
	case refused.overflow():
		code, hint = fault.TooLong, shortenHint
	case refused.badKey():
		what, hint = "did not accept the key", "Replace the key in this agent's secrets."
		if strings.Contains(c.bearer(), " ") {
			what += ", which has a space inside it"
		}
	case c.capped(refused):
		what, hint = "says that the account's credit or spending limit is used up", "Waiting will not help. See the account's billing page."
	case status == http.StatusOK:
		return fault.New(fault.Failed, "%s failed while answering%s", name, c.quote(refused.message)).WithHint("Try again.")
	case status == http.StatusForbidden:
		hint = "Check the account's credit, and what its key may use."
	case refused.says("deploymentnotfound"):
		what, hint = "has no such deployment", "On Azure, the model is the name that you gave its deployment."
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		what, hint = "has no such model or address", c.notFoundHint()
	case refused.says("does not support tools"):
		hint = "Choose a model that can use tools, or turn off all of the agent's."
	case refused.says("array too long") && refused.says("tools"):
		what, hint = "takes fewer tools than this agent has", "Turn some off, or remove an MCP server."
	case status == http.StatusTooManyRequests:
		what, hint = "is limiting requests", "Wait and try again, or check the account's quota."
	case status >= 500:
		what, hint = "is having trouble", "Try again in a moment."
	case status >= 300 && status < 400:
		what, hint = "points to another address", "A key is never sent after a redirect. Correct the provider's address."
		hint += c.quoteRedirect(refused)
	}
	if wait := refused.wait(0); wait > maxRetryWait && c.passing(refused) {
		hint = "It asks for a pause of " + spoken(wait) + ". Try again then."
	}
	failure := fault.New(fault.Failed, "%s %s (%d)%s", name, what, refused.status, c.quote(refused.message))
	if refused.badKey() && c.keySource != fromAgent {
		return failure.WithCure("replace the key", "provider edit", text.Pasteable(c.entry.ID, "ID"), "--key")
	}
	failure.Code, failure.Hint = code, hint
	return failure
}

func (c *call) notFoundHint() string {
	hint := "Check the model's name and the provider's address, which is " + shown(endpoint(c.address)) + " now."
	if c.entry.Type == OpenAI && c.entry.BaseURL != "" {
		hint += " A server that speaks only chat completions has the type " + OpenAICompatible + "."
	}
	return hint
}

func (c *call) quoteRedirect(refused *refusal) string {
	if target, err := c.address.Parse(refused.header.Get("Location")); err == nil && refused.header.Get("Location") != "" {
		return " It names" + c.quote(endpoint(baseOf(c.entry.Type, target)))
	}
	return ""
}

// quote makes the provider's words safe to append to a message. Providers repeat
// keys whole, cut short or masked, so any word that shares a run with a secret goes.
func (c *call) quote(message string) string {
	password, _ := c.address.User.Password()
	secrets := []string{c.bearer(), password}
	for _, values := range c.address.Query() {
		secrets = append(secrets, values...)
	}
	var words []string
	for word := range strings.FieldsSeq(message) {
		if len(words) == maxQuotedBytes {
			break
		}
		word = text.Shorten(word, maxQuotedBytes)
		if strings.Contains(word, "***") || slices.ContainsFunc(secrets, func(s string) bool { return shareRun(word, s) }) {
			word = "[redacted]"
		}
		words = append(words, word)
	}
	if len(words) == 0 {
		return ""
	}
	return ": " + text.Line(text.Shorten(strings.Join(words, " "), maxQuotedBytes))
}

func shareRun(word, secret string) bool {
	for piece := range strings.FieldsSeq(secret) {
		run := min(len(piece), 8)
		for i := 0; i+run <= len(word); i++ {
			if strings.Contains(piece, word[i:i+run]) {
				return true
			}
		}
	}
	return false
}

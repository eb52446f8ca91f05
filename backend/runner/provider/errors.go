package provider

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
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
)

const (
	maxComplaintBytes = 2 << 20
	maxQuotedBytes    = 300
)

// refusal is an answer with a status other than 200.
type refusal struct {
	status     int
	message    string
	retryAfter string
}

func (r *refusal) Error() string { return r.message }

// complaint is an error that the provider sent within a stream.
type complaint struct{ message string }

func (c *complaint) Error() string { return c.message }

func refusalOf(response *http.Response) *refusal {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxComplaintBytes))
	return &refusal{response.StatusCode, messageOf(body), response.Header.Get("Retry-After")}
}

// messageOf is empty for a body that is not JSON, such as a proxy's error page.
func messageOf(body []byte) string {
	v := valueOf(body)
	if v.Kind() == jsonv.Array && len(v.Items()) > 0 {
		v = v.Items()[0]
	}
	return cmp.Or(v.Get("error", "message").Str(), v.Get("error").Str(), v.Get("message").Str(), v.Get("detail").Str())
}

func (r *refusal) passing() bool {
	return r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout || r.status >= 500
}

func (r *refusal) wait(attempt int) time.Duration {
	if seconds, err := strconv.ParseUint(r.retryAfter, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	return time.Duration(attempt) * time.Second
}

// brokenStream names what ended a stream early. err is nil if it simply stopped.
func brokenStream(err error) error {
	if sent, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return &complaint{messageOf(sent.Event.Data)}
	}
	// The type of Anthropic's error is internal to its SDK.
	if sent, ok := errors.AsType[interface {
		error
		RawJSON() string
	}](err); ok {
		return &complaint{messageOf([]byte(sent.RawJSON()))}
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok || errors.Is(err, bufio.ErrTooLong) {
		return errTooLong
	}
	return errBrokeOff
}

// explain words a failure. It never wraps err, which may hold the key.
func (r *Resolved) explain(ctx context.Context, err error) *fault.Error {
	if ctx.Err() != nil {
		return fault.New(fault.Failed, "the answer was stopped: %w", ctx.Err())
	}
	name := "the provider " + r.entry.label()
	refused, isRefusal := errors.AsType[*refusal](err)
	if errors.Is(err, errNoKey) || (isRefusal && refused.status == http.StatusUnauthorized && r.bearer() == "") {
		return r.explainNoKey(name)
	}
	if isRefusal {
		return r.explainRefusal(name, refused)
	}
	if sent, ok := errors.AsType[*complaint](err); ok {
		return fault.New(fault.Failed, "%s failed while answering%s", name, r.quote(sent.message)).WithHint("Try again.")
	}
	known, _ := errors.AsType[setback](err)
	switch known {
	case "":
		return fault.New(fault.Failed, "%s could not be reached at %s%s", name, shown(r.address.Host), r.quote(err.Error())).
			WithHint("Check the connection and the provider's address. A local model has to be running.")
	case errStalled:
		return fault.New(fault.Failed, "%s %s: nothing came for %s", name, known, r.patience()).WithHint("Try again.")
	case errNotAStream:
		return fault.New(fault.Failed, "%s %s", name, known).WithHint("Check its address, which usually ends in /v1.")
	case errDeclined:
		return fault.New(fault.Failed, "%s %s", name, known).WithHint("Put the request differently, or clear the conversation.")
	}
	return fault.New(fault.Failed, "%s %s", name, known).WithHint("Try again.")
}

func (r *Resolved) explainNoKey(name string) *fault.Error {
	if r.KeyLocked {
		return fault.New(fault.Locked, "this agent's key for %s still needs its password", name).
			WithHint("Enter the password of the agent's secrets. No other key is used in its place.")
	}
	missing := fault.New(fault.Usage, "%s %s", name, errNoKey)
	if r.source == fromAgent {
		return missing.WithHint("Give the agent the secret provider:%s:apiKey. This computer's own key is lent only for the same id, type and address.", shown(r.entry.ID))
	}
	return missing.WithCure("add its key", "provider add")
}

func (r *Resolved) explainRefusal(name string, refused *refusal) *fault.Error {
	what, hint := "refused the request", "Check the model's name and settings."
	var code fault.Code
	var cure *fault.Cure
	switch status, said := refused.status, strings.ToLower(refused.message); {
	case status == http.StatusRequestEntityTooLarge, status == http.StatusBadRequest && (strings.Contains(said, "too long") || strings.Contains(said, "context")):
		code, hint = fault.TooLong, "Shorten the message or the agent's instructions, or choose a model with a larger context."
	case status == http.StatusUnauthorized:
		what, hint = "did not accept the key", "Replace the key in this agent's secrets."
		if r.keySource != fromAgent {
			hint, cure = "", &fault.Cure{Goal: "replace the key", Action: "provider add"}
		}
		if strings.Contains(r.bearer(), " ") {
			what += ", which has a space inside it"
		}
	case status == http.StatusPaymentRequired, status == http.StatusForbidden:
		hint = "Check the account's credit, and what its key may use."
	case status == http.StatusNotFound:
		what, hint = "has no such model or address", "Check the model's name and the provider's address."
	case status == http.StatusTooManyRequests:
		what, hint = "is limiting requests", "Wait and try again, or check the account's quota."
	case status >= 500:
		what, hint = "is having trouble", "Try again in a moment."
	case status >= 300 && status < 400:
		what, hint = "points to another address", "A key is never sent after a redirect. Correct the provider's address."
	}
	failure := fault.New(fault.Failed, "%s %s (%d)%s", name, what, refused.status, r.quote(refused.message))
	failure.Code, failure.Hint, failure.Cure = code, hint, cure
	return failure
}

// quote makes the provider's words safe to append to a message. Providers repeat
// keys whole, cut short or masked, so any word that shares a run with a secret goes.
func (r *Resolved) quote(message string) string {
	password, _ := r.address.User.Password()
	secrets := []string{r.bearer(), password}
	for _, values := range r.address.Query() {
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

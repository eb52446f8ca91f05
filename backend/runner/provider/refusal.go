package provider

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"keyward/backend/jsonv"
	"keyward/internal/text"
)

const (
	maxRefusalBytes = 2 << 20
	maxSaidBytes    = 8 << 10
)

// refusal is an error in the provider's own words. Its status is 200 if it came in place of an answer, or within one.
type refusal struct {
	status  int
	header  http.Header
	failure *jsonv.Value
	message string
	// said is the message and its codes, in lower case.
	said string
}

func (r *refusal) Error() string { return r.message }

func refusalOf(response *http.Response) *refusal {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes))
	refused := complaint(valueOf(body))
	refused.status, refused.header = response.StatusCode, response.Header
	return refused
}

// complaint has no message for a body that is not JSON, such as a proxy's error page.
func complaint(body *jsonv.Value) *refusal {
	failure := failureIn(body)
	message := messageOf(failure)
	// OpenRouter passes on the words of the provider behind it.
	if raw := failure.Get("metadata", "raw").Str(); raw != "" {
		message += ": " + cmp.Or(messageOf(failureIn(valueOf([]byte(raw)))), raw)
	}
	said := text.Shorten(message, maxSaidBytes) + " " + failure.Get("code").Str() + " " + failure.Get("type").Str()
	return &refusal{status: http.StatusOK, failure: failure, message: message, said: strings.ToLower(said)}
}

// failureIn also opens the array in which Gemini sends one.
func failureIn(body *jsonv.Value) *jsonv.Value {
	if items := elements(body); len(items) > 0 {
		body = items[0]
	}
	return cmp.Or(body.Get("error"), body)
}

func messageOf(failure *jsonv.Value) string {
	message := cmp.Or(failure.Get("message"), failure.Get("detail"), failure)
	// Servers that validate with Pydantic list each fault, with the input that caused it. That part is left out.
	var faults []string
	for _, one := range elements(cmp.Or(message.Get("detail"), message)) {
		faults = append(faults, strings.Join(one.Get("loc").Strings(), ".")+": "+one.Get("msg").Str())
	}
	return message.Str() + strings.Join(faults, "; ")
}

func (r *refusal) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(r.said, phrase) })
}

// find gives the first group of the first pattern to match. Refusals are rare, so nothing is compiled before one.
func (r *refusal) find(patterns ...string) string {
	for _, pattern := range patterns {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(r.said); match != nil {
			return match[1]
		}
	}
	return ""
}

// ofRequest reports whether the request's content could be the cause. Some servers give that as a 500, or a 200.
func (r *refusal) ofRequest() bool {
	return slices.Contains([]int{200, 400, 413, 422, 500}, r.status)
}

func (r *refusal) overflow() bool {
	return r.status == http.StatusRequestEntityTooLarge || r.ofRequest() && r.find(
		`\b(prompt|input|conversation)( is)? too (long|large)`,
		`(exceed|longer than|greater than|overflow|maximum)[^.]{0,40}context[ _](length|window|size|limit)`,
		`context[ _](length|window|size|limit)[^.]{0,40}(exceed|overflow)`,
		`(input token count).{0,40}exceeds`,
		`(exceeded model token limit|maximum prompt length|reduce the length of the messages)`,
	) != ""
}

func (r *refusal) badKey() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusBadRequest && r.says("api key not valid", "valid api key")
}

// spent reports whether the account is out of money.
func (r *refusal) spent() bool {
	return r.status == http.StatusPaymentRequired ||
		r.says("insufficient_quota", "credit balance", "insufficient balance", "spend limit", "spending limit", "spend cap", "spending cap")
}

// wrongPlace reports whether the address leads to a server, but not to its API.
func wrongPlace(err error) bool {
	refused, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		return errors.Is(err, errNotAStream)
	}
	missing := refused.status == http.StatusNotFound || refused.status == http.StatusMethodNotAllowed
	return refused.says("unexpected endpoint") || missing && !refused.says("model ", "model_", "model:", "deployment", "item ")
}

// brokenStream names what ended a stream early. err is nil if it simply stopped.
func brokenStream(err error) error {
	if sent, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return complaint(valueOf(sent.Event.Data))
	}
	// The type of Anthropic's error is internal to its SDK.
	if sent, ok := errors.AsType[interface {
		error
		RawJSON() string
	}](err); ok {
		return complaint(valueOf([]byte(sent.RawJSON())))
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok || errors.Is(err, bufio.ErrTooLong) {
		return errTooLong
	}
	return errBrokeOff
}

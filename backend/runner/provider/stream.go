package provider

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/network/netguard"
	"keyward/backend/secret"
	"keyward/internal/version"
)

const (
	defaultStallTimeout = 5 * time.Minute
	// maxLessons bounds the refusals that one turn learns from.
	maxLessons = 8
	// A token costs up to 400 bytes on the wire.
	maxResponseBytes = 64 << 20
)

// A provider's address is its owner's choice, so it needs no guard.
var usualTransport = &http.Transport{
	Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 30 * time.Second,
}

// A format is one maker's wire format.
//
// Streams are read by the SDKs' ssestream packages. Their clients are not
// imported: those read the environment, and OpenAI's alone would add 23 MB to
// the program and slow the start of every command.
type format interface {
	route() string
	body(c *call, messages []Message) object
	events(response *http.Response) eventStream
	// take adds an event to the draft, and reports whether it was the last.
	take(event *jsonv.Value, d *draft) (last bool)
	// takeWhole reads an answer that was not streamed.
	takeWhole(answer *jsonv.Value, d *draft)
}

type eventStream interface {
	Next() bool
	Current() json.RawMessage
	Err() error
}

// call is one use of a provider, over all its attempts.
type call struct {
	*Resolved
	lessons
	sent    secret.Text
	request Request
	tools   offer
	// limit is MaxTokens, or as much of it as the provider allows.
	limit int
	// reasoningFrom is the first message whose signed reasoning goes back.
	reasoningFrom int
	// contentType is the body's, if that is not JSON.
	contentType string
}

func (r *Resolved) newCall() (c *call, err error) {
	c = &call{Resolved: r}
	if r.key != nil {
		if c.sent, err = r.key.ForProvider(netguard.Origin(r.address)); err != nil {
			return nil, fault.From(err)
		}
	}
	return c, nil
}

// Stream asks for the model's next turn, and passes its text to onText, if given, as it arrives.
// An error holds a *fault.Error, and comes with the text so far but with no tool calls.
// If ctx ended the turn, the error wraps ctx.Err().
func (r *Resolved) Stream(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	c, err := r.newCall()
	if err != nil {
		return Reply{}, err
	}
	c.recall(request.Messages)
	c.request, c.tools = request, offerOf(request.Tools, r.entry.Type == Anthropic || strings.Contains(r.Model, "claude"))
	if c.limit = r.MaxTokens; c.MostTokens > 0 {
		c.limit = min(c.limit, c.MostTokens)
	}
	d := &draft{model: r.Model, onText: onText}
	if err := c.converse(ctx, d); err != nil {
		return d.textOnly(), c.explain(ctx, err)
	}
	c.warnIfCut(d.usage)
	return c.reply(d), nil
}

func (c *call) format() format {
	switch {
	case c.entry.Type == Anthropic:
		return anthropicFormat{}
	case c.entry.Type == OpenAI, c.Responses:
		return responsesFormat{}
	}
	return chatFormat{}
}

// lacksKey is false for an address of the owner's own, which may need none.
func (c *call) lacksKey() bool {
	return c.bearer() == "" && c.entry.Type != OpenAICompatible && (c.KeyLocked || c.entry.SameHost(Entry{Type: c.entry.Type}))
}

func (c *call) converse(ctx context.Context, d *draft) error {
	if c.lacksKey() {
		return errNoKey
	}
	blank, wait := *d, time.Duration(c.entry.RequestDelayMs)*time.Millisecond
	for attempts, learned := 1, 0; ; {
		if err := sleep(ctx, wait); err != nil {
			return err
		}
		*d, wait = blank, 0
		body := c.format().body(c, mend(c.ownHistory(), c.vision))
		err := c.attempt(ctx, body, d)
		// Only a refusal is tried again, and only before the answer began: anything later may have been paid for.
		refused, isRefusal := errors.AsType[*refusal](err)
		switch {
		case len(d.parts) > 0:
			return err
		case once(&c.V1, wrongPlace(err) && mayLackVersion(c.entry.Type, c.address)):
		case !isRefusal:
			return err
		case learned < maxLessons && c.learn(refused, body):
			learned++
		case !c.mayRetry(refused, attempts):
			return err
		default:
			wait = c.announceWait(refused, attempts)
			attempts++
		}
	}
}

func (c *call) attempt(ctx context.Context, body object, d *draft) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(c.patience(), func() { cancel(errStalled) })
	defer stall.Stop()
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), errStalled) {
			err = errStalled
		}
	}()

	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	response, err := c.send(ctx, http.MethodPost, c.base(c.Responses).JoinPath(c.format().route()), encoded)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err = c.read(response, d, stall); err != nil {
		return err
	}
	switch {
	case d.answered():
	case d.full:
		return errFull
	case d.truncated:
		return errNoRoom
	}
	return nil
}

func (c *call) read(response *http.Response, d *draft, stall *time.Timer) error {
	wire, buffered := c.format(), bufio.NewReader(response.Body)
	first := firstByte(buffered)
	if first == '{' || first == '[' {
		answer, err := readJSON(buffered)
		if err != nil {
			return err
		}
		if wire.takeWhole(answer, d); d.failure == nil && !d.finished {
			return errNotAStream
		}
		return d.failure
	}
	events, heard := wire.events(&http.Response{Header: response.Header, Request: response.Request, Body: io.NopCloser(buffered)}), false
	// Keep-alives are not events, so they cannot hold a turn open for ever.
	for events.Next() {
		stall.Stop()
		heard = true
		if wire.take(valueOf(events.Current()), d) || d.failure != nil {
			break
		}
		stall.Reset(c.patience())
	}
	switch isStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"); {
	case d.failure != nil, d.finished:
		return d.failure
	case !heard && events.Err() == nil && (isStream || first == 0) && c.mayOverflowSilently():
		return errSilent
	case !heard && !isStream:
		return errNotAStream
	}
	return brokenStream(events.Err())
}

// firstByte looks past the blank lines with which some servers keep a connection open. It is 0 if nothing follows.
func firstByte(body *bufio.Reader) byte {
	for {
		next, err := body.Peek(1)
		if err != nil {
			return 0
		}
		if len(bytes.TrimSpace(next)) > 0 {
			return next[0]
		}
		_, _ = body.Discard(1) // it is buffered
	}
}

// readJSON gives a refusal for a body that holds an error, as LM Studio and OpenRouter send with a 200.
func readJSON(body io.Reader) (*jsonv.Value, error) {
	content, err := io.ReadAll(body)
	if err != nil {
		return nil, brokenStream(err)
	}
	answer := valueOf(content)
	if failure := failureIn(answer); failure.Truthy() && failure != answer && messageOf(failure) != "" {
		return nil, complaint(answer)
	}
	return answer, nil
}

// base is the address that a route is added to. With asOpenAI, one of Azure's older addresses gives way to its newer.
func (c *call) base(asOpenAI bool) *url.URL {
	switch {
	case asOpenAI && deploymentOf(c.address) != "":
		return azureV1(c.address)
	case c.V1 && mayLackVersion(c.entry.Type, c.address):
		return c.address.JoinPath("v1")
	}
	return c.address
}

// send gives a response only if its status is 200.
func (c *call) send(ctx context.Context, method string, address *url.URL, body []byte) (*http.Response, error) {
	address.User = nil
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {cmp.Or(c.contentType, "application/json")}, "User-Agent": {"keyward/" + version.Version}}
	if c.entry.Type == Anthropic {
		c.addAnthropicHeaders(request.Header)
	}
	if user := c.address.User; c.bearer() != "" {
		request.Header.Set("Authorization", "Bearer "+c.bearer())
		// Azure's older routes take a key only here, and a sign-in token, which is a JWT, only above.
		if deploymentOf(address) != "" && !strings.HasPrefix(c.bearer(), "eyJ") {
			request.Header.Set("Api-Key", c.bearer())
		}
	} else if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	// Without an http.Client, no redirect can take the key elsewhere.
	response, err := cmp.Or[http.RoundTripper](c.Transport, usualTransport).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, refusalOf(response)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	return response, nil
}

func (c *call) bearer() string { return c.sent.Reveal() }

func (r *Resolved) notify(sentence string) {
	if r.Notify != nil {
		r.Notify(sentence)
	}
}

func (r *Resolved) patience() time.Duration { return cmp.Or(r.StallTimeout, defaultStallTimeout) }

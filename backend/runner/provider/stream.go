package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/network/netguard"
	"keyward/internal/version"
)

const (
	defaultStallTimeout = 5 * time.Minute
	maxAttempts         = 3
	maxRetryWait        = 10 * time.Second
	// A token costs up to 400 bytes on the wire.
	maxResponseBytes = 64 << 20
)

var direct = &http.Transport{ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 30 * time.Second}

// A format is one maker's wire format.
//
// Streams are read by the SDKs' ssestream packages. Their clients are not
// imported: those read the environment, and OpenAI's alone would add 23 MB to
// the program and slow the start of every command.
type format interface {
	route(header http.Header) (path string)
	body(r *Resolved, request Request) object
	events(response *http.Response) eventStream
	// take adds an event to the draft, and reports whether it was the last.
	take(event *jsonv.Value, d *draft) (last bool)
}

type eventStream interface {
	Next() bool
	Current() json.RawMessage
	Err() error
}

// Stream asks for the model's next turn, and passes its text to onText, if given, as it arrives.
// An error is a *fault.Error, and comes with the text so far but with no tool calls.
// If ctx ended the turn, the error wraps ctx.Err().
func (r *Resolved) Stream(ctx context.Context, request Request, onText func(string)) (Reply, error) {
	if r.key != nil {
		var err error
		r = new(*r)
		if r.sent, err = r.key.ForProvider(netguard.Origin(r.address)); err != nil {
			return Reply{}, fault.From(err)
		}
	}
	d := &draft{model: r.Model, onText: onText}
	if err := r.converse(ctx, request, d); err != nil {
		return d.textOnly(), marked(r.explain(ctx, err), err)
	}
	return d.reply(), nil
}

func (r *Resolved) converse(ctx context.Context, request Request, d *draft) error {
	if r.bearer() == "" && r.entry.Type != OpenAICompatible {
		return errNoKey
	}
	var wire format = openAIFormat{}
	if r.entry.Type == Anthropic {
		wire = anthropicFormat{}
	}
	request.Messages = mend(request.Messages, r.vision)
	body := wire.body(r, request)
	r.mergeParams(body)

	wait := time.Duration(r.entry.RequestDelayMs) * time.Millisecond
	for attempt := 1; ; attempt++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		err := r.attempt(ctx, wire, body, d)
		// Only a refusal is tried again: anything later may have been paid for.
		refused, isRefusal := errors.AsType[*refusal](err)
		if !isRefusal || attempt == maxAttempts {
			return err
		}
		if giveWay(body, refused) {
			continue
		}
		if wait = refused.wait(attempt); !refused.passing() || wait > maxRetryWait {
			return err
		}
	}
}

func (r *Resolved) attempt(ctx context.Context, wire format, body object, d *draft) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(r.patience(), func() { cancel(errStalled) })
	defer stall.Stop()
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), errStalled) {
			err = errStalled
		}
	}()

	response, err := r.post(ctx, wire, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	if response.StatusCode != http.StatusOK {
		return refusalOf(response)
	}
	events, heard := wire.events(response), false
	// Keep-alives are not events, so they cannot hold a turn open for ever.
	for events.Next() {
		stall.Stop()
		heard = true
		if wire.take(valueOf(events.Current()), d) || d.failure != nil {
			break
		}
		stall.Reset(r.patience())
	}
	switch {
	case d.failure != nil:
		return d.failure
	case d.finished:
		return nil
	case !heard && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		return errNotAStream
	}
	return brokenStream(events.Err())
}

func (r *Resolved) post(ctx context.Context, wire format, body object) (*http.Response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"keyward/" + version.Version}}
	address := r.address.JoinPath(wire.route(header))
	address.User = nil
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if user := r.address.User; r.bearer() != "" {
		header.Set("Authorization", "Bearer "+r.bearer())
	} else if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	transport := r.Transport
	if transport == nil {
		transport = direct
	}
	// Without an http.Client, no redirect can take the key elsewhere.
	return transport.RoundTrip(request)
}

// bearer is the key without the line ending that a paste often brings.
func (r *Resolved) bearer() string { return r.sent.Reveal() }

func (r *Resolved) patience() time.Duration { return cmp.Or(r.StallTimeout, defaultStallTimeout) }

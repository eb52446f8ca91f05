// Package model is a scripted language model on loopback. It speaks Anthropic's messages, and OpenAI's
// chat completions and responses, chosen by the path. New takes any provider's requests; Strict stands in for one.
package model

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Turn is one answer. Text and calls are sent first, then any Stall, BreakOff or Error.
type Turn struct {
	Thinking string
	Text     string
	Calls    []Call
	// Truncated ends the turn as if it had reached the token limit.
	Truncated bool
	// Stop is a reason to end with, in the format's own word.
	Stop string
	// Whole answers with plain JSON, even if a stream was asked for.
	Whole bool
	// InputTokens and OutputTokens are 10 and 5 unless given. A strict server counts its input.
	InputTokens, OutputTokens int

	// Status answers with that code instead of a stream. Clients retry 429 and 5xx,
	// and each retry takes a turn of its own.
	Status int
	// Error is the message of a Status, which by default repeats the key as real
	// providers do. Without a Status, it is sent as an event in the stream.
	Error string
	// Body is the whole body of a Status.
	Body string
	// Header is added to the response.
	Header http.Header
	// Stall goes silent until the client gives up.
	Stall bool
	// BreakOff drops the connection.
	BreakOff bool
	// Unfinished ends the response properly, but without the closing events.
	Unfinished bool
}

// Call is a use of a tool. Arguments are sent as they are, so they can be malformed.
type Call struct {
	// ID is made up unless given.
	ID        string
	Name      string
	Arguments string
}

// Say is a turn of plain text.
func Say(text string) Turn { return Turn{Text: text} }

// Use is a turn that calls one tool.
func Use(tool, arguments string) Turn {
	return Turn{Calls: []Call{{Name: tool, Arguments: arguments}}}
}

// Cleaner is the part of a test that stops the server at the end.
type Cleaner interface{ Cleanup(func()) }

// Server answers by its script, and refuses a conversation that a real provider would.
type Server struct {
	// Maker is the provider that a strict server stands in for.
	Maker Maker

	http      *httptest.Server
	transport *http.Transport
	script    func(Request) Turn
	closing   chan struct{}

	mu       sync.Mutex
	requests []Request
	steps    int
	refusals []string
	limits   limits

	media        []MediaRequest
	mediaAnswers []http.HandlerFunc
}

// New starts a server that asks script for each turn, concurrently if requests overlap.
func New(t Cleaner, script func(Request) Turn) *Server {
	s := newServer(t, script)
	s.http.Start()
	// What DialTLSContext returns counts as secured, so https needs no certificate.
	s.transport.DialTLSContext = s.transport.DialContext
	return s
}

func newServer(t Cleaner, script func(Request) Turn) *Server {
	s := &Server{script: script, closing: make(chan struct{})}
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", s.http.Listener.Addr().String())
	}}
	t.Cleanup(func() {
		close(s.closing)
		s.transport.CloseIdleConnections()
		s.http.Close()
	})
	return s
}

// Turns starts a server that gives the turns in order, and 400 after the last.
func Turns(t Cleaner, turns ...Turn) *Server { return New(t, InOrder(turns...)) }

// InOrder is the script of Turns. A request that the server itself refuses takes no turn.
func InOrder(turns ...Turn) func(Request) Turn {
	return func(r Request) Turn {
		if r.Step >= len(turns) {
			return Turn{Status: http.StatusBadRequest, Error: "the script has no more turns"}
		}
		return turns[r.Step]
	}
}

// URL is the provider's base URL.
func (s *Server) URL() string {
	if s.strict() {
		return s.http.URL + s.Maker.Base
	}
	return s.http.URL + "/v1"
}

// Transport brings a request for any address here. Request.Host tells where it was meant to go.
func (s *Server) Transport() http.RoundTripper { return s.transport }

// Requests are all requests for a turn so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if s.serveMedia(w, r) {
		return
	}
	if r.Method == http.MethodGet {
		s.list(w, r)
		return
	}
	request, invalid := decode(r, s.Maker == AsKimi)
	s.mu.Lock()
	refused := s.judge(&request, invalid)
	request.Index, request.Step = len(s.requests), s.steps
	if s.requests = append(s.requests, request); refused != nil {
		s.refusals = append(s.refusals, refused.message)
	} else {
		s.steps++
	}
	s.mu.Unlock()

	out := response{w, request, s}
	if refused != nil {
		out.refuse(refused)
		return
	}
	turn := s.script(request)
	out.send(turn)
	if turn.Stall {
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
	}
	if turn.BreakOff {
		panic(http.ErrAbortHandler)
	}
}

package relay

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/workspace"
	"keyward/backend/workspace/screen"
	"keyward/internal/text"
)

// host is the relay's end of one connection's tunnel. Nothing that the daemon sends changes what it allows.
type host struct {
	relay *Relay
	// verdicts has the daemon's word on each folder, and ended why the tunnel is gone.
	verdicts chan []ShareStatus
	ended    chan error

	daemon     identity.Recipient
	invitation *invitation
	stream     net.Conn
	// calls is read-locked by each call, and locked for good by close.
	calls sync.RWMutex
}

func (r *Relay) newHost() *host {
	return &host{relay: r, verdicts: make(chan []ShareStatus), ended: make(chan error, 1)}
}

// admit opens the tunnel at a connection's first question. The daemon must be a trusted one.
func (h *host) admit(ctx context.Context, stream net.Conn, daemon identity.Recipient, asked question) (*invitation, error) {
	switch {
	case h.invitation != nil && daemon != h.daemon:
		return nil, passing("the daemon changed its key in mid-connection")
	case h.invitation != nil:
		return h.invitation, nil
	case !asked.TakesFolders:
		return nil, fault.New(fault.Failed, "the daemon there is too old to take a folder").WithHint("Update Keyward on that computer.")
	}
	invited, config, err := invite(daemon)
	if err != nil {
		return nil, err
	}
	h.daemon, h.invitation, h.stream = daemon, invited, stream
	go func() { h.ended <- h.serve(ctx, tls.Server(stream, config)) }()
	return invited, nil
}

// close returns when every call and screen has ended, with all its processes.
func (h *host) close() {
	if h.stream != nil {
		_ = h.stream.Close()
	}
	h.calls.Lock()
	for _, f := range h.relay.folders {
		f.screen.close()
	}
}

func (h *host) serve(ctx context.Context, secured *tls.Conn) error {
	greeting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if secured.HandshakeContext(greeting) != nil {
		return passing("the other end did not prove that it is the daemon that you trust")
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+offerRoute, h.offer)
	routes.HandleFunc("POST "+verdictsRoute, h.hear)
	routes.HandleFunc("POST /folders/{number}/{name}", h.call)
	one := make(oneConnection, 1)
	one <- secured
	server := &http.Server{
		Handler: routes, HTTP2: lively(), ReadHeaderTimeout: patience, MaxHeaderBytes: 4 << 10,
		ErrorLog:    slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				close(one)
			}
		},
	}
	return server.Serve(one)
}

// oneConnection is a listener that fails once its connection has ended.
type oneConnection chan net.Conn

func (o oneConnection) Accept() (net.Conn, error) {
	if connection, open := <-o; open {
		return connection, nil
	}
	return nil, net.ErrClosed
}

func (oneConnection) Close() error   { return nil }
func (oneConnection) Addr() net.Addr { return &net.UnixAddr{} }

func (h *host) offer(w http.ResponseWriter, _ *http.Request) {
	offered := offer{ID: h.relay.id}
	for _, f := range h.relay.folders {
		offered.Folders = append(offered.Folders, f.offered)
	}
	_ = json.NewEncoder(w).Encode(offered) // the daemon has gone
}

func (h *host) hear(w http.ResponseWriter, r *http.Request) {
	var problems []string
	if json.NewDecoder(io.LimitReader(r.Body, maxFrame)).Decode(&problems) != nil || len(problems) != len(h.relay.folders) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	var statuses []ShareStatus
	for i, f := range h.relay.folders {
		statuses = append(statuses, ShareStatus{f.Share, text.Line(text.Shorten(problems[i], 300))})
	}
	select {
	case h.verdicts <- statuses:
	case <-r.Context().Done():
	}
}

func (h *host) call(w http.ResponseWriter, r *http.Request) {
	if !h.calls.TryRLock() {
		return
	}
	defer h.calls.RUnlock()
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	c := &incoming{body: io.LimitReader(r.Body, maxCall), stop: stop, reply: w}
	result, err := h.carryOut(ctx, r.PathValue("number"), r.PathValue("name"), c)
	encoded, _ := json.Marshal(result) // plain data always encodes

	_ = c.send(replyLine{Result: encoded, Failure: failureOf(err)}) // the daemon has gone
}

// carryOut knows every call that there is. The folder itself holds each to the limits of its share.
func (h *host) carryOut(ctx context.Context, number, name string, c *incoming) (any, error) {
	if _, err := h.relay.trusting(h.daemon); err != nil {
		return nil, fault.New(fault.Refused, "the relay cannot tell that its owner still trusts this daemon")
	}
	at, err := strconv.Atoi(number)
	if err != nil || at < 0 || at >= len(h.relay.folders) {
		return nil, fault.New(fault.Refused, "the relay offers no such folder")
	}
	f := h.relay.folders[at]
	switch name {
	case listCall:
		return handle(ctx, c, f, workspace.Workspace.List)
	case readCall:
		return handle(ctx, c, f, workspace.Workspace.Read)
	case searchCall:
		return handle(ctx, c, f, workspace.Workspace.Search)
	case changeCall:
		return handle(ctx, c, f, inTurn(f, workspace.Workspace.Change))
	case execCall:
		return handle(ctx, c, f, inTurn(f, c.exec(f)))
	case screenCall:
		return handle(ctx, c, f, func(_ workspace.Workspace, ctx context.Context, action screen.Action) (screen.Picture, error) {
			return f.act(ctx, action)
		})
	}
	return nil, fault.New(fault.Refused, "the relay does not know the call %.40q", name)
}

type method[Request, Result any] = func(workspace.Workspace, context.Context, Request) (Result, error)

func handle[Request, Result any](ctx context.Context, c *incoming, f *folder, call method[Request, Result]) (any, error) {
	var request Request
	decoder := json.NewDecoder(c.body)
	decoder.DisallowUnknownFields() // what a newer daemon adds may narrow the call
	if err := decoder.Decode(&request); err != nil {
		return nil, fault.New(fault.Refused, "the relay cannot read the call: %s", text.Shorten(err.Error(), 200)).
			WithHint("It is too large, or the relay's Keyward is older than the daemon's.")
	}
	go func() {
		_, _ = io.Copy(io.Discard, c.body)
		c.stop()
	}()
	// It is opened anew for each call, since its owner may move it, replace it, or add what must be guarded.
	opened, err := workspace.OpenGranted(f.options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return call(opened, ctx, request)
}

// inTurn has a call wait until no other command or change is under way, so that a daemon cannot multiply the sandbox's limits.
func inTurn[Request, Result any](f *folder, call method[Request, Result]) method[Request, Result] {
	return func(opened workspace.Workspace, ctx context.Context, request Request) (none Result, _ error) {
		select {
		case f.turn <- struct{}{}:
			defer func() { <-f.turn }()
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return none, ctx.Err()
		}
		return call(opened, ctx, request)
	}
}

// incoming is one call from the daemon.
type incoming struct {
	body  io.Reader
	stop  func()
	mu    sync.Mutex
	reply http.ResponseWriter
}

func (c *incoming) send(line replyLine) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := json.NewEncoder(c.reply).Encode(line); err != nil {
		return err
	}
	return http.NewResponseController(c.reply).Flush()
}

func (c *incoming) exec(f *folder) method[execRequest, workspace.Ended] {
	return func(opened workspace.Workspace, ctx context.Context, request execRequest) (workspace.Ended, error) {
		streams := workspace.Streams{Stdout: output{c, false}, Stderr: output{c, !request.Merged}}
		ended, err := opened.Exec(ctx, request.Command, streams)
		for _, note := range ended.Notes {
			if f.warn != nil {
				f.warn(note.Text)
			}
		}
		return ended, err
	}
}

type output struct {
	call     *incoming
	isStderr bool
}

func (o output) Write(piece []byte) (int, error) {
	line := replyLine{Stdout: piece}
	if o.isStderr {
		line = replyLine{Stderr: piece}
	}
	return len(piece), o.call.send(line)
}

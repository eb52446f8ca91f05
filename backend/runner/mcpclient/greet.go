package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"keyward/internal/version"
)

// lastWithSessions is the newest version of the protocol that begins with initialize. Later ones begin with a probe.
const lastWithSessions = "2025-11-25"

// probeTimeout is how long a remote server may be silent before it is taken for an older one.
var probeTimeout = 10 * time.Second

// greet finds the version of the protocol that the server speaks.
func (s *Session) greet(ctx context.Context) error {
	if s.remote != nil {
		return s.greetRemote(ctx)
	}
	// A program is not probed first. Older ones exit or hang at a probe, and a silent one cannot be told from npx at its download.
	err := s.greetProgram(ctx, lastWithSessions)
	if refusal, answered := errors.AsType[*jsonrpc.Error](err); answered && wantsProbe(refusal) {
		return s.greetProgram(ctx, "")
	}
	return err
}

func wantsProbe(refusal *jsonrpc.Error) bool {
	switch refusal.Code {
	case mcp.CodeUnsupportedProtocolVersion, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, jsonrpc.CodeInvalidRequest:
		return true
	default:
		return false
	}
}

func (s *Session) greetProgram(ctx context.Context, protocol string) error {
	started, err := s.restart(ctx)
	if err != nil {
		return err
	}
	return s.join(ctx, started.transport(), protocol)
}

// restart leaves no program running if the session is closed meanwhile.
func (s *Session) restart(ctx context.Context) (*program, error) {
	variables := environment(ctx, s.options.Cache)
	s.starting.Lock()
	defer s.starting.Unlock()
	if old := s.program.Load(); old != nil {
		if err := old.stop(); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(s.open.Err(), ctx.Err()); err != nil {
		return nil, err
	}
	started, err := start(s.server, s.credentials, variables, &s.log, s.jail)
	s.program.Store(started)
	return started, err
}

func (s *Session) greetRemote(ctx context.Context) error {
	address, client := s.remote.address.String(), &http.Client{Transport: s.remote}
	// The tools are listed again before each turn, so no stream is held open for news of them.
	transport := &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 1}
	// The SDK goes on with initialize if the probe is refused, and would wait for ever at silence.
	probing, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := s.join(probing, transport, "")
	if err != nil && probing.Err() != nil && ctx.Err() == nil {
		if err = s.join(ctx, transport, lastWithSessions); err != nil && ctx.Err() == nil {
			err = s.join(ctx, transport, "") // a newer one that was only slow to wake
		}
	}
	if err == nil || errors.Is(err, errUnauthorized) || errors.Is(err, errElsewhere) || ctx.Err() != nil {
		return err
	}
	// The first version had an event stream at this address, which says where to post.
	waiting, stop := context.WithTimeout(ctx, probeTimeout)
	defer stop()
	older := s.join(waiting, &mcp.SSEClientTransport{Endpoint: address, HTTPClient: client}, lastWithSessions)
	if older == nil || errors.Is(older, errUnauthorized) {
		return older
	}
	return err
}

// join makes a new connection the session's own.
func (s *Session) join(ctx context.Context, transport mcp.Transport, protocol string) error {
	client := mcp.NewClient(&mcp.Implementation{Name: "keyward", Version: version.Version}, &mcp.ClientOptions{
		// No capabilities: a server may not ask for files, the model or the owner.
		Capabilities: &mcp.ClientCapabilities{},
		// With a handler the SDK asks to hear of changes, and drops its cached list at each.
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {},
	})
	joined, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		return err
	}
	stop := context.AfterFunc(s.open, func() { joined.Close() })
	if old := s.client.Swap(joined); old != nil {
		go old.Close()
	}
	go func() {
		_ = joined.Wait()
		if stop(); s.remote == nil {
			s.disconnect()
		}
	}()
	return nil
}

// ask makes a request, and makes it again in a new session if a remote server refused it unheard.
func (s *Session) ask(ctx context.Context, request func(*mcp.ClientSession) error) error {
	client := s.client.Load()
	err := request(client)
	if s.remote == nil || !errors.Is(err, errExpired) {
		return err
	}
	s.starting.Lock()
	if err = nil; s.client.Load() == client { // or another call has just done it
		err = s.greet(ctx)
	}
	s.starting.Unlock()
	if err != nil {
		return err
	}
	return request(s.client.Load())
}

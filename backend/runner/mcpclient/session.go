package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
	"keyward/internal/text"
)

const (
	// startTimeout allows for npx or uvx downloading the server.
	startTimeout = 2 * time.Minute
	quotedBytes  = 600
)

// SignInNeeded is the code of a server's refusal to answer a stranger.
const SignInNeeded fault.Code = "sign_in_needed"

// Options are what a server is reached with.
type Options struct {
	Secrets Secrets
	// Keep seals the tokens of a sign-in.
	Keep func(name string, value secret.Text) error
	// Client, which may be nil, is for a remote server and its sign-in.
	Client *http.Client
	// Cache is a folder in which npx and uvx keep what they download. Without one, they download at each start.
	Cache string
	// Sandbox is nil for a program that runs with its owner's rights.
	Sandbox *Confinement
}

// Session is a connection to one server. Calls may overlap.
type Session struct {
	server      Server
	options     Options
	credentials *credentials
	log         tail
	jail        *jail
	// One of remote and program is nil. starting is held while the program or the client is replaced.
	remote   *remote
	program  atomic.Pointer[program]
	client   atomic.Pointer[mcp.ClientSession]
	starting sync.Mutex
	offered  atomic.Pointer[offer]

	// open ends with Close, and connected also when the server goes away.
	open, connected   context.Context
	close, disconnect context.CancelFunc
	closeOnce         sync.Once
}

// Connect starts or reaches the server and lists its tools. ctx bounds only that. All errors are *fault.Error.
func Connect(ctx context.Context, server Server, options Options) (_ *Session, err error) {
	if err := server.NotRun(); err != nil {
		return nil, err
	}
	s := &Session{server: server, options: options}
	if options.Sandbox != nil {
		if err := s.confine(); err != nil {
			return nil, err
		}
	}
	if s.credentials, err = server.credentials(s.options.Secrets); err != nil {
		s.jail.close()
		return nil, err
	}
	if server.Remote() {
		if s.remote, err = server.remote(s.credentials, options.Client); err == nil {
			s.remote.tokens, err = storedTokens(s)
		}
		if err != nil {
			return nil, fault.From(fmt.Errorf("%s cannot be used: %w", server.label(), err))
		}
	}
	s.open, s.close = context.WithCancel(context.Background())
	s.connected, s.disconnect = context.WithCancel(s.open)
	err = s.await(ctx, startTimeout, func(ctx context.Context) error {
		if err := s.greet(ctx); err != nil {
			return err
		}
		return s.list(ctx)
	})
	if err != nil {
		if s.Close(); s.jail != nil {
			err = s.hindered(fault.From(err), true)
		}
		return nil, err
	}
	return s, nil
}

func (s *Session) list(ctx context.Context) error {
	return s.ask(ctx, func(client *mcp.ClientSession) error {
		tools, ownNames, err := listTools(ctx, s.server.Name, client)
		if err == nil && ctx.Err() == nil {
			s.offered.Store(&offer{tools, ownNames})
		}
		return err
	})
}

// Refresh lists the tools again. A program that is too busy to answer keeps those that it had; any other failure ends the session.
func (s *Session) Refresh(ctx context.Context) {
	const patience = 10 * time.Second
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := s.await(bounded, startTimeout, s.list); err != nil && ctx.Err() == nil && (s.remote != nil || bounded.Err() == nil) {
		s.disconnect()
	}
}

// Tools are those that the server had when it was connected or last refreshed.
func (s *Session) Tools() []Tool { return slices.Clone(s.offered.Load().tools) }

// Protocol is the version that the server speaks.
func (s *Session) Protocol() string { return shown(s.client.Load().InitializeResult().ProtocolVersion) }

// Log is the end of what the program has written beside its messages, without its secrets.
func (s *Session) Log() string {
	const shownBytes = 2000
	return lastOf(strings.TrimSpace(s.credentials.redact(s.log.String())), shownBytes)
}

func lastOf(words string, most int) string {
	if len(words) > most {
		words = "…" + words[len(words)-most:]
	}
	return strings.ToValidUTF8(words, "")
}

// Ended reports whether the server has gone. Close the session and connect again.
func (s *Session) Ended() bool { return s.connected.Err() != nil }

// Call runs one of Tools. isError is the tool's own verdict, and err means that it gave none.
// The result is not redacted.
func (s *Session) Call(ctx context.Context, tool, argsJSON string) (result string, isError bool, err error) {
	name, known := s.offered.Load().ownNames[tool]
	if !known {
		return "", false, fault.New(fault.Usage, "%s has no tool %s", s.server.label(), shown(tool)).WithCode(fault.NotFound)
	}
	args, err := jsonv.Parse(cmp.Or(argsJSON, "{}"))
	if err != nil || args.Kind() != jsonv.Object {
		return "", false, fault.New(fault.Usage, "the arguments of %s are not a JSON object", shown(tool))
	}
	var answer *mcp.CallToolResult
	err = s.await(ctx, s.server.CallTimeout, func(ctx context.Context) error {
		return s.ask(ctx, func(client *mcp.ClientSession) (err error) {
			answer, err = client.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args.JSON())})
			return err
		})
	})
	if err != nil {
		return "", false, err
	}
	return textOf(answer), answer.IsError, nil
}

// await runs work apart, because a write to a program that has stopped reading ignores any context.
func (s *Session) await(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(s.open, cancel)()
	done := make(chan error, 1)
	if s.open.Err() != nil { // the work could finish before it heard of that
		done <- s.open.Err()
	} else {
		go func() { done <- work(bounded) }()
	}
	var err error
	select {
	case err = <-done:
	case <-bounded.Done():
		err = bounded.Err()
	}

	name, program := s.server.label(), s.program.Load()
	answered, _ := errors.AsType[*jsonrpc.Error](err)
	sandbox, _ := errors.AsType[unstarted](err)
	switch {
	case err == nil:
		return nil
	case s.open.Err() != nil:
		return fault.New(fault.Failed, "%s has been closed", name)
	case ctx.Err() != nil:
		return fault.New(fault.Failed, "stopped waiting for %s: %w%s", name, ctx.Err(), s.lastWords())
	case bounded.Err() != nil:
		return fault.New(fault.Failed, "%s did not answer within %s%s", name, limit, s.lastWords())
	case errors.Is(err, errElsewhere):
		return fault.New(fault.Refused, "%s failed: %s", name, errElsewhere).WithHint("Correct its address.")
	case errors.Is(err, errUnauthorized):
		return s.unauthorized()
	case errors.Is(err, exec.ErrNotFound):
		return fault.New(fault.Failed, "%s needs the program %s, which was not found", name, shown(s.server.words[0])).
			WithHint("Install it, or give its whole path.")
	case sandbox.cause != nil:
		return s.unconfinable(sandbox.cause)
	case s.remote == nil && program == nil:
		return fault.New(fault.Failed, "%s could not start: %s", name, s.quote(err))
	// The pipe closes a moment before the exit can be seen.
	case program != nil && (answered == nil || s.Ended()) && program.exitsWithin(grace):
		s.disconnect()
		return fault.New(fault.Failed, "%s has ended (%s)%s", name, program.status, s.lastWords())
	}
	return fault.New(fault.Failed, "%s failed: %s%s", name, s.quote(err), s.lastWords())
}

func (s *Session) quote(err error) string {
	return text.Line(text.Shorten(s.credentials.redact(err.Error()), quotedBytes))
}

func (s *Session) unauthorized() error {
	failure := fault.New(fault.Failed, "%s needs you to sign in", s.server.label()).WithHint("If it takes a key instead, give it one.")
	if s.remote.tokens != nil {
		failure = fault.New(fault.Failed, "%s no longer takes your sign-in", s.server.label())
	} else if len(s.remote.header) > 0 {
		failure = fault.New(fault.Failed, "%s refused its key", s.server.label()).WithCure("replace the key", "secret set", "FILE", "NAME")
	}
	return failure.WithCode(SignInNeeded).WithCure("sign in", "mcp login", "FILE", text.Pasteable(s.server.Name, "NAME"))
}

func (s *Session) lastWords() string {
	words := strings.Join(strings.Fields(s.Log()), " ")
	if words == "" {
		return ""
	}
	return "; it last wrote: " + text.Line(lastOf(words, quotedBytes))
}

// Close ends the calls in progress, and a program with its children and its home folder.
func (s *Session) Close() (err error) {
	s.closeOnce.Do(func() {
		if s.close(); s.remote != nil {
			return
		}
		s.starting.Lock()
		defer s.starting.Unlock()
		defer s.jail.close()
		if program := s.program.Load(); program != nil {
			if failure := program.stop(); failure != nil {
				err = fault.New(fault.Failed, "%s was stopped, but %s", s.server.label(), s.quote(failure))
			}
		}
	})
	return err
}

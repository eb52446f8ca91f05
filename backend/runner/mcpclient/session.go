package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/internal/text"
	"keyward/internal/version"
)

const (
	// startTimeout allows for npx or uvx downloading the server.
	startTimeout = 2 * time.Minute
	quotedBytes  = 600
)

// Session is a connection to one server. Calls may overlap.
type Session struct {
	server      Server
	credentials *credentials
	program     *program // nil for a remote server
	client      *mcp.ClientSession
	tools       []Tool
	ownNames    map[string]string

	// open ends with Close, and connected also when the server goes away.
	open, connected   context.Context
	close, disconnect context.CancelFunc
	closeOnce         sync.Once
}

// Connect starts or reaches the server and lists its tools. ctx bounds only that.
// client, which may be nil, is for a remote server. All errors are *fault.Error.
func Connect(ctx context.Context, server Server, secrets Secrets, client *http.Client) (*Session, error) {
	if err := server.NotRun(); err != nil {
		return nil, err
	}
	s := &Session{server: server}
	var err error
	if s.credentials, err = server.credentials(secrets); err != nil {
		return nil, err
	}
	var transport mcp.Transport
	if server.Remote() {
		transport, err = server.remoteTransport(s.credentials, client)
	} else if s.program, err = start(server, s.credentials); err == nil {
		transport = s.program.transport()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fault.New(fault.Failed, "%s needs the program %s, which was not found", server.label(), shown(server.words[0])).
			WithHint("Install it, or add its folder to PATH.")
	} else if err != nil {
		return nil, fault.New(fault.Failed, "%s could not start: %s", server.label(), s.quote(err))
	}

	s.open, s.close = context.WithCancel(context.Background())
	s.connected, s.disconnect = context.WithCancel(s.open)
	if err := s.await(ctx, startTimeout, func(ctx context.Context) error { return s.greet(ctx, transport) }); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) greet(ctx context.Context, transport mcp.Transport) error {
	// No capabilities: a server may not ask for files, the model or the owner.
	client, err := mcp.NewClient(&mcp.Implementation{Name: "keyward", Version: version.Version},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	context.AfterFunc(s.open, func() { client.Close() })
	go func() {
		_ = client.Wait()
		s.disconnect()
	}()
	s.client = client
	s.tools, s.ownNames, err = listTools(ctx, s.server.Name, client)
	return err
}

// Tools are those that the server had when it was connected.
func (s *Session) Tools() []Tool { return slices.Clone(s.tools) }

// Ended reports whether the server has gone. Close the session and connect again.
func (s *Session) Ended() bool { return s.connected.Err() != nil }

// Call runs one of Tools. isError is the tool's own verdict, and err means that it gave none.
// The result is not redacted.
func (s *Session) Call(ctx context.Context, tool, argsJSON string) (result string, isError bool, err error) {
	name, known := s.ownNames[tool]
	if !known {
		return "", false, fault.New(fault.Usage, "%s has no tool %s", s.server.label(), shown(tool)).WithCode(fault.NotFound)
	}
	args, err := jsonv.Parse(cmp.Or(argsJSON, "{}"))
	if err != nil || args.Kind() != jsonv.Object {
		return "", false, fault.New(fault.Usage, "the arguments of %s are not a JSON object", shown(tool))
	}
	var answer *mcp.CallToolResult
	err = s.await(ctx, s.server.CallTimeout, func(ctx context.Context) (err error) {
		answer, err = s.client.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args.JSON())})
		return err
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
	go func() { done <- work(bounded) }()
	var err error
	select {
	case err = <-done:
	case <-bounded.Done():
		err = bounded.Err()
	}

	name := s.server.label()
	answered, _ := errors.AsType[*jsonrpc.Error](err)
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
	// The pipe closes a moment before the exit can be seen.
	case s.program != nil && (answered == nil || s.Ended()) && s.program.exitsWithin(grace):
		s.disconnect()
		return fault.New(fault.Failed, "%s has ended (%s)%s", name, s.program.status, s.lastWords())
	}
	return fault.New(fault.Failed, "%s failed: %s%s", name, s.quote(err), s.lastWords())
}

func (s *Session) quote(err error) string {
	return text.Line(text.Shorten(s.credentials.redact(err.Error()), quotedBytes))
}

func (s *Session) lastWords() string {
	if s.program == nil {
		return ""
	}
	words := strings.Join(strings.Fields(s.credentials.redact(s.program.stderr.String())), " ")
	if words == "" {
		return ""
	}
	if len(words) > quotedBytes {
		words = "…" + strings.ToValidUTF8(words[len(words)-quotedBytes:], "")
	}
	return "; it last wrote: " + text.Line(words)
}

// Close ends the calls in progress, and a program with its children and its home folder.
func (s *Session) Close() (err error) {
	s.closeOnce.Do(func() {
		s.close()
		if s.program == nil {
			return
		}
		if failure := s.program.stop(); failure != nil {
			err = fault.New(fault.Failed, "%s was stopped, but %s", s.server.label(), s.quote(failure))
		}
	})
	return err
}

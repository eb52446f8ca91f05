package runner_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/jsonv"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/sandbox"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
	"keyward/internal/testkit/model"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfWorker()
	mcpserver.ServeIfAsked()
	m.Run()
}

const providerKey, canary = "sk-PROVIDER-0123456789", "ghp_CANARY/0123456789+abc"

// scene is an agent in auto mode, with a scripted model and a pretend internet.
type scene struct {
	*testing.T
	*runner.Runner
	owner Person
	path  string
	model *model.Server
	web   *web

	mu     sync.Mutex
	script []model.Turn
	// answer is the owner's to every question.
	answer    gate.Answer
	questions []gate.Question
	events    []runner.Event
}

func newScene(t *testing.T, settings ...string) *scene {
	s := &scene{T: t, owner: NewPerson(t), path: filepath.Join(t.TempDir(), "scout.adf"), web: newWeb(t), answer: gate.Deny}
	s.model = model.New(t, func(model.Request) (turn model.Turn) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.script) == 0 {
			return model.Say("done")
		}
		turn, s.script = s.script[0], s.script[1:]
		return turn
	})
	created := s.owner.Create(t, s.path, "provider:p:apiKey", providerKey, "token", canary)
	s.configure("providers", `[{"id":"p","type":"anthropic","defaultModel":"m"}]`, "model.provider", `"p"`)
	s.configure(settings...)
	s.Runner = runner.Of(created.Source())
	s.ModelTransport, s.Network.Resolver, s.Network.Dialer = s.model.Transport(), s.web, s.web
	t.Cleanup(s.Close)
	return s
}

func (s *scene) configure(settings ...string) { s.owner.Configure(s.T, s.path, settings...) }

func (s *scene) agent() *agent.Agent { return s.owner.Open(s.T, s.path) }

func (s *scene) watch(event runner.Event) {
	if s.events = append(s.events, event); event.Kind == runner.QuestionEvent {
		s.questions = append(s.questions, *event.Question)
		if s.answer != "" {
			OK(s.T, s.Board.Answer(event.Question.ID, s.answer))
		}
	}
}

func (s *scene) chat(turns ...model.Turn) (runner.Outcome, error) {
	s.mu.Lock()
	s.script, s.questions, s.events = turns, nil, nil
	s.mu.Unlock()
	return s.Chat(s.Context(), "go on", s.watch)
}

// use has the model call one tool, and returns what the model is then told.
func (s *scene) use(tool, arguments string) model.Result {
	s.Helper()
	_, err := s.chat(model.Use(tool, arguments))
	OK(s.T, err)
	requests := s.model.Requests()
	return requests[len(requests)-1].Last().Results[0]
}

func (s *scene) works(tool, arguments string) string {
	s.Helper()
	result := s.use(tool, arguments)
	if result.IsError {
		s.Fatalf("%s %s failed: %s", tool, arguments, result.Content)
	}
	return result.Content
}

func (s *scene) refused(tool, arguments, words string) {
	s.Helper()
	if result := s.use(tool, arguments); !result.IsError || !strings.Contains(result.Content, words) {
		s.Errorf("%s %s gave %q, want a failure with %q", tool, arguments, result.Content, words)
	}
}

// code gives the script's result, or the code of what it threw.
func (s *scene) code(source string) string {
	s.Helper()
	s.questions = nil
	result, err := s.Code(s.Context(), "test.js", `try {`+source+`} catch (error) { return error.code }`, s.watch)
	OK(s.T, err)
	return strings.Trim(result.JSON, `"`)
}

func quoted(text string) string { return jsonv.NewString(text).JSON() }

// web answers for every name and address from one loopback server, and echoes what it is sent.
type web struct {
	server *httptest.Server
	mu     sync.Mutex
	// seen is each request as text, host first.
	seen []string
}

func newWeb(t *testing.T) *web {
	w := &web{}
	w.server = httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		whole := fmt.Sprintf("%s %s %s %s %s", r.Host, r.Method, r.URL, r.Header, Must(io.ReadAll(r.Body)))
		w.mu.Lock()
		w.seen = append(w.seen, whole)
		w.mu.Unlock()
		if to := r.URL.Query().Get("redirect"); to != "" {
			http.Redirect(response, r, to, http.StatusFound)
			return
		}
		response.Header().Set("X-Echo", r.Header.Get("Authorization"))
		_, _ = io.WriteString(response, whole)
	}))
	t.Cleanup(w.server.Close)
	return w
}

func (w *web) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if strings.HasPrefix(host, "inside.") {
		return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, nil
	}
	return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
}

func (w *web) DialContext(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, w.server.Listener.Addr().String())
}

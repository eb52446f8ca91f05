package model

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Maker is a provider as its users meet it.
type Maker struct {
	Name string
	// Type is the type of provider that it is set up as, and Base the path of its address.
	Type, Base string
	// Model is one that it has. Only Azure insists on it.
	Model string
	// Keyless is set for a server on one's own computer.
	Keyless bool
	// thinksIn is the member of a chat message in which it sends its reasoning.
	thinksIn string
}

const compatible = "openai-compatible"

// The makers that have a stand-in.
var (
	AsAnthropic  = Maker{Name: "anthropic", Type: "anthropic", Model: "claude-fable-5-1"}
	AsOpenAI     = Maker{Name: "openai", Type: "openai", Base: "/v1", Model: "gpt-6-astra"}
	AsAzure      = Maker{Name: "azure", Type: "openai", Base: "/openai/v1", Model: "my-deployment"}
	AsGemini     = Maker{Name: "gemini", Type: compatible, Base: "/v1beta/openai", Model: "gemini-3-pro"}
	AsOpenRouter = Maker{Name: "openrouter", Type: "openrouter", Base: "/api/v1", Model: "google/gemini-3-pro", thinksIn: "reasoning"}
	AsDeepSeek   = Maker{Name: "deepseek", Type: compatible, Base: "/v1", Model: "deepseek-v4", thinksIn: "reasoning_content"}
	AsKimi       = Maker{Name: "kimi", Type: compatible, Base: "/v1", Model: "kimi-k2", thinksIn: "reasoning_content"}
	AsCerebras   = Maker{Name: "cerebras", Type: compatible, Base: "/v1", Model: "gpt-oss-120b", thinksIn: "reasoning"}
	AsMistral    = Maker{Name: "mistral", Type: compatible, Base: "/v1", Model: "mistral-large"}
	AsOllama     = Maker{Name: "ollama", Type: compatible, Base: "/v1", Model: "qwen3", Keyless: true, thinksIn: "reasoning"}
	AsLlamaCpp   = Maker{Name: "llama.cpp", Type: compatible, Base: "/v1", Model: "qwen3", Keyless: true, thinksIn: "reasoning_content"}
	AsLMStudio   = Maker{Name: "lmstudio", Type: compatible, Base: "/v1", Model: "qwen3", Keyless: true, thinksIn: "reasoning"}
)

// WithoutTools is a model of Ollama's that takes no tools.
const WithoutTools = "gemma2"

// Makers lists them all.
func Makers() []Maker {
	return []Maker{
		AsAnthropic, AsOpenAI, AsAzure, AsGemini, AsOpenRouter, AsDeepSeek, AsKimi, AsCerebras, AsMistral, AsOllama, AsLlamaCpp, AsLMStudio,
	}
}

// Strict starts a stand-in for one provider, over HTTPS. It thinks unasked, signs its reasoning as that provider does,
// and refuses what that provider is known to refuse. Its certificate is for 127.0.0.1 and *.example.com.
func Strict(t Cleaner, maker Maker, script func(Request) Turn) *Server {
	s := newServer(t, script)
	s.Maker = maker
	s.http.StartTLS()
	roots := x509.NewCertPool()
	roots.AddCert(s.http.Certificate())
	s.transport.TLSClientConfig = &tls.Config{RootCAs: roots, ServerName: "example.com"}
	return s
}

func (s *Server) strict() bool { return s.Maker.Name != "" }

// CertFile writes a strict server's certificate, for another process's SSL_CERT_FILE.
func (s *Server) CertFile(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "stand-in.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Refusals are the messages with which the server itself has refused requests.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// limits are not applied while they are zero.
type limits struct {
	window, output int
	key            string
}

func (s *Server) limit(change func(*limits)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.limits)
}

// SetWindow bounds a strict server's prompt, at four bytes a token. Ollama drops old messages to fit, and says nothing.
func (s *Server) SetWindow(tokens int) { s.limit(func(l *limits) { l.window = tokens }) }

// SetMostOutput bounds the limit that a request may name for its answer.
func (s *Server) SetMostOutput(tokens int) { s.limit(func(l *limits) { l.output = tokens }) }

// SetKey makes a server take only this key.
func (s *Server) SetKey(key string) { s.limit(func(l *limits) { l.key = key }) }

// sign gives what only this server can make of the parts.
func (s *Server) sign(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %#v", s.http.URL, parts))
	return base64.StdEncoding.EncodeToString(sum[:18])
}

type refusal struct {
	status               int
	message, code, param string
}

func badRequest(format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

func (r *refusal) as(status int) *refusal { r.status = status; return r }

func (r *refusal) coded(code, param string) *refusal { r.code, r.param = code, param; return r }

func noRoute() *refusal {
	return badRequest("404 page not found").as(http.StatusNotFound).coded("no_route", "")
}

// judge gives the reason to refuse a request, if there is one. invalid is what reading it found.
func (s *Server) judge(r *Request, invalid error) *refusal {
	if errors.Is(invalid, errNoRoute) || (s.strict() && r.Format != "" && !s.hasRoute(r)) {
		return noRoute()
	}
	if refused := s.judgeKey(r.Key); refused != nil {
		return refused
	}
	switch id, isUnanswered := errors.AsType[unanswered](invalid); {
	case isUnanswered && r.Format == Anthropic:
		return badRequest("`tool_use` ids were found without `tool_result` blocks immediately after: %s", string(id))
	case isUnanswered:
		return badRequest("No tool output found for function call %s.", string(id))
	case invalid != nil:
		return badRequest("%v", invalid)
	case !s.strict():
		return nil
	}
	judge := map[Format]func(*Request) *refusal{Anthropic: s.judgeAnthropic, OpenAI: s.judgeChat, Responses: s.judgeResponses}[r.Format]
	return cmp.Or(s.judgeDeployment(r), judge(r), s.judgeOutput(r), s.judgeSize(r))
}

func (s *Server) hasRoute(r *Request) bool {
	path, _, _ := strings.Cut(r.Path, "?")
	switch route, under := strings.CutPrefix(path, s.Maker.Base); {
	case s.Maker == AsAzure && strings.HasPrefix(path, deployments):
		return r.Format == OpenAI && strings.Contains(r.Path, "api-version=")
	case s.Maker == AsAnthropic:
		return route == "/v1/messages"
	default:
		return under && (route == "/chat/completions" || (route == "/responses" && s.Maker.Type == "openai"))
	}
}

func (s *Server) judgeKey(key string) *refusal {
	switch {
	case key == s.limits.key && (key != "" || !s.strict() || s.Maker.Keyless), key != "" && s.limits.key == "":
		return nil
	case s.Maker == AsGemini:
		return badRequest("API key not valid. Please pass a valid API key.")
	}
	return badRequest("Incorrect API key provided: %s", key).as(http.StatusUnauthorized)
}

const deployments = "/openai/deployments/"

func (s *Server) judgeDeployment(r *Request) *refusal {
	name := r.Model
	if rest, old := strings.CutPrefix(r.Path, deployments); old {
		if r.Header.Get("Api-Key") == "" {
			return badRequest("Access token is missing, invalid or expired.").as(http.StatusUnauthorized)
		}
		name, _, _ = strings.Cut(rest, "/")
	}
	if s.Maker == AsAzure && name != s.Maker.Model {
		return badRequest("The API deployment for this resource does not exist.").as(http.StatusNotFound).coded("DeploymentNotFound", "")
	}
	return nil
}

// refuse words a refusal in the maker's shape.
func (r response) refuse(refused *refusal) {
	failure := object{"message": refused.message, "type": "invalid_request_error", "code": refused.code, "param": refused.param}
	var body any = object{"error": failure}
	switch maker := r.server.Maker; {
	case refused.code == "no_route":
		http.Error(r.w, refused.message, refused.status)
		return
	case r.request.Format == Anthropic:
		body = object{"type": "error", "error": object{"type": "invalid_request_error", "message": refused.message}}
	case maker == AsGemini:
		body = []object{{"error": object{"code": refused.status, "message": refused.message, "status": "INVALID_ARGUMENT"}}}
	case maker == AsOpenRouter && refused.code == "upstream":
		raw := fmt.Sprintf(`{"error": {"code": 400, "message": %q, "status": "INVALID_ARGUMENT"}}`, refused.message)
		body = object{"error": object{"code": refused.status, "message": "Provider returned error", "metadata": object{"raw": raw}}}
	case maker == AsMistral && refused.code == "extra_forbidden":
		body = object{"object": "error", "message": object{"detail": []object{
			{"type": refused.code, "loc": []any{"body", "messages", 1, "assistant", refused.param}, "msg": refused.message},
		}}}
	case maker == AsLlamaCpp && refused.code != "":
		failure["type"], failure["code"] = refused.code, refused.status
	case maker == AsLMStudio:
		body = object{"error": refused.message}
	}
	writeJSON(r.w, refused.status, body)
}

// list answers for the models. OpenRouter shows them to anyone, and checks a key at a route of its own.
func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	base := strings.TrimPrefix(s.URL(), s.http.URL)
	if s.Maker == AsAnthropic {
		base = "/v1"
	}
	s.mu.Lock()
	refused := s.judgeKey(keyOf(r))
	s.mu.Unlock()
	switch route := strings.TrimPrefix(r.URL.Path, base); {
	case s.Maker == AsOpenRouter && r.URL.Path == base+"/key":
	case route != "/models" || !strings.HasPrefix(r.URL.Path, base):
		refused = noRoute()
	case s.Maker == AsOpenRouter:
		refused = nil
	}
	if refused != nil {
		response{w: w, server: s}.refuse(refused)
		return
	}
	prefix := map[Maker]string{AsGemini: "models/"}[s.Maker]
	writeJSON(w, http.StatusOK, object{"object": "list", "data": []object{
		{"id": prefix + cmp.Or(s.Maker.Model, "large"), "object": "model"}, {"id": prefix + "small", "object": "model"},
	}})
}

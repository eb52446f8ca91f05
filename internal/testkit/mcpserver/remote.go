package mcpserver

import (
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// Remote is a Strict over HTTPS. The oldest version has its own transport, an event stream that says where to post.
type Remote struct {
	speaker
	// Address is its endpoint. Client trusts it, and so does a process with CertFile as its SSL_CERT_FILE.
	Address, CertFile string
	Client            *http.Client
	// Authority is nil without OAuth.
	Authority *Authority

	origin string
	// sessions has a channel of answers for each.
	sessions sync.Map
}

// Serve lasts until the test ends.
func (s Strict) Serve(t testing.TB) *Remote {
	remote, routes := &Remote{speaker: speaker{Strict: s}, CertFile: filepath.Join(t.TempDir(), "server.pem")}, http.NewServeMux()
	routes.HandleFunc("/mcp", remote.serve)
	server := serveTLS(t, routes)
	remote.origin, remote.Address, remote.Client = server.URL, server.URL+"/mcp", server.Client()
	if err := os.WriteFile(remote.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		0o600); err != nil {
		t.Fatal(err)
	}
	if s.OAuth {
		remote.Authority = newAuthority(t, remote.Address)
		routes.HandleFunc(remote.metadataPath(), func(w http.ResponseWriter, _ *http.Request) {
			reply(w, http.StatusOK, object{"resource": remote.Address, "authorization_servers": []string{remote.Authority.issuer}})
		})
	}
	return remote
}

func serveTLS(t testing.TB, handler http.Handler) *httptest.Server {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Remote) metadataPath() string {
	if s.PathOnly {
		return "/.well-known/oauth-protected-resource/mcp"
	}
	return "/about"
}

// Restart forgets every session.
func (s *Remote) Restart() { s.sessions.Clear() }

func (s *Remote) turnAway(w http.ResponseWriter, status int) {
	s.refused(fmt.Sprint(status))
	reply(w, status, object{"jsonrpc": "2.0", "id": nil, "error": object{"code": -32001, "message": http.StatusText(status)}})
}

func (s *Remote) serve(w http.ResponseWriter, r *http.Request) {
	var asked request
	switch {
	case s.OAuth && !s.Authority.admits(r.Header.Get("Authorization")):
		if w.Header().Set("WWW-Authenticate", "Bearer"); !s.PathOnly {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata=%q`, s.origin+s.metadataPath()))
		}
		s.turnAway(w, http.StatusUnauthorized)
	case s.Version == Versions()[0]:
		s.serveEvents(w, r)
	case r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&asked) != nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case s.Version == Modern && asked.Params.Meta.Version == Modern &&
		(r.Header.Get("Mcp-Method") != asked.Method || r.Header.Get("Mcp-Name") != asked.Params.Name):
		reply(w, http.StatusBadRequest, s.refuse(asked, -32020, "Header mismatch"))
	case s.Version == Modern || s.inSession(w, r, asked):
		s.respond(w, r, asked)
	}
}

func (s *Remote) inSession(w http.ResponseWriter, r *http.Request, asked request) bool {
	id := r.Header.Get("Mcp-Session-Id")
	switch _, known := s.sessions.Load(id); {
	case asked.Method == "initialize":
		id = rand.Text()
		s.sessions.Store(id, nil)
		w.Header().Set("Mcp-Session-Id", id)
	case asked.Method == "server/discover" && s.Probed != NoSuchMethod:
	case id == "":
		s.turnAway(w, http.StatusBadRequest)
		return false
	case !known:
		s.turnAway(w, http.StatusNotFound)
		return false
	}
	return true
}

func (s *Remote) respond(w http.ResponseWriter, r *http.Request, asked request) {
	switch answer := s.answer(asked); {
	case asked.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case answer == nil && s.Probed == Exit:
		panic(http.ErrAbortHandler)
	case answer == nil:
		<-r.Context().Done()
	case answer["error"] != nil && s.Version == Modern:
		reply(w, http.StatusBadRequest, answer)
	default:
		reply(w, http.StatusOK, answer)
	}
}

func (s *Remote) serveEvents(w http.ResponseWriter, r *http.Request) {
	var asked request
	stored, _ := s.sessions.Load(r.URL.Query().Get("session"))
	switch answers, known := stored.(chan object); {
	case r.Method == http.MethodGet:
		s.stream(w, r)
	case !known || json.NewDecoder(r.Body).Decode(&asked) != nil:
		s.turnAway(w, http.StatusMethodNotAllowed)
	default:
		if answer := s.answer(asked); answer != nil {
			answers <- answer
		}
		w.WriteHeader(http.StatusAccepted)
	}
}

func (s *Remote) stream(w http.ResponseWriter, r *http.Request) {
	id, answers := rand.Text(), make(chan object, 16)
	s.sessions.Store(id, answers)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: endpoint\ndata: /mcp?session=%s\n\n", id)
	for http.NewResponseController(w).Flush() == nil {
		select {
		case <-r.Context().Done():
			return
		case answer := <-answers:
			encoded, _ := json.Marshal(answer)
			fmt.Fprintf(w, "event: message\ndata: %s\n\n", encoded)
		}
	}
}

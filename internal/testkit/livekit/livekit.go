// Package livekit stands in for LiveKit's room service, and for a voice worker.
package livekit

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"keyward/backend/jsonv"
	. "keyward/internal/testkit"
)

// The one pair that the server takes.
const (
	APIKey    = "APItest"
	APISecret = "CANARY-an-api-secret-of-the-usual-length-42"
)

// Claims are a token's, and nil unless the API secret signed it.
func Claims(token string) *jsonv.Value {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil
	}
	signature := hmac.New(sha256.New, []byte(APISecret))
	signature.Write([]byte(parts[0] + "." + parts[1]))
	if parts[2] != base64.RawURLEncoding.EncodeToString(signature.Sum(nil)) {
		return nil
	}
	return Must(jsonv.Parse(string(Must(base64.RawURLEncoding.DecodeString(parts[1])))))
}

// Server makes and deletes rooms.
type Server struct {
	URL   string
	Close func()
	mu    sync.Mutex
	rooms []string
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{}
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	s.URL, s.Close = "ws"+strings.TrimPrefix(web.URL, "http"), web.Close
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	claims := Claims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	request := Must(jsonv.Parse(string(Must(io.ReadAll(r.Body)))))
	switch method := path.Base(r.URL.Path); {
	case claims.Get("iss").Str() != APIKey || claims.Get("video").JSON() != `{"roomCreate":true}`:
		w.WriteHeader(http.StatusUnauthorized)
	case method == "CreateRoom":
		s.rooms = append(s.rooms, request.Get("name").Str())
	case method == "DeleteRoom":
		s.rooms = slices.DeleteFunc(s.rooms, func(room string) bool { return room == request.Get("room").Str() })
	}
}

// Rooms are those that exist.
func (s *Server) Rooms() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rooms)
}

// Worker is the other end of a control channel.
type Worker struct {
	*websocket.Conn
	t testing.TB
}

// Dial gives nil if the daemon answers 401.
func Dial(t testing.TB, daemon, session, token string) *Worker {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}}
	connection, response, err := websocket.Dial(t.Context(), daemon+"/voice/worker/"+session, options) //nolint:bodyclose // Dial closes it
	if response != nil && response.StatusCode == http.StatusUnauthorized {
		return nil
	}
	OK(t, err)
	t.Cleanup(func() { _ = connection.CloseNow() })
	return &Worker{connection, t}
}

// Send writes frames.
func (w *Worker) Send(frames ...string) {
	for _, frame := range frames {
		OK(w.t, w.Write(w.t.Context(), websocket.MessageText, []byte(frame)))
	}
}

// Next reads one.
func (w *Worker) Next() *jsonv.Value {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	_, frame, err := w.Read(ctx)
	OK(w.t, err)
	return Must(jsonv.Parse(string(frame)))
}

// Ask is Send, then Next.
func (w *Worker) Ask(frames ...string) *jsonv.Value {
	w.t.Helper()
	w.Send(frames...)
	return w.Next()
}

// Dismissed fails unless the next frame is a shutdown for that reason, and the last.
func (w *Worker) Dismissed(reason string) {
	w.t.Helper()
	if got, want := w.Next().JSON(), `{"reason":"`+reason+`","type":"shutdown"}`; got != want {
		w.t.Fatalf("the worker got %s, want %s", got, want)
	}
	if _, _, err := w.Read(w.t.Context()); websocket.CloseStatus(err) != websocket.StatusNormalClosure {
		w.t.Fatalf("the channel ended with %v", err)
	}
}

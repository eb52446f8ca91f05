package voice

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/runner"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// shortestWorkerKey keeps one that its owner typed from being guessed.
const shortestWorkerKey = 32

// ErrNotAdmitted is the one answer to any credential that does not fit, so that it tells nothing more.
var ErrNotAdmitted = errors.New("the credential does not open this")

// Hub holds a daemon's sessions, at most one for an agent. It is safe for concurrent use once its fields are set.
type Hub struct {
	// Life ends every session when it ends.
	Life context.Context
	Log  *slog.Logger
	Now  func() time.Time
	// Check may refuse an agent, at the start of a session and all through it.
	Check func(*custody.State) error

	mu       sync.Mutex
	sessions map[*runner.Runner]*session
	// begun is closed when a session begins, for the workers that wait.
	begun chan struct{}
	held  sync.WaitGroup
}

// Ticket is what one party needs to join a session. Only the worker's has a ControlToken.
type Ticket struct {
	SessionID    string `json:"session_id"`
	Room         string `json:"room"`
	URL          string `json:"url"`
	Token        string `json:"token"`
	ControlToken string `json:"control_token,omitempty"`
}

// Start begins a session in place of the one that the agent has, and gives its caller's ticket. emit is told of its tool calls.
func (h *Hub) Start(agent *runner.Runner, emit func(runner.Event)) (Ticket, error) {
	s, err := h.prepare(agent)
	if err != nil {
		return Ticket{}, err
	}
	if former := h.sessionOf(agent); former != nil {
		former.stop(replaced)
	}
	s.ctx, s.end = context.WithCancelCause(h.Life)
	if err = s.open(emit); err != nil {
		s.end(err)
		return Ticket{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sessions == nil {
		h.sessions = map[*runner.Runner]*session{}
	}
	if h.sessions[agent] = s; h.begun != nil {
		close(h.begun)
		h.begun = nil
	}
	h.held.Go(s.hold)
	return s.ticket(s.room.callerToken()), nil
}

// prepare changes nothing, so that a start that cannot work ends no session.
func (h *Hub) prepare(agent *runner.Runner) (*session, error) {
	state, err := agent.State()
	if err != nil {
		return nil, err
	}
	granted := state.Grants().Voice
	if !granted.On() {
		failure := fault.New(fault.Refused, "voice is not set up for %s", state.FileName()).WithCure("set it up", "voice set")
		if state.Approval == nil {
			failure = failure.WithHint("A daemon reads that setting only if it is told the agent's owner.")
		}
		return nil, failure
	}
	id, began := strings.ToLower(rand.Text()), h.Now().Round(0) // the wall clock goes on while the computer sleeps
	s := &session{
		hub: h, agent: agent, seen: state, room: room{Voice: granted, name: "keyward-" + id, now: h.Now},
		connections: make(chan *websocket.Conn), frames: make(chan frame, queuedFrames), over: make(chan struct{}),
	}
	s.listed = profile.VoiceSession{
		ID: id, Agent: state.DID, Room: s.room.name, Began: began, Ends: began.Add(time.Duration(granted.MaxSeconds) * time.Second),
	}
	if s.apiSecret, err = secrets.Hold(state, secrets.LiveKitSecret); fault.Is(err, fault.NotFound) || err == nil && s.apiSecret.Empty() {
		err = fault.New(fault.Refused, "%s has no secret %s", state.FileName(), secrets.LiveKitSecret).
			WithCure("store the API secret", "secret set", "FILE", secrets.LiveKitSecret)
	}
	if err == nil {
		s.workerKey, err = holdWorkerKey(state)
	}
	return s, err
}

func holdWorkerKey(state *custody.State) (secrets.Held, error) {
	if err := secrets.Unchosen(state, secrets.WorkerKey); err != nil {
		return secrets.Held{}, err.WithCure("make another", "voice set", "FILE", "--new-worker-key")
	}
	key, err := secrets.Hold(state, secrets.WorkerKey)
	if fault.Is(err, fault.NotFound) || err == nil && key.Shorter(shortestWorkerKey) {
		err = fault.New(fault.Refused, "its secret %s is missing, or under %d characters", secrets.WorkerKey, shortestWorkerKey).
			WithCure("make another", "voice set", "FILE", "--new-worker-key")
	}
	return key, err
}

func (h *Hub) sessionOf(agent *runner.Runner) *session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sessions[agent]
}

// forget leaves alone a session that has already taken the place.
func (h *Hub) forget(s *session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sessions[s.agent] == s {
		delete(h.sessions, s.agent)
	}
}

// Sessions are the agent's.
func (h *Hub) Sessions(agent *runner.Runner) []profile.VoiceSession {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[agent]; s != nil {
		return []profile.VoiceSession{s.listed}
	}
	return []profile.VoiceSession{}
}

// Stop returns once the agent's session of that id is over, and reports whether there was one.
func (h *Hub) Stop(agent *runner.Runner, id string) bool {
	s := h.sessionOf(agent)
	if s == nil || s.listed.ID != id {
		return false
	}
	s.stop(stopped)
	return true
}

// Wait returns once every session is over. Call it after Life has ended.
func (h *Hub) Wait() { h.held.Wait() }

// Bootstrap waits for a session that no worker has yet, and gives it to the one that has this agent's worker key.
// The ticket is nil if the context ends first.
func (h *Hub) Bootstrap(ctx context.Context, agent *runner.Runner, presented secret.Text) (*Ticket, error) {
	for {
		state, err := agent.Likely()
		if err != nil {
			return nil, ErrNotAdmitted
		}
		if key, err := holdWorkerKey(state); err != nil || !key.Is(presented) || !state.Grants().Voice.On() {
			return nil, ErrNotAdmitted
		}
		claimed, begun := h.claim(agent, presented)
		if claimed != nil {
			return claimed.workerTicket(state)
		}
		select {
		case <-begun:
		case <-ctx.Done():
			return nil, nil
		case <-h.Life.Done():
			return nil, nil
		}
	}
}

func (h *Hub) claim(agent *runner.Runner, presented secret.Text) (claimed *session, begun <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[agent]; s != nil && !s.controlToken.Given() && s.awaitsWorker() && s.workerKey.Is(presented) {
		s.controlToken = newToken()
		return s, nil
	}
	if h.begun == nil {
		h.begun = make(chan struct{})
	}
	return nil, h.begun
}

// Admit spends a session's control token. Its caller then passes the worker's connection to serve, or nil if none came about.
func (h *Hub) Admit(id string, presented secret.Text) (serve func(context.Context, *websocket.Conn), _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		fits := s.controlToken.Given() && subtle.ConstantTimeCompare([]byte(presented.Reveal()), []byte(s.controlToken.Reveal())) == 1
		if fits && s.listed.ID == id && s.awaitsWorker() {
			s.listed.Connected = true
			return s.serve, nil
		}
	}
	return nil, ErrNotAdmitted
}

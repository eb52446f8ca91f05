package app

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/runner"
)

// sessions keeps one Runner for each agent in use, so that a run and its MCP servers outlast the screen.
type sessions struct {
	agents   *openAgents
	receiver *receiver

	// mu, like a session's, is never held across a read or a write: an answer and Stop need both.
	mu      sync.Mutex
	byPath  map[string]*session
	closing sync.WaitGroup
}

type session struct {
	runner *runner.Runner
	did    identity.DID
	// ctx ends with the session, and runs are the turns that have yet to.
	ctx    context.Context
	cancel context.CancelFunc
	runs   sync.WaitGroup
	// calls counts those of the page that are using it.
	calls atomic.Int32
	// history is held while the conversation is read or cleared, and keeps a turn from starting meanwhile.
	history sync.Mutex

	mu   sync.Mutex
	turn Turn
	// stop ends the turn. It is nil until there has been one.
	stop context.CancelFunc
	// before is the conversation as the turn found it.
	before runner.Conversation
	// due is set while the page is about to be told of the turn.
	due bool
}

func withSession[T any](s *sessions, path string, use func(*session) (T, error)) (T, error) {
	current, err := withShownAgent(s.agents, path, func(shown *agent.Agent) (*session, error) { return s.take(path, shown), nil })
	return guard(func() (none T, _ error) {
		if err != nil {
			return none, err
		}
		defer s.tidy(path)
		defer current.calls.Add(-1)
		place, _ := s.receiver.placeOf(current.runner.Source.Path)
		current.runner.ServeAt(place)
		return use(current)
	})
}

// take finds or makes the agent's session, and counts one more call on it.
func (s *sessions) take(path string, shown *agent.Agent) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.byPath[path]; old != nil && old.did == shown.DID() && sameSource(old.runner.Source, shown.Source()) {
		old.calls.Add(1)
		return old
	}
	s.drop(path)
	fresh := &session{runner: runner.Of(shown.Source()), did: shown.DID()}
	fresh.ctx, fresh.cancel = context.WithCancel(context.Background())
	fresh.calls.Add(1)
	if s.byPath == nil {
		s.byPath = map[string]*session{}
	}
	s.byPath[path] = fresh
	return fresh
}

// sameSource looks at a lock's key, not at its address: each typing of the password makes the key anew.
func sameSource(one, other agent.Source) bool {
	if one.Lock != nil && other.Lock != nil && one.Lock.Fingerprint() == other.Lock.Fingerprint() {
		one.Lock = other.Lock
	}
	return one == other
}

func (s *sessions) find(path string) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byPath[path]
}

func (s *sessions) all() map[string]*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.byPath)
}

// tidy drops an idle session that is off screen, if it never ran or holds a lock's key.
func (s *sessions) tidy(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.byPath[path]
	if old == nil || old.calls.Load() > 0 || s.agents.selectionAt(path) != nil {
		return
	}
	old.mu.Lock()
	defer old.mu.Unlock()
	if !old.turn.Running && (old.stop == nil || old.runner.Source.Lock != nil) {
		s.drop(path)
	}
}

// drop does not wait, as a server may be slow to stop. The caller holds mu.
func (s *sessions) drop(path string) {
	old := s.byPath[path]
	if old == nil {
		return
	}
	delete(s.byPath, path)
	old.cancel()
	s.closing.Go(func() {
		old.runs.Wait()
		old.runner.Close()
	})
}

func (s *sessions) closeAll() {
	s.mu.Lock()
	for path := range s.byPath {
		s.drop(path)
	}
	s.mu.Unlock()
	s.closing.Wait()
}

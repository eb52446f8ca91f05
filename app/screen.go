package app

import (
	"sync"

	"keyward/backend/agent"
	"keyward/backend/runner/provider"
	"keyward/backend/workspace"
	"keyward/backend/workspace/screen"
)

// ScreenService is an agent's screen: its grant, and the view of a virtual one.
type ScreenService struct {
	*core
	agents   *openAgents
	sessions *sessions

	mu sync.Mutex
	// lower is set while the page shows a secret or a question.
	lower func()
}

// ScreenGrant is off, virtual or real.
type ScreenGrant struct {
	Screen string `json:"screen"`
	// NoReal says why this desktop cannot be given, if it cannot.
	NoReal *Failure `json:"no_real"`
}

// ReadScreen gives the grant.
func (s *ScreenService) ReadScreen(path string) (ScreenGrant, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (ScreenGrant, error) {
		status, err := workspace.Show(shown.Source())
		return ScreenGrant{Screen: status.Screen, NoReal: failureOf(screen.CheckReal())}, err
	})
}

// SetScreen changes it.
func (s *ScreenService) SetScreen(path, kind string) (agent.Report, error) {
	defer s.announceChange()
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Report, error) { return workspace.SetScreen(shown.Source(), kind) })
}

func (s *ScreenService) virtual(path string) *screen.Virtual {
	if open := s.sessions.find(path); open != nil {
		return open.runner.VirtualScreen()
	}
	return nil
}

// ScreenRuns reports whether the agent has a virtual screen running in this window.
func (s *ScreenService) ScreenRuns(path string) bool { return s.virtual(path) != nil }

// WatchScreen gives that screen as a data URL, which is empty once it has ended.
func (s *ScreenService) WatchScreen(path string) string {
	if virtual := s.virtual(path); virtual != nil {
		if picture, err := virtual.Look(); err == nil {
			return provider.NewImage(picture.MediaType, picture.Data).URL()
		}
	}
	return ""
}

// EndScreen ends it, with its programs.
func (s *ScreenService) EndScreen(path string) {
	defer s.announceChange()
	if open := s.sessions.find(path); open != nil {
		open.runner.EndScreen()
	}
}

// ShieldWindow keeps every agent from the real screen while the page shows a secret or a question.
func (s *ScreenService) ShieldWindow(up bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case up && s.lower == nil:
		s.lower = s.shield()
	case !up && s.lower != nil:
		s.lower()
		s.lower = nil
	}
}

func (c *core) shield() (lower func()) {
	home, err := c.profile()
	if err != nil { // without a profile no agent runs
		return func() {}
	}
	return home.Shield()
}

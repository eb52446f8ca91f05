package app

import (
	"sync"
	"time"

	"keyward/backend/agent"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// selection is the agent on screen, as it was last shown. Changes start from
// that state, so they fail if the file has become another agent meanwhile. For a
// locked agent it is also the only place that holds the lock's key.
type selection struct {
	mu    sync.Mutex
	path  string
	agent *agent.Agent
}

// open reads the file again and selects it. The caller holds mu.
func (s *selection) open(install *profile.Install, path string, lockPassword secret.Text) (opened *agent.Agent, err error) {
	if s.agent != nil && s.path == path {
		opened, _ = s.agent.Reopen() // if its lock has changed, Open asks for the new password
	}
	if opened == nil {
		opened, err = agent.Open(install, path, lockPassword)
	}
	s.path, s.agent = path, opened
	return opened, err
}

func withAgent[T any](a *App, path string, use func(*agent.Agent) (T, error)) (T, error) {
	return withInstall(a, func(install *profile.Install) (none T, err error) {
		a.selected.mu.Lock()
		defer a.selected.mu.Unlock()
		shown := a.selected.agent
		if shown == nil || a.selected.path != path {
			if shown, err = agent.Open(install, path, secret.Text{}); err != nil {
				return none, err
			}
		}
		return use(shown)
	})
}

func (a *App) changeAgent(path string, change func(*agent.Agent) error) (agent.Report, error) {
	defer a.announceChange()
	return withAgent(a, path, func(shown *agent.Agent) (agent.Report, error) {
		err := change(shown)
		return shown.TakeReport(), err
	})
}

// AgentView is what an agent's tabs show. It holds no secret's value.
type AgentView struct {
	Details      agent.Details      `json:"details"`
	Secrets      []agent.Secret     `json:"secrets"`
	Security     agent.Security     `json:"security"`
	Privacy      agent.Privacy      `json:"privacy"`
	Audience     Audience           `json:"audience"`
	Attestations agent.Attestations `json:"attestations"`
	// Dropped names the secrets that can be restored.
	Dropped []string `json:"dropped"`
	// Upkeep is what this opening did to the file.
	Upkeep agent.Report `json:"upkeep"`
}

// OpenAgent selects an agent, or reads the selected one again. The lock password
// is needed only the first time, and the previous agent's is forgotten.
func (a *App) OpenAgent(path, lockPassword string) (AgentView, error) {
	if lockPassword != "" {
		defer a.announceChange()
	}
	return withInstall(a, func(install *profile.Install) (AgentView, error) {
		a.selected.mu.Lock()
		defer a.selected.mu.Unlock()
		opened, err := a.selected.open(install, path, optional(lockPassword))
		if err != nil {
			return AgentView{}, err
		}
		view := AgentView{Details: opened.Details(), Secrets: opened.Secrets(), Security: opened.Security(), Privacy: opened.Privacy(), Upkeep: opened.TakeReport()}
		if view.Attestations, err = agent.AttestationsOf(install, path); err != nil {
			return AgentView{}, err
		}
		if view.Audience, err = audienceOf(opened); err != nil {
			return AgentView{}, err
		}
		view.Dropped, err = opened.Dropped()
		return view, err
	})
}

// CloseAgent forgets an agent's keys, if it is still the selected one.
func (a *App) CloseAgent(path string) {
	a.selected.mu.Lock()
	defer a.selected.mu.Unlock()
	if a.selected.path == path {
		a.selected.agent = nil
	}
	a.sessions.release(path)
}

// ApproveInstructions takes the instructions on screen as seen.
func (a *App) ApproveInstructions(path string) (agent.Report, error) {
	return a.changeAgent(path, (*agent.Agent).ApproveInstructions)
}

// Event is one line of an agent's activity.
type Event struct {
	Time    string `json:"time"`
	Level   string `json:"level"`
	Origin  string `json:"origin"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Seal    string `json:"seal"`
}

// AgentActivity is the latest events, newest first.
func (a *App) AgentActivity(path string) ([]Event, error) {
	const maxEvents, maxText = 500, 1000
	return withAgent(a, path, func(shown *agent.Agent) ([]Event, error) {
		entries, err := shown.Activity(maxEvents)
		events := make([]Event, len(entries))
		for i, entry := range entries {
			events[i] = Event{
				Time: entry.Time.Format(time.RFC3339), Level: entry.Level, Kind: entry.Event, Seal: string(entry.Seal),
				Origin: text.Shorten(entry.Origin, maxText), Message: text.Shorten(entry.Message, maxText),
			}
		}
		return events, err
	})
}

package app

import (
	"cmp"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/internal/text"
)

// AgentService is the frame of an agent's screen, and its Activity tab.
type AgentService struct {
	*core
	agents   *openAgents
	sessions *sessions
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

// SelectAgent notes which agent is on screen, and forgets the previous one's keys. It reads nothing.
func (s *AgentService) SelectAgent(path string) {
	if previous := s.agents.choose(path); previous != nil {
		s.sessions.tidy(previous.path)
	}
}

// OpenAgent reads an agent. The selected one needs its lock password only the first time.
// It selects none, since a read for a screen that has been left may come late.
func (s *AgentService) OpenAgent(path, lockPassword string) (AgentView, error) {
	if lockPassword != "" {
		defer s.announceChange()
	}
	selected := cmp.Or(s.agents.selectionAt(path), &selection{path: path})
	return withInstall(s.core, func(install *profile.Install) (AgentView, error) {
		defer s.agents.hold(path)()
		opened, err := selected.open(install, optional(lockPassword))
		if err != nil {
			return AgentView{}, err
		}
		view := AgentView{
			Details: opened.Details(), Secrets: opened.Secrets(), Security: opened.Security(),
			Privacy: opened.Privacy(), Upkeep: selected.takeUpkeep(opened),
		}
		if view.Attestations, err = agent.AttestationsOf(install, path); err != nil {
			return AgentView{}, err
		}
		view.Audience = audienceOf(opened)
		view.Dropped, err = opened.Dropped()
		return view, err
	})
}

// CloseAgent forgets an agent's keys, if it is still the selected one.
func (s *AgentService) CloseAgent(path string) {
	s.agents.leave(path)
	s.sessions.tidy(path)
}

// FollowAgent is the new path of the selected agent's file, if it was renamed. Otherwise it is empty.
func (s *AgentService) FollowAgent(path string) (string, error) {
	selected := s.agents.selectionAt(path)
	if selected == nil {
		return "", nil
	}
	return withProfile(s.core, func(home *profile.Profile) (string, error) {
		defer s.agents.hold(path)()
		renamed, err := fleet.Of(home).Follow(selected.file)
		if renamed != "" && s.agents.selectionAt(path) == nil { // its owner has gone elsewhere during the search
			return "", cmp.Or(err, home.NoteOpened(renamed))
		}
		return renamed, err
	})
}

// ApproveInstructions takes the instructions on screen as seen.
func (s *AgentService) ApproveInstructions(path string) (agent.Report, error) {
	return s.agents.changeAs(asShown, path, (*agent.Agent).ApproveInstructions)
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
func (s *AgentService) AgentActivity(path string) ([]Event, error) {
	const maxEvents, maxText = 500, 1000
	return withAgent(s.agents, path, func(shown *agent.Agent) ([]Event, error) {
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

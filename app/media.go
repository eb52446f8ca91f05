package app

import (
	"keyward/backend/agent"
	"keyward/backend/runner"
)

// MediaService is an agent's media grants, and the files that the chat shows or plays.
type MediaService struct {
	*core
	agents   *openAgents
	sessions *sessions
}

// ReadMedia gives the grants.
func (s *MediaService) ReadMedia(path string) (runner.MediaStatus, error) {
	return withSession(s.sessions, path, func(open *session) (runner.MediaStatus, error) { return open.runner.Media() })
}

// SetMedia grants one kind. voice and samples are for speech.
func (s *MediaService) SetMedia(path, kind, provider, model, voice string, samples bool) (agent.Report, error) {
	defer s.announceChange()
	choice := runner.MediaChoice{Kind: kind, Provider: runner.Provider{ID: provider}, Model: model, Voice: voice, Samples: samples}
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Report, error) { return runner.SetMedia(shown, choice) })
}

// SwitchMediaOff withdraws one kind.
func (s *MediaService) SwitchMediaOff(path, kind string) (agent.Report, error) {
	defer s.announceChange()
	parsed, err := runner.ParseMediaKind(kind)
	if err != nil {
		return agent.Report{}, err
	}
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Report, error) { return runner.SwitchMediaOff(shown, parsed) })
}

// ForgetSample withdraws the owner's answer for a voice sample.
func (s *MediaService) ForgetSample(path, digest string) (agent.Report, error) {
	defer s.announceChange()
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Report, error) { return runner.ForgetSamples(shown, digest) })
}

// ShowFile gives one of the agent's files, if it is of a kind that the page may have.
func (s *MediaService) ShowFile(path, file string) (runner.ShownFile, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (runner.ShownFile, error) { return runner.ShowFile(shown, file) })
}

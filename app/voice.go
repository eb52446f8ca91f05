package app

import (
	"context"

	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/voice"
)

// VoiceService is an agent's voice settings, and the sessions that this computer's daemons hold.
type VoiceService struct {
	*core
	agents *openAgents
}

// VoiceRequest is voice.Change as the dialog has it. An empty APISecret keeps the one that is stored.
type VoiceRequest struct {
	URL          string `json:"url"`
	APIKey       string `json:"api_key"`
	APISecret    string `json:"api_secret"`
	MaxSeconds   int    `json:"max_seconds"`
	Video        bool   `json:"video"`
	NewWorkerKey bool   `json:"new_worker_key"`
}

// ReadVoice gives the settings.
func (s *VoiceService) ReadVoice(path string) (voice.Status, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (voice.Status, error) { return voice.Show(shown.Source()) })
}

// SetVoice turns voice on, or changes it.
func (s *VoiceService) SetVoice(path string, request VoiceRequest) (agent.Report, error) {
	defer s.announceChange()
	change := voice.Change{
		URL: request.URL, APIKey: request.APIKey, APISecret: optional(request.APISecret),
		MaxSeconds: &request.MaxSeconds, Video: &request.Video, NewWorkerKey: request.NewWorkerKey,
	}
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Report, error) { return voice.Set(shown.Source(), change) })
}

// SwitchVoiceOff turns it off.
func (s *VoiceService) SwitchVoiceOff(path string) (agent.Report, error) {
	defer s.announceChange()
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Report, error) { return voice.Off(shown.Source()) })
}

// VoiceSessions reads no agent, so the page may ask often.
func (s *VoiceService) VoiceSessions(did string) ([]profile.VoiceSession, error) {
	return withProfile(s.core, func(home *profile.Profile) ([]profile.VoiceSession, error) {
		return voice.Sessions(home, identity.DID(did)), nil
	})
}

// StopVoice returns once the session is over.
func (s *VoiceService) StopVoice(id string) error {
	return s.changeProfile(func(home *profile.Profile) error { return voice.Stop(context.Background(), home, id) })
}

package app

import (
	"cmp"

	"keyward/backend/agent"
	"keyward/backend/network/mesh"
)

// Audience is who may write to an agent.
type Audience struct {
	Visibility mesh.Scope `json:"visibility"`
	Allowed    []string   `json:"allowed"`
	Blocked    []string   `json:"blocked"`
}

func audienceOf(shown *agent.Agent) Audience {
	messaging := shown.Settings().Messaging
	return Audience{
		Visibility: mesh.Scope(cmp.Or(messaging.Visibility, string(mesh.Localhost))),
		Allowed:    messaging.Allowed(), Blocked: messaging.Blocked(),
	}
}

// SetVisibility sets from how far away an agent can be reached.
func (s *SecurityService) SetVisibility(path, scope string) (agent.Report, error) {
	return s.agents.setConfig(path, "messaging.visibility", scope)
}

// SetAllowList replaces the only senders that are admitted. An empty list admits all.
func (s *SecurityService) SetAllowList(path string, dids []string) (agent.Report, error) {
	return s.agents.setConfig(path, "messaging.allow_list", dids)
}

// SetBlockList replaces the senders that are refused.
func (s *SecurityService) SetBlockList(path string, dids []string) (agent.Report, error) {
	return s.agents.setConfig(path, "messaging.block_list", dids)
}

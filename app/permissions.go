package app

import (
	"keyward/backend/agent"
	"keyward/backend/profile"
	"keyward/backend/runner"
)

// PermissionsService is the Permissions tab.
type PermissionsService struct {
	agents   *openAgents
	sessions *sessions
}

// RunOverview is the agent's model and permissions, and what Keyward does not run of it.
func (s *PermissionsService) RunOverview(path string) (runner.Overview, error) {
	return withSession(s.sessions, path, func(open *session) (runner.Overview, error) { return open.runner.Overview() })
}

// SetModel chooses a provider, and a model unless its default will do.
func (s *PermissionsService) SetModel(path, provider, model string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return runner.ChooseModel(shown, runner.Provider{ID: provider}, model) })
}

// SetMode chooses which actions wait for the owner.
func (s *PermissionsService) SetMode(path, mode string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.SetMode(mode) })
}

// SetCaps limits the tokens of one run and one day. 0 is no cap.
func (s *PermissionsService) SetCaps(path string, run, day int) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.SetCaps(run, day) })
}

// Allow adds a grant.
func (s *PermissionsService) Allow(path string, grant agent.Grant) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.Allow(grant) })
}

// Withdraw takes one away.
func (s *PermissionsService) Withdraw(path string, grant agent.Grant) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.Withdraw(grant) })
}

// Refusals are the hosts that the key proxy has kept the agent's programs from.
func (s *PermissionsService) Refusals(path string) ([]profile.Refusal, error) {
	return withAgent(s.agents, path, (*agent.Agent).Refusals)
}

// DismissRefusal takes one off that list.
func (s *PermissionsService) DismissRefusal(path, origin string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.DismissRefusal(origin) })
}

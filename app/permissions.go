package app

import (
	"keyward/backend/agent"
	"keyward/backend/runner"
)

// RunOverview is the agent's model and permissions, and what Keyward does not run of it.
func (a *App) RunOverview(path string) (runner.Overview, error) {
	return withSession(a, path, overviewOf)
}

func overviewOf(s *session) (runner.Overview, error) {
	overview, err := s.runner.Overview()
	overview.Hint = windowHint(overview.Hint)
	return overview, err
}

// SetModel chooses a provider, and a model unless its default will do.
func (a *App) SetModel(path, provider, model string) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return runner.ChooseModel(shown, runner.Provider{ID: provider}, model) })
}

// SetMode chooses which actions wait for the owner.
func (a *App) SetMode(path, mode string) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.SetMode(mode) })
}

// SetCaps limits the tokens of one run and one day. 0 is no cap.
func (a *App) SetCaps(path string, run, day int) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.SetCaps(run, day) })
}

// Allow adds a grant.
func (a *App) Allow(path string, grant agent.Grant) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.Allow(grant) })
}

// Withdraw takes one away.
func (a *App) Withdraw(path string, grant agent.Grant) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.Withdraw(grant) })
}

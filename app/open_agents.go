package app

import (
	"encoding/json"
	"sync"

	"keyward/backend/agent"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// openAgents holds the agent on screen, as it was last shown. Changes start from
// that state, so they fail if the file has become another agent meanwhile. For a
// locked agent it is also the only place that holds the lock's key.
type openAgents struct {
	core *core

	mu    sync.Mutex
	path  string
	agent *agent.Agent
}

// open reads the file again and selects it. The caller holds mu.
func (o *openAgents) open(install *profile.Install, path string, lockPassword secret.Text) (opened *agent.Agent, err error) {
	if o.agent != nil && o.path == path {
		opened, _ = o.agent.Reopen() // if its lock has changed, Open asks for the new password
	}
	if opened == nil {
		opened, err = agent.Open(install, path, lockPassword)
	}
	o.path, o.agent = path, opened
	return opened, err
}

func withAgent[T any](o *openAgents, path string, use func(*agent.Agent) (T, error)) (T, error) {
	return withInstall(o.core, func(install *profile.Install) (none T, err error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		shown := o.agent
		if shown == nil || o.path != path {
			if shown, err = agent.Open(install, path, secret.Text{}); err != nil {
				return none, err
			}
		}
		return use(shown)
	})
}

func (o *openAgents) change(path string, change func(*agent.Agent) error) (agent.Report, error) {
	defer o.core.announceChange()
	return withAgent(o, path, func(shown *agent.Agent) (agent.Report, error) {
		err := change(shown)
		return shown.TakeReport(), err
	})
}

func (o *openAgents) setConfig(path, setting string, value any) (agent.Report, error) {
	return o.change(path, func(shown *agent.Agent) error {
		document, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return shown.SetConfig(setting, string(document))
	})
}

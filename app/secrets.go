package app

import (
	"context"

	"keyward/backend/agent"
	"keyward/backend/fleet"
)

// RevealSecret is the one way in which a stored value reaches the page.
func (a *App) RevealSecret(path, name string) (string, error) {
	return withAgent(a, path, func(shown *agent.Agent) (string, error) {
		value, err := shown.Reveal(name)
		return value.Reveal(), err
	})
}

// CopySecret puts a value on the clipboard without the page seeing it.
func (a *App) CopySecret(path, name string) error {
	value, err := a.RevealSecret(path, name)
	if err != nil {
		return err
	}
	return a.CopySecretText(value)
}

// SetSecret adds or replaces one.
func (a *App) SetSecret(path, name, typed string) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error {
		value, err := agent.CleanValue([]byte(typed))
		if err != nil {
			return err
		}
		return shown.SetSecret(name, value)
	})
}

// IsPadded reports whether a typed secret would be stored with stray characters around it.
func (a *App) IsPadded(typed string) bool {
	value, err := agent.CleanValue([]byte(typed))
	return err == nil && agent.IsPadded(value)
}

// DeleteSecret removes one.
func (a *App) DeleteSecret(path, name string) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.DeleteSecret(name) })
}

// SetCodeAccess says whether the agent's code may read one.
func (a *App) SetCodeAccess(path, name string, allowed bool) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.SetCodeAccess(name, allowed) })
}

// SecretHolders lists the owner's agents that have a secret of this name.
func (a *App) SecretHolders(name string) ([]fleet.Holder, error) {
	return runJob(a, "holders", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.Holder, error) {
		return agents.Holders(ctx, name)
	})
}

// ReplaceEverywhere gives a secret a new value in each of these agents.
func (a *App) ReplaceEverywhere(paths []string, name, typed string) (fleet.Outcome, error) {
	return runJob(a, "replace", func(ctx context.Context, agents *fleet.Fleet) (fleet.Outcome, error) {
		value, err := agent.CleanValue([]byte(typed))
		if err != nil {
			return fleet.Outcome{}, err
		}
		return agents.Replace(ctx, paths, name, value)
	})
}

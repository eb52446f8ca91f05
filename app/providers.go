package app

import (
	"context"

	"keyward/backend/agent"
	"keyward/backend/profile"
	"keyward/backend/runner"
)

// ProvidersService is the model providers in Settings.
type ProvidersService struct{ *core }

// ListProviders gives no key.
func (s *ProvidersService) ListProviders() ([]runner.Provider, error) {
	return withInstall(s.core, func(install *profile.Install) ([]runner.Provider, error) { return runner.Providers(install), nil })
}

// PutProvider adds or replaces one. Without a key, the old one stays as long as the host does.
func (s *ProvidersService) PutProvider(typed runner.Provider, key string) error {
	return s.changeInstall(func(install *profile.Install) error { return runner.PutProvider(install, typed, optional(key)) })
}

// EditProvider changes one, and refuses to move its key to another host.
func (s *ProvidersService) EditProvider(edited runner.Provider, key string) error {
	return s.changeInstall(func(install *profile.Install) error { return runner.EditProvider(install, edited, optional(key)) })
}

// TestProvider lists the models of one as it is typed. Without a key it uses the saved one, if that is for the same host.
func (s *ProvidersService) TestProvider(typed runner.Provider, key string) (runner.ModelList, error) {
	return withInstall(s.core, func(install *profile.Install) (runner.ModelList, error) {
		return runner.TestProvider(context.Background(), install, typed, optional(key))
	})
}

// RemoveProvider deletes one, and its key.
func (s *ProvidersService) RemoveProvider(id string) error {
	return s.changeInstall(func(install *profile.Install) error { return install.RemoveProvider(id) })
}

// AgentModels lists the models that SetModel could choose with a provider.
func (s *PermissionsService) AgentModels(path, provider string) (runner.ModelList, error) {
	// The agent is not held while the provider answers.
	source, err := withAgent(s.agents, path, func(shown *agent.Agent) (agent.Source, error) { return shown.Source(), nil })
	if err != nil {
		return runner.ModelList{}, err
	}
	return guard(func() (runner.ModelList, error) { return runner.ModelsFor(context.Background(), source, provider) })
}

package app

import (
	"keyward/backend/profile"
	"keyward/backend/runner"
)

// ProvidersService is the model providers in Settings.
type ProvidersService struct{ *core }

// ListProviders gives no key.
func (s *ProvidersService) ListProviders() ([]runner.Provider, error) {
	return withInstall(s.core, func(install *profile.Install) ([]runner.Provider, error) { return runner.Providers(install), nil })
}

// PutProvider adds or replaces one. Without a key, the old one stays as long as the address does.
func (s *ProvidersService) PutProvider(typed runner.Provider, key string) error {
	return s.changeInstall(func(install *profile.Install) error { return runner.PutProvider(install, typed, optional(key)) })
}

// RemoveProvider deletes one, and its key.
func (s *ProvidersService) RemoveProvider(id string) error {
	return s.changeInstall(func(install *profile.Install) error { return install.RemoveProvider(id) })
}

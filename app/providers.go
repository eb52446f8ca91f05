package app

import (
	"keyward/backend/profile"
	"keyward/backend/runner"
)

// ListProviders gives no key.
func (a *App) ListProviders() ([]runner.Provider, error) {
	return withInstall(a, func(install *profile.Install) ([]runner.Provider, error) { return runner.Providers(install), nil })
}

// PutProvider adds or replaces one. Without a key, the old one stays as long as the address does.
func (a *App) PutProvider(typed runner.Provider, key string) error {
	return a.changeInstall(func(install *profile.Install) error { return runner.PutProvider(install, typed, optional(key)) })
}

// RemoveProvider deletes one, and its key.
func (a *App) RemoveProvider(id string) error {
	return a.changeInstall(func(install *profile.Install) error { return install.RemoveProvider(id) })
}

func (a *App) changeInstall(change func(*profile.Install) error) error {
	defer a.announceChange()
	_, err := withInstall(a, func(install *profile.Install) (struct{}, error) { return struct{}{}, change(install) })
	return err
}

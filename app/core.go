package app

import (
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// changedEvent carries nothing; the page answers it by reading again what it shows.
const changedEvent = "changed"

// core is what most services need.
type core struct {
	window  *Window
	profile func() (*profile.Profile, error)
	jobs    jobs
}

func withProfile[T any](c *core, use func(*profile.Profile) (T, error)) (T, error) {
	return guard(func() (none T, _ error) {
		home, err := c.profile()
		if err != nil {
			return none, err
		}
		return use(home)
	})
}

func withInstall[T any](c *core, use func(*profile.Install) (T, error)) (T, error) {
	return withProfile(c, func(home *profile.Profile) (none T, _ error) {
		install, err := home.Install()
		if err != nil {
			return none, err
		}
		return use(install)
	})
}

func (c *core) changeProfile(change func(*profile.Profile) error) error {
	defer c.announceChange()
	_, err := withProfile(c, func(home *profile.Profile) (struct{}, error) { return struct{}{}, change(home) })
	return err
}

// announceChange also follows a failure, which often means that the page was out of date.
func (c *core) announceChange() { c.window.Emit(changedEvent) }

// optional reads an empty field as no password.
func optional(password string) secret.Text {
	if password == "" {
		return secret.Text{}
	}
	return secret.Hide(password)
}

func (c *core) changeInstall(change func(*profile.Install) error) error {
	defer c.announceChange()
	_, err := withInstall(c, func(install *profile.Install) (struct{}, error) { return struct{}{}, change(install) })
	return err
}

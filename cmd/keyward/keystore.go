package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// masterPrompt asks for the master password at the terminal, once a command turns out to need it.
type masterPrompt struct{ *cli }

func (c masterPrompt) Current(refused error) (secret.Text, error) {
	if refused != nil {
		c.tty().line("That is not the master password.")
	}
	return c.askPassword("Master password:")
}

func (c masterPrompt) New() (secret.Text, error) {
	if c.tty() == nil {
		return secret.Text{}, nil
	}
	return c.newPassword("master password", "", keystore.MasterPasswordVariable)
}

func (c *cli) moveCommand() *cobra.Command {
	return c.build(command{
		use: "move KIND", short: "Move your keys to another key store", example: "keyward identity move keychain",
		long: `
KIND is keychain, secret-key (under KEYWARD_SECRET_KEY_B64), master-password
(asked for, or in KEYWARD_SECRET_KEY) or file (unencrypted).
A move to master-password asks for a new one unless that variable is set, and so
also changes it.`,
		run: func(args []string) error {
			kind, err := keystore.ParseKind(args[0])
			if err == nil {
				err = c.home.MoveKeys(kind)
			}
			if err != nil {
				return err
			}
			install, err := c.home.Install()
			if err != nil {
				return err
			}
			c.say("Your keys are now in %s.", kind.Describe())
			c.warnOfKeyStore(install)
			c.listKeys("These could not be read, and stay behind:", install.LeftKeys())
			return c.result(install.Summary(), nil)
		},
	})
}

func (c *cli) listKeys(title string, keys []profile.LeftKey) {
	if len(keys) > 0 {
		c.say("%s", title)
	}
	for _, key := range keys {
		c.say("  %s, in %s", key.Text, key.KeyStoreText)
	}
}

// agreeToLeave names the keys that an import cannot read, and reports whether a phrase among them may stay behind.
func (c *cli) agreeToLeave(owner identity.DID, moving bool) (bool, error) {
	keys, err := c.home.WouldLeave(owner)
	if err != nil || len(keys) == 0 {
		return false, err
	}
	c.listKeys("Your phrase does not bring these back, and they cannot be read now:", keys)
	if !moving {
		return false, nil
	}
	c.say("They stay there, and work again once that store opens. `keyward identity fetch` then brings them over.")
	phrase := slices.ContainsFunc(keys, profile.LeftKey.IsPhrase)
	if phrase {
		c.say("Until then, agents that are still sealed to such a phrase stay closed.")
	}
	// Nothing is lost, so a script is not asked. The import itself refuses to leave a phrase unasked.
	if c.stdinTerminal() == nil && (!phrase || c.tty() == nil) {
		return c.yes, nil
	}
	return true, c.confirm("Go on without them")
}

func (c *cli) fetchCommand() *cobra.Command {
	return c.build(command{
		use: "fetch", short: "Bring over the keys that a restore left in another key store", example: "keyward identity fetch",
		long: "\nA key that you have entered since is kept. If the keys were left under a master\npassword, it asks for that." +
			"\nIt exits 4 if one still cannot be read.",
		run: c.fetchKeys,
	})
}

func (c *cli) fetchKeys([]string) error {
	fetched, err := c.home.FetchLeftBehind(profile.FetchOptions{})
	underPassword := func(key profile.LeftKey) bool { return key.KeyStore == string(keystore.MasterPassword) }
	if err == nil && slices.ContainsFunc(fetched.Left, underPassword) {
		ask := func() (secret.Text, error) { return c.askPassword("The master password that you had before:") }
		failure := c.untilRight(ask, func(earlier secret.Text) (err error) {
			if !earlier.Given() {
				return nil
			}
			found := fetched.Found
			fetched, err = c.home.FetchLeftBehind(profile.FetchOptions{Password: earlier})
			fetched.Found = append(found, fetched.Found...)
			return cmp.Or(err, fetched.Why)
		}, func(error) bool { return slices.ContainsFunc(fetched.Left, underPassword) })
		if !errors.Is(failure, fetched.Why) { // which is reported below, after what was found
			err = failure
		}
	}
	if err != nil {
		return err
	}
	c.sayFetched(fetched.Found)
	if len(fetched.Found)+len(fetched.Left) == 0 {
		c.say("No key is left behind.")
	}
	c.listKeys("Still left behind:", fetched.Left)
	if err := c.result(fetched, nil); err != nil || fetched.Why == nil {
		return err
	}
	return fetched.Why
}

func (c *cli) sayFetched(found []profile.LeftKey) {
	for _, key := range found {
		c.say("Fetched %s.", key.Text)
	}
}

// fetchQuietly takes what an earlier key store gives up without a question.
func (c *cli) fetchQuietly(install *profile.Install) (*profile.Install, error) {
	c.home.Prompt = nil
	fetched, err := c.home.FetchLeftBehind(profile.FetchOptions{Quietly: true})
	if err == nil { // otherwise the keys are still listed as left behind
		c.sayFetched(fetched.Found)
	}
	return install.Refresh()
}

package main

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/secret"
)

func (c *cli) lockGroup() *cobra.Command {
	var newFile string
	newPasswordFlags := func(flags *pflag.FlagSet) {
		flags.StringVar(&newFile, "new-lock-file", "", "read the new password from this `file` (- for stdin)")
		flags.StringVar(&newFile, "password-file", "", "the same as --new-lock-file, from this `file`")
	}
	return group("lock", "The local lock: a password without which none of an agent's keys opens", "keyward lock set scout.adf",
		c.build(command{
			use: "set FILE", short: "Put an agent's keys and secrets under a password",
			long: "\nYour recovery phrase then no longer recovers this file. The password comes from\n" +
				"the terminal, --lock-file or --new-lock-file.",
			example: "keyward lock set scout.adf\nkeyward lock set scout.adf --lock-file password.txt",
			flags:   newPasswordFlags,
			run:     func(args []string) error { return c.setLock(args[0], cmp.Or(newFile, c.lockFile)) },
		}),
		c.build(command{
			use: "change FILE", short: "Change the lock password",
			example: "keyward lock change scout.adf --lock-file old.txt --new-lock-file new.txt",
			flags:   newPasswordFlags,
			run: c.changing(func(a *agent.Agent, _ []string) (err error) {
				var password secret.Text
				if a.Details().LocalLock { // otherwise ChangeLock says that there is none
					if password, err = c.forStudio(c.newPassword("new lock password", newFile, "--new-lock-file")); err != nil {
						return err
					}
				}
				return a.ChangeLock(password)
			}),
		}),
		c.build(command{
			use: "remove FILE", short: "Remove the local lock, and seal the agent to your phrase again",
			example: "keyward lock remove scout.adf --lock-file password.txt",
			run:     c.changing(func(a *agent.Agent, _ []string) error { return a.RemoveLock() }),
		}),
	)
}

func (c *cli) setLock(path, passwordFile string) error {
	// Here --lock-file holds the new password, so it is not tried on the file.
	a, err := agent.OpenIn(c.home, path, secret.Text{})
	if fault.Is(err, fault.LockPasswordNeeded) {
		return fault.New(fault.Failed, "%s already has a local lock", filepath.Base(path)).
			WithHint("`keyward lock change` changes its password.")
	}
	if err != nil {
		return err
	}
	c.warn("with a local lock, your recovery phrase no longer recovers this file. If you lose the password, its keys and secrets are gone.")
	if costs := a.Details().NewKeyCosts; len(costs) > 0 {
		c.stderr.list("The local lock shuts others out:", costs)
		if err := c.confirm("Put a local lock on %s", filepath.Base(path)); err != nil {
			return err
		}
	}
	password, err := c.forStudio(c.newPassword("lock password", passwordFile, "--lock-file"))
	if err == nil {
		err = a.SetLock(password)
	}
	if err != nil {
		return err
	}
	return c.result(c.changeTo(a), nil)
}

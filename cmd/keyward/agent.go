package main

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/secret"
)

func (c *cli) newCommand() *cobra.Command {
	var name string
	return c.build(command{
		use: "new FILE", short: "Create an agent, and print its DID", example: `keyward new scout.adf --name "News scout"`,
		long: "\nIt never writes over a file.",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&name, "name", "", "the agent's `name` (default: the file's)")
		},
		run: func(args []string) error {
			if err := agent.CheckNew(args[0], name); err != nil {
				return err
			}
			install, err := c.ensureInstall()
			if err != nil {
				return err
			}
			a, err := agent.Create(install, args[0], name)
			if err != nil {
				return err
			}
			if !strings.EqualFold(filepath.Ext(a.Path()), ".adf") {
				c.warn("the name does not end in .adf, so searches of its folder will pass it by")
			}
			return c.result(c.changeTo(a), func() { c.stdout.line("%s", a.DID()) })
		},
	})
}

func (c *cli) logCommand() *cobra.Command {
	var limit uint32
	return c.build(command{
		use: "log FILE", short: "Show what was done with an agent, newest first", example: "keyward log scout.adf --limit 20",
		flags: func(flags *pflag.FlagSet) { flags.Uint32Var(&limit, "limit", 200, "show at most this `many` entries") },
		run: c.withAgent(func(a *agent.Agent, _ []string) error {
			entries, err := a.Activity(int(limit))
			if err != nil {
				return err
			}
			return c.result(entries, func() {
				for _, entry := range entries {
					c.stdout.line("%s  %-13s  %s", entry.Time.Local().Format(time.DateTime), entry.Origin, entry.Message)
				}
			})
		}),
	})
}

func (c *cli) rekeyCommand() *cobra.Command {
	return c.build(command{
		use: "rekey FILE", short: "Give an agent a new signing key and DID", example: "keyward rekey 'scout (copy).adf'",
		long: "\nIts secrets stay. Use it after its key has leaked, or to give a copy its own\nidentity.",
		run: c.withAgent(func(a *agent.Agent, _ []string) error {
			c.say("Peers that know it as %s must learn its new DID, and issue their certificates again.", a.DID())
			if err := c.confirm("Give %s a new identity", filepath.Base(a.Path())); err != nil {
				return err
			}
			if err := a.Rekey(); err != nil {
				return err
			}
			return c.result(c.changeTo(a), func() { c.stdout.line("%s", a.DID()) })
		}),
	})
}

func (c *cli) wipeCommand() *cobra.Command {
	var forgot bool
	return c.build(command{
		use: "wipe FILE", short: "Delete an agent's signing key and every secret, for good", example: "keyward wipe scout.adf",
		long: "\nIts files and conversation stay, and claiming it gives it a new identity.",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&forgot, "forgot-password", false, "wipe an agent that has a local lock, without its password")
		},
		run: func(args []string) error {
			if forgot {
				return c.wipeLocked(args[0])
			}
			return c.withAgent(func(a *agent.Agent, _ []string) error { return c.wipe(a.Path(), namesOfSecrets(a), a.Wipe) })(args)
		},
	})
}

func (c *cli) wipeLocked(path string) error {
	install, err := c.home.InstallIfAny()
	if err != nil {
		return err
	}
	if _, err := agent.Open(install, path, secret.Text{}); err != nil && !fault.Is(err, fault.LockPasswordNeeded) {
		return err
	}
	seen, err := claim.Inspect(install, path, secret.Text{})
	if err != nil {
		return err
	}
	return c.wipe(seen.Path, seen.Secrets, func() error { return agent.WipeLocked(install, path) })
}

func (c *cli) wipe(path string, secrets []string, wipe func() error) error {
	c.say("Wiping deletes its signing key for good. Not even your recovery phrase brings it back.")
	c.stderr.list("These secrets go with it:", secrets)
	if err := c.confirm("Wipe %s", filepath.Base(path)); err != nil {
		return err
	}
	if err := wipe(); err != nil {
		return err
	}
	c.say("Wiped %s. `keyward claim` gives it a new identity.", path)
	return c.result(map[string]any{"path": path, "deleted": append([]string{}, secrets...)}, nil)
}

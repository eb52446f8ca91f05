package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/private"
	"keyward/backend/secret"
)

// unlockPrivate takes the passphrase from its file or the terminal. With neither, the agent stays locked.
func (c *cli) unlockPrivate(a *agent.Agent) (unlocked bool, err error) {
	err = c.usePassword("passphrase", c.passphraseFile, "Passphrase of "+filepath.Base(a.Path())+":", func(typed secret.Text) error {
		if unlocked = typed.Given(); !unlocked {
			return nil
		}
		ctx, release := untilSignal()
		defer release()
		return a.UnlockPrivate(ctx, typed, c.progress("rows"))
	})
	return unlocked, err
}

// converts is changing for work that Ctrl-C can end in good order.
func (c *cli) converts(run func(context.Context, *agent.Agent, []string) error) func([]string) error {
	return c.changing(func(a *agent.Agent, args []string) error {
		if a.Privacy().State == "locked" {
			return private.ErrLocked()
		}
		ctx, release := untilSignal()
		defer release()
		a.DropUnopened = c.dropUnopened
		return run(ctx, a, args)
	})
}

func (c *cli) dropUnopenedFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&c.dropUnopened, "drop-unopened", false, "give up the old key although some values do not decrypt, and so lose them")
}

func (c *cli) privateGroup() *cobra.Command {
	return group("private", "Encrypt an agent's history and files at rest", "keyward private on scout.adf", append([]*cobra.Command{
		c.build(command{
			use: "status FILE", short: "Say what is encrypted, and what opens it", example: "keyward private status scout.adf",
			run: c.withAgent(c.showPrivacy),
		}),
		c.privateOnCommand(), c.privateOffCommand(),
	}, c.wrapCommands()...)...)
}

func (c *cli) warnOfUnsealed(a *agent.Agent, files bool) (agent.Unsealed, error) {
	unsealed, err := a.Unsealed(files)
	if unsealed.Text != "" {
		c.warn("%s To seal that, run `keyward private on` on it again.", unsealed.Text)
	}
	return unsealed, err
}

func (c *cli) showPrivacy(a *agent.Agent, _ []string) error {
	privacy := a.Privacy()
	unsealed, err := c.warnOfUnsealed(a, true)
	if err != nil {
		return err
	}
	return c.result(struct {
		agent.Privacy
		Unsealed agent.Unsealed `json:"unsealed"`
	}{privacy, unsealed}, func() {
		if c.stdout.line("%s", privacy.State); privacy.State == "off" {
			return
		}
		c.stdout.line("Encrypted: its history%s%s.", choose(privacy.Workspace, " and its files", ""),
			choose(privacy.Converting, ", with a conversion to finish at the next unlock", ""))
		c.stdout.line("Opened by: %s passphrase%s%s.", choose(privacy.Inherited, "its sender's", "its"),
			choose(privacy.Escrow, ", the escrow passphrase", ""), choose(privacy.Phrase, ", your recovery phrase", ""))
		c.stdout.list("Your key relay may unlock it on:", privacy.Relays)
	})
}

func (c *cli) privateOnCommand() *cobra.Command {
	var options agent.PrivateOptions
	var escrowFile string
	var given *pflag.FlagSet
	return c.build(command{
		use: "on FILE", short: "Encrypt its conversation, messages, tasks and logs",
		long: "\nThe passphrase comes from the terminal or --password-file. On an agent that is\n" +
			"private already, this changes --workspace, and seals what other programs have added.",
		example: "keyward private on scout.adf --workspace\nkeyward private on scout.adf --password-file passphrase.txt --phrase --yes",
		flags: func(flags *pflag.FlagSet) {
			given = flags
			c.dropUnopenedFlag(flags)
			flags.BoolVar(&options.Workspace, "workspace", false,
				"encrypt the files and memory inside it too, and not a workspace's folder; =false decrypts them")
			flags.BoolVar(&options.Phrase, "phrase", false,
				"let your recovery phrase open it too, and so anyone who gets into your key store")
			flags.StringVar(&escrowFile, "escrow-file", "", "read a second passphrase from this `file`")
		},
		run: c.converts(func(ctx context.Context, a *agent.Agent, _ []string) (err error) {
			if now := a.Privacy(); now.State != "off" && (options.Phrase || escrowFile != "") {
				return fault.New(fault.Usage, "the agent is private already").
					WithHint("Use `keyward private escrow` or `keyward private phrase`.")
			} else if now.State != "off" {
				return c.sealAgain(ctx, a, options.Workspace || (now.Workspace && !given.Changed("workspace")))
			}
			c.warn("%s", agent.PrivateWarning)
			if err := c.confirm("Encrypt %s", filepath.Base(a.Path())); err != nil {
				return err
			}
			if options.Escrow, err = c.passwordFrom("escrow passphrase", escrowFile); err != nil {
				return err
			}
			if options.Passphrase, err = c.newPassword("passphrase", c.passphraseFile, "--password-file"); err != nil {
				return err
			}
			if err = a.MakePrivate(ctx, options, c.progress("rows")); err == nil {
				c.say("Its history%s now encrypted.", choose(options.Workspace, " and files are", " is"))
			}
			return err
		}),
	})
}

func (c *cli) sealAgain(ctx context.Context, a *agent.Agent, workspace bool) error {
	unsealed, err := a.Unsealed(workspace)
	if err == nil {
		err = a.SetPrivateWorkspace(ctx, workspace, c.progress("rows"))
	}
	if err == nil && unsealed.Text != "" {
		c.say("%s That is sealed now. What was plain text stays marked as unverified.", unsealed.Text)
	}
	return err
}

// warnOfWaysIn comes before content is deleted for want of a passphrase.
func (c *cli) warnOfWaysIn(privacy agent.Privacy) {
	const instead = "so nothing need be deleted: `keyward private passphrase` sets a new passphrase"
	switch {
	case privacy.State == "unlocked":
		c.warn("what you gave still opens it, %s", instead)
	case privacy.Phrase || privacy.Escrow:
		c.warn("%s still opens it, %s", choose(privacy.Phrase, "your recovery phrase", "the escrow passphrase"), instead)
	}
}

func (c *cli) privateOffCommand() *cobra.Command {
	var discard bool
	decrypt := c.converts(func(ctx context.Context, a *agent.Agent, _ []string) error {
		return a.EndPrivate(ctx, c.progress("rows"))
	})
	return c.build(command{
		use: "off FILE", short: "Decrypt it all again", example: "keyward private off scout.adf",
		flags: func(flags *pflag.FlagSet) {
			c.dropUnopenedFlag(flags)
			flags.BoolVar(&discard, "discard", false, "the passphrase is lost: delete what is encrypted instead")
		},
		run: func(args []string) error {
			if !discard {
				return decrypt(args)
			}
			return c.changing(func(a *agent.Agent, _ []string) error {
				c.warnOfWaysIn(a.Privacy())
				if err := c.confirm("Delete all that is encrypted in %s, for good", filepath.Base(a.Path())); err != nil {
					return err
				}
				return a.DiscardPrivate()
			})(args)
		},
	})
}

func (c *cli) wrapCommands() []*cobra.Command {
	var change agent.WrapChange
	var newFile string
	var remove bool
	wrapping := func(use, short, example, takes string, fill func(args []string) error) *cobra.Command {
		return c.build(command{
			use: use, short: short, example: example,
			long: "\nIt is unlocked first, by its passphrase, its escrow passphrase or your recovery\n" +
				"phrase. Replacing or removing a way in gives it a new data key.",
			flags: func(flags *pflag.FlagSet) {
				c.dropUnopenedFlag(flags)
				flags.BoolVar(&change.KeepKey, "keep-key", false,
					"keep the data key; with an old copy of the file, the old way in then still works")
				if strings.Contains(takes, "new") {
					flags.StringVar(&newFile, "new-password-file", "", "read the new passphrase from this `file` (- for stdin)")
				}
				if strings.Contains(takes, "remove") {
					flags.BoolVar(&remove, "remove", false, "take this way in away")
				}
			},
			run: c.converts(func(ctx context.Context, a *agent.Agent, args []string) error {
				if a.Privacy().State != "off" { // otherwise ChangeWraps says so
					if err := fill(args); err != nil {
						return err
					}
				}
				return a.ChangeWraps(ctx, change, c.progress("rows"))
			}),
		})
	}
	chosen := func(what string) (secret.Text, error) { return c.newPassword(what, newFile, "--new-password-file") }
	return []*cobra.Command{
		wrapping("passphrase FILE", "Change its passphrase", "keyward private passphrase scout.adf", "new", func([]string) (err error) {
			change.Passphrase, err = chosen("new passphrase")
			return err
		}),
		wrapping("escrow FILE", "Set a second passphrase, which can also set a new first one", "keyward private escrow scout.adf",
			"new remove", func([]string) (err error) {
				if change.RemoveEscrow = remove; !remove {
					change.Escrow, err = chosen("escrow passphrase")
				}
				return err
			}),
		wrapping("phrase FILE", "Let your recovery phrase open it", "keyward private phrase scout.adf", "remove", func([]string) error {
			change.AddPhrase, change.RemovePhrase = !remove, remove
			return nil
		}),
		wrapping("relay FILE [DAEMON]", "Bind it to a trusted daemon, where this computer's key relay may then unlock it",
			"keyward private relay scout.adf office", "new remove", func(args []string) error {
				daemon, err := c.chooseDaemon(optional(args, 0, ""))
				if remove || err != nil {
					change.UnbindRelay = daemon
					return err
				}
				change.BindRelay = daemon
				if _, err := c.home.RelayKey(); !fault.Is(err, fault.NotFound) {
					return err
				}
				c.say("This computer gets a relay key, with a passphrase of its own that `keyward relay` asks for.")
				passphrase, err := chosen("relay's passphrase")
				if err != nil {
					return err
				}
				return c.home.MakeRelayKey(passphrase)
			}),
	}
}

func (c *cli) chooseDaemon(typed string) (key string, _ error) {
	trusted, err := c.fleet().Daemons()
	if err != nil {
		return "", err
	}
	if typed == "" && len(trusted) == 1 {
		return trusted[0].Key, nil
	}
	found, err := fleet.FindDaemon(trusted, typed)
	return found.Key, err
}

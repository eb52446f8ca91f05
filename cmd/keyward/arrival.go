package main

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/sample"
)

func (c *cli) inspectCommand() *cobra.Command {
	var code string
	return c.build(command{
		use: "inspect FILE", short: "Show whose an agent is and what it can do",
		long:    "\nIt never changes the file, and needs no identity.",
		example: "keyward inspect scout.adf\nkeyward inspect scout.adf --code lib/hooks.ts",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&code, "code", "", "print the code at this `path` in the agent, as a finding names it")
		},
		run: func(args []string) error {
			in, err := c.look(args[0], claim.Options{})
			if err != nil {
				return err
			}
			if code == "" {
				return c.result(in.seen, func() {
					printReview(c.stdout, in.seen)
					printNextStep(c.stdout, in.seen)
				})
			}
			source, err := claim.Code(in.install, args[0], in.seen.Token, code)
			if err != nil {
				return err
			}
			// Escaped in a pipe too: it is for reading, and a pager would obey a direction override.
			return c.result(map[string]string{"path": code, "code": source}, func() { c.stdout.block("", source) })
		},
	})
}

// arrival is a file under review, and the answers given so far.
type arrival struct {
	path string
	// install is nil until the profile has an identity.
	install *profile.Install
	seen    claim.Inspection
	options claim.Options
	// asksSharePassword is set if the share password is still to be typed.
	asksSharePassword bool
}

func (c *cli) look(path string, options claim.Options) (in *arrival, err error) {
	in = &arrival{path: path, options: options}
	if in.install, err = c.home.InstallIfAny(); err != nil {
		return nil, err
	}
	if c.lockFile == "" {
		in.seen, err = claim.Inspect(in.install, path, secret.Text{})
	} else {
		err = c.usePassword("lock password", c.lockFile, lockPrompt(path), func(password secret.Text) (err error) {
			in.options.LockPassword = password
			in.seen, err = claim.Inspect(in.install, path, password)
			return err
		})
	}
	in.options.Token = cmp.Or(options.Token, in.seen.Token)
	return in, err
}

func arrivalFlags(flags *pflag.FlagSet, options *claim.Options, passwordFile *string) {
	flags.StringVar(passwordFile, "password-file", "", "read the share password from this `file` (- for stdin)")
	flags.StringVar(&options.CopyTo, "out", "", "leave the file as it is, and write the result to this new `file`")
	flags.StringVar(&options.Token, "review-token", "", "act only if the file is still as inspect --json gave this `token` for")
}

func (c *cli) acceptCommand() *cobra.Command {
	var options claim.Options
	var passwordFile string
	return c.build(command{
		use: "accept FILE", short: "Review one of your own agents and approve it",
		long:    "\nIt keeps its DID. A data key that no earlier approval vouches for is replaced.",
		example: "keyward accept scout.adf\nkeyward accept scout.adf --keep-key --yes",
		flags: func(flags *pflag.FlagSet) {
			arrivalFlags(flags, &options, &passwordFile)
			flags.BoolVar(&options.KeepKey, "keep-key", false, "keep the data key, and with it any share password")
			flags.BoolVar(&options.KeepDID, "keep-did", false, "take a file that names you without proof as your own")
		},
		run: func(args []string) error {
			in, err := c.look(args[0], options)
			if err != nil {
				return err
			}
			switch seen := in.seen; {
			case seen.NeedsClaim && (!options.KeepDID || !seen.MayKeepDID): // Accept refuses, and says why
			case !seen.NeedsReview && options.CopyTo == "":
				c.say("%s is already approved.", filepath.Base(seen.Path))
			default:
				printReview(c.stderr, seen)
				if !options.KeepKey {
					c.stderr.list("Accepting replaces its data key, unless you add --keep-key:", seen.NewKeyCosts)
				}
				if err := c.agree(in, "Accept", passwordFile); err != nil {
					return err
				}
			}
			result, err := c.approve(in, func() (claim.Result, error) { return claim.Accept(in.install, in.path, in.options) })
			if err != nil {
				return err
			}
			if in.seen.NeedsReview {
				c.say("Accepted %s.", result.Path)
			}
			return c.arrived(result)
		},
	})
}

func (c *cli) claimCommand() *cobra.Command {
	var options claim.Options
	var passwordFile string
	return c.build(command{
		use: "claim FILE", short: "Review someone else's agent and make it yours",
		long: `
It gets a new DID and new keys. Without the share password its secrets cannot
be used, until "keyward unlock" takes it. A wrong password changes nothing.
Its autostart, its timers and its authorized code are turned off.`,
		example: "keyward claim scout.adf\nkeyward claim scout.adf --password-file password.txt --yes",
		flags: func(flags *pflag.FlagSet) {
			arrivalFlags(flags, &options, &passwordFile)
			flags.BoolVar(&options.KeepAutostart, "keep-autostart", false, "let it go on starting by itself")
			flags.BoolVar(&options.KeepAuthorized, "keep-authorized", false, "go on trusting the code that its last owner authorized")
		},
		run: func(args []string) error {
			in, err := c.look(args[0], options)
			if err != nil {
				return err
			}
			printReview(c.stderr, in.seen)
			c.say("%s", choose(in.seen.NeedsClaim, "Claiming gives it a new DID and new keys.",
				"It is already yours. Claiming gives it a new DID all the same."))
			if in.seen.Autostart && !options.KeepAutostart {
				c.say("It will no longer start by itself, unless you add --keep-autostart.")
			}
			if !options.KeepAuthorized {
				c.stderr.list("This code will no longer be authorized, unless you add --keep-authorized:", in.seen.AuthorizedFiles)
			}
			if err := c.agree(in, "Claim", passwordFile); err != nil {
				return err
			}
			result, err := c.approve(in, func() (none claim.Result, err error) {
				if in.install == nil {
					if err := claim.Rehearse(in.path, in.options); err != nil {
						return none, err
					}
					if in.install, err = c.ensureInstall(); err != nil {
						return none, err
					}
				}
				return claim.Claim(in.install, in.path, in.options)
			})
			if err != nil {
				return err
			}
			c.say("Claimed %s.", result.Path)
			return c.arrived(result)
		},
	})
}

// agree gets the reviewer's yes, and only then the passwords.
func (c *cli) agree(in *arrival, verb, passwordFile string) (err error) {
	if in.options.CopyTo != "" {
		if err := agent.CheckShareTarget(in.options.CopyTo); err != nil {
			return err
		}
	}
	if !c.isTyped(passwordFile) {
		if in.options.SharePassword, err = c.passwordFrom("share password", passwordFile); err != nil {
			return err
		}
	}
	if err := c.confirm("%s %s", verb, filepath.Base(in.seen.Path)); err != nil {
		return err
	}
	// The share password can wait, so a script that says --yes is not held up for it.
	in.asksSharePassword = in.seen.TakesSharePassword && c.isTyped(passwordFile) && (passwordFile != "" || !c.yes)
	if !in.seen.NeedsLockPassword {
		return nil
	}
	return c.usePassword("lock password", "", lockPrompt(in.path), func(typed secret.Text) error {
		in.options.LockPassword = typed
		_, err := claim.Inspect(in.install, in.path, typed)
		return err
	})
}

// approve accepts or claims. Only that can tell a wrong share password, and it then changes nothing.
func (c *cli) approve(in *arrival, how func() (claim.Result, error)) (result claim.Result, err error) {
	if !in.asksSharePassword {
		return how()
	}
	err = c.usePassword("share password", "", "Share password (or Enter, to give it later):", func(typed secret.Text) (err error) {
		in.options.SharePassword = typed
		result, err = how()
		return err
	})
	return result, err
}

func (c *cli) arrived(result claim.Result) error {
	c.tell(result.Report)
	if result.CredentialsLocked {
		c.say("Its secrets cannot be used until you give the share password to `keyward unlock`.")
	}
	return c.result(result, func() { c.stdout.line("%s", result.DID) })
}

func (c *cli) unlockCommand() *cobra.Command {
	var passwordFile string
	var discard bool
	return c.build(command{
		use: "unlock FILE", short: "Give the share password that a claim skipped",
		long: "\nThe secrets are then sealed to you, and the password stops working on this file.\n" +
			"A local lock takes --lock-file instead, and a private agent --passphrase-file.",
		example: "keyward unlock scout.adf --password-file password.txt",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&passwordFile, "password-file", "", "read the share password from this `file` (- for stdin)")
			flags.BoolVar(&discard, "discard", false, "give up on the password, so that new secrets can be stored")
		},
		run: func(args []string) error {
			if discard && passwordFile != "" {
				return fault.New(fault.Usage, "choose one of --discard and --password-file")
			}
			return c.changing(func(a *agent.Agent, _ []string) error {
				if discard {
					return c.discardLocked(a)
				}
				return c.unlock(a, passwordFile)
			})(args)
		},
	})
}

func (c *cli) unlock(a *agent.Agent, passwordFile string) error {
	if !a.Details().CredentialsLocked {
		return a.Unlock(secret.Text{}) // which says so
	}
	err := c.usePassword("share password", passwordFile, "Share password:", func(password secret.Text) error {
		if !password.Given() {
			return fault.New(fault.Locked, "the share password is needed").WithHint("Type it on a terminal, or use --password-file.")
		}
		return a.Unlock(password)
	})
	if err == nil {
		c.say("Its secrets are now sealed to you.")
	}
	return err
}

func (c *cli) discardLocked(a *agent.Agent) error {
	if a.Details().CredentialsLocked {
		c.stderr.list("These secrets will leave the agent:", namesOfSecrets(a))
		if err := c.confirm("Give up on the share password"); err != nil {
			return err
		}
	}
	return a.DiscardLocked()
}

func (c *cli) sampleCommand() *cobra.Command {
	return c.build(command{
		use: "sample", short: "Make a shared agent to practise a claim on", example: "keyward sample",
		long: "\nIt is harmless. Its path and its password are printed.",
		run: func([]string) error {
			made, err := sample.Make(c.home)
			if err != nil {
				return err
			}
			c.say("This is how a stranger's agent arrives. Try `keyward inspect` on it, then `keyward claim`.")
			return c.result(map[string]string{"path": made.Path, "password": made.Password.Reveal()}, func() {
				c.stdout.table([][]string{{"File", made.Path}, {"Password", made.Password.Reveal()}})
			})
		},
	})
}

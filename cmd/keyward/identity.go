package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/internal/text"
)

const phraseIsNoArgument = "The phrase is read from the terminal or stdin, never from arguments."

func (c *cli) identityGroup() *cobra.Command {
	return suggestedFor("recover restore", group("identity", "Your identity and its recovery phrase", "keyward identity backup",
		c.build(command{
			use: "show", short: "Show your identity, making one if there is none", example: "keyward identity show --json",
			long: "\nIt shows your DID, this computer's, the key store, and whether the phrase is" +
				"\nwritten down. Keys left in an earlier store are listed, and fetched if that" +
				"\nneeds no password.",
			run: c.showIdentity,
		}),
		c.backupCommand(), suggestedFor("recover restore", c.importCommand()), c.rotateCommand(),
		c.build(command{
			use: "card", short: "Print your contact card", example: "keyward identity card > me.card",
			long: "\nIt holds only public keys. With it, people share agents with you without a password.",
			run: func([]string) error {
				install, err := c.ensureInstall()
				if err == nil {
					_, err = install.Contact()
				}
				if err == nil {
					c.stdout.line("%s", install.ContactCard)
				}
				return err
			},
		}),
		c.moveCommand(), c.fetchCommand(), c.followCommand(),
		c.build(command{
			use: "unreached", short: "List the agents that still answer to a replaced phrase", example: "keyward identity unreached",
			run: func([]string) error {
				unreached, err := c.fleet().Unreached(context.Background())
				if err != nil {
					return err
				}
				if len(unreached) == 0 {
					c.say("Every agent that this computer knows is on your current phrase.")
				}
				return c.result(unreached, func() { printUnreached(c.stdout, unreached) })
			},
		}),
		c.build(command{
			use: "forget DID", short: "Delete a replaced phrase for good", example: "keyward identity forget did:key:z6Mk...",
			long: "\nIt first lists the agents that still depend on that phrase.", run: c.forgetPhrase,
		}),
	))
}

func (c *cli) showIdentity([]string) error {
	install, err := c.home.InstallIfAny()
	if install != nil {
		c.warnOfKeyStore(install)
		install, err = c.fetchQuietly(install)
	} else if err == nil {
		install, err = c.ensureInstall()
	}
	if err != nil {
		return err
	}
	me := install.Summary()
	return c.result(me, func() {
		rows := [][]string{
			{"You", string(me.OwnerDID)},
			{"This computer", string(me.RuntimeDID)},
			{"Delegation", choose(me.DelegationValid, "valid", "NOT valid: import your phrase again")},
			{"Written down", choose(me.BackedUp, "yes", "no: run `keyward identity backup`")},
			{"Key store", me.KeyStoreText},
		}
		for _, former := range me.FormerOwners {
			rows = append(rows, []string{"Replaced", fmt.Sprintf("%s on %s%s, phrase %s", former.DID, text.DayOf(former.ReplacedAt),
				choose(former.Leaked, " as leaked", ""), choose(former.PhraseKept, "kept", "deleted"))})
		}
		for _, key := range me.LeftBehind {
			rows = append(rows, []string{"Left behind", key.Text + ", in " + key.KeyStoreText + ": run `keyward identity fetch`"})
		}
		c.stdout.table(rows)
	})
}

func (c *cli) backupCommand() *cobra.Command {
	var plain, sheet bool
	return c.build(command{
		use: "backup", short: "Show the recovery phrase, then check three of its words",
		long: "\nOnly that check, or `keyward fleet check`, marks the phrase as written down.\n" +
			"For your agents' files, use `keyward backup create`.",
		example: "keyward identity backup\nkeyward identity backup --sheet | lp",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&plain, "print", false, "write only the phrase to stdout")
			flags.BoolVar(&sheet, "sheet", false, "write a printable recovery sheet to stdout")
		},
		run: func([]string) error {
			if plain && sheet {
				return fault.New(fault.Usage, "choose one of --print and --sheet")
			}
			if !plain && !sheet && c.tty() == nil {
				return fault.New(fault.Usage, "there is no terminal to show the phrase on").WithHint("--print writes it to stdout.")
			}
			install, err := c.ensureInstall()
			if err != nil {
				return err
			}
			phrase, err := install.Phrase()
			if err != nil {
				return err
			}
			if !plain && !sheet {
				return c.checkBackup(install, phrase)
			}
			words := phrase.Text().Reveal()
			return c.result(map[string]string{"owner_did": string(install.OwnerDID), "phrase": words}, func() {
				if sheet {
					c.stdout.block("", fmt.Sprintf(recoverySheet, time.Now().Format(time.DateOnly), numbered(phrase), install.OwnerDID))
				} else {
					c.stdout.line("%s", words)
				}
			})
		},
	})
}

const recoverySheet = `KEYWARD RECOVERY SHEET                                     %s

%s
They belong to %s

Whoever has these words can read your agents' secrets and sign as you.
Keep this sheet somewhere safe, and never photograph or mail it.

To recover, install Keyward, choose "I have a phrase" or run
"keyward identity import", and open your agent files.

The words do not hold the files themselves, so keep a backup too.
A locked or private agent also needs its own password.
`

// numbered sets the words in three columns that read downwards.
func numbered(phrase identity.Phrase) string {
	words := phrase.Words()
	rows := make([]string, len(words)/3)
	for i, word := range words {
		rows[i%len(rows)] += fmt.Sprintf("  %2d. %-12s", i+1, word)
	}
	for i := range rows {
		rows[i] = strings.TrimRight(rows[i], " ") + "\n"
	}
	return strings.Join(rows, "")
}

func (c *cli) checkBackup(install *profile.Install, phrase identity.Phrase) error {
	// The alternate screen has no scrollback for the words to stay in.
	const enterScreen, leaveScreen = "\x1b[?1049h\x1b[H", "\x1b[2J\x1b[?1049l"
	tty := c.tty()
	tty.raw(enterScreen)
	tty.block("", "Write these words on paper, in order.\n"+
		"Whoever has them can read your agents' secrets and sign as you.\n\n"+numbered(phrase)+"\n")
	_, err := tty.askHidden("Press Enter to hide them.")
	tty.raw(leaveScreen)
	answers := map[int]string{}
	for _, position := range profile.BackupQuestions(phrase) {
		if err == nil {
			answers[position], err = tty.askHidden(fmt.Sprintf("Word %d, from your paper:", position))
		}
	}
	if err == nil {
		err = install.ConfirmBackup(answers)
	}
	if err != nil {
		return err
	}
	c.say("Your phrase is written down.")
	return c.result(map[string]bool{"backed_up": true}, nil)
}

func (c *cli) importCommand() *cobra.Command {
	var store string
	return c.build(command{
		use: "import", short: "Restore your identity from its recovery phrase", tooMany: phraseIsNoArgument,
		long: `
The phrase comes from the terminal or stdin, in any usual layout. If it would
replace another, you first see its DID and how many of your agents it opens.
It also names any key that the present store does not give up. Leaving a phrase
there needs your agreement, or --yes.`,
		example: "keyward identity import\nkeyward identity import --key-store file < phrase.txt",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&store, "key-store", "", "keep the keys in this `kind` of store: "+strings.Join(keyStoreKinds(), ", "))
		},
		run: func([]string) (err error) {
			var options profile.ImportOptions
			if store != "" {
				if options.KeyStore, err = keystore.ParseKind(store); err != nil {
					return err
				}
			}
			phrase, err := c.readPhrase()
			if err != nil {
				return err
			}
			return c.importPhrase(phrase, options)
		},
	})
}

func (c *cli) importPhrase(phrase identity.Phrase, options profile.ImportOptions) error {
	preview, err := c.fleet().PreviewImport(context.Background(), phrase)
	if err != nil {
		return err
	}
	if options.LeavePhrases, err = c.agreeToLeave(preview.OwnerDID, options.KeyStore != ""); err != nil {
		return err
	}
	if preview.Replaces != "" {
		c.say("This phrase is   %s", preview.OwnerDID)
		c.say("It would replace %s", preview.Replaces)
		c.say("It opens %d of %s today.", preview.Opens, text.Count(preview.Known, "known agent"))
		if preview.Opens == 0 {
			c.say("A mistyped word can still give a valid phrase. If you expected it to open them, compare it with your paper.")
		}
		if err := c.confirm("Move every agent to this phrase"); err != nil {
			return err
		}
	}
	handover, err := c.fleet().Import(context.Background(), phrase, options)
	if err != nil {
		return err
	}
	install, err := c.home.Install()
	if err != nil {
		return err
	}
	c.say("Imported the phrase. Its keys are in %s.", install.KeyStore.Kind.Describe())
	c.warnOfKeyStore(install)
	if preview.Replaces != "" {
		c.say("The replaced phrase is kept until you run `keyward identity forget %s`.", preview.Replaces)
	}
	return c.handedOver(handover)
}

func (c *cli) handedOver(handover fleet.Handover) error {
	if len(handover.Updated) > 0 {
		c.say("Sealed %s again.", text.Count(len(handover.Updated), "agent"))
	}
	c.tellHandover(handover, "on the replaced phrase")
	return c.result(handover, func() { c.stdout.line("%s", handover.OwnerDID) })
}

func printUnreached(to *output, unreached []fleet.Unreached) {
	for _, one := range unreached {
		to.line("%s: %s", one.Path, one.Reason)
		if len(one.Secrets) > 0 {
			to.line("  Its secrets: %s", strings.Join(one.Secrets, ", "))
		}
	}
}

func (c *cli) rotateCommand() *cobra.Command {
	var newDIDs, strict bool
	return c.build(command{
		use: "rotate", short: "Replace your phrase after a leak or a stolen computer", example: "keyward identity rotate --new-dids",
		long: "\nIt makes a new phrase and new data keys, and lists the secrets to change at" +
			"\ntheir providers. A file that is out of reach gets a warning.",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&newDIDs, "new-dids", false, "also give every agent a new signing key and DID")
			strictFlag(flags, &strict)
		},
		run: func([]string) error {
			if _, err := c.home.Install(); err != nil {
				return err
			}
			c.say("You get a new phrase, and every agent gets new data keys. " +
				"Your other computers lose access until you import the new phrase there.")
			c.say("%s", choose(newDIDs, "Every agent also gets a new DID, which its peers must learn.",
				"Agents keep their DIDs, so whoever has the old phrase and an old copy can still sign as them. --new-dids ends that."))
			if err := c.confirm("Replace your phrase"); err != nil {
				return err
			}
			handover, err := c.fleet().Rotate(context.Background(), newDIDs)
			if err != nil {
				return err
			}
			defer c.say("Write down the new phrase now, with `keyward identity backup`.")
			if err := c.handedOver(handover); err != nil {
				return err
			}
			return c.judgeHandover(handover, "the old phrase", strict)
		},
	})
}

func (c *cli) forgetPhrase(args []string) error {
	owner := identity.DID(strings.TrimSpace(args[0]))
	install, err := c.home.Install()
	if err != nil {
		return err
	}
	if _, replaced := install.FormerOwner(owner); !replaced {
		return profile.NoFormerPhrase(owner)
	}
	unreached, err := c.fleet().Unreached(context.Background())
	if err != nil {
		return err
	}
	unreached = slices.DeleteFunc(unreached, func(one fleet.Unreached) bool { return one.OwnerDID != owner })
	if len(unreached) > 0 {
		c.say("These agents still depend on that phrase. Without it on paper, they may be lost:")
		printUnreached(c.stderr, unreached)
	}
	c.say("Backups that were made for it will open only if you have it on paper.")
	if err := c.confirm("Delete the phrase of %s for good", owner); err != nil {
		return err
	}
	if unreached, err = c.fleet().ForgetPhrase(context.Background(), owner, len(unreached) > 0); err != nil {
		return err
	}
	c.say("Deleted the phrase of %s.", owner)
	return c.result(map[string]any{"forgotten": owner, "unreached": unreached}, nil)
}

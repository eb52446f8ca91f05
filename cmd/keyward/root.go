package main

import (
	"github.com/spf13/cobra"

	"keyward/internal/version"
)

// section is a heading in the help, and the commands under it.
type section struct {
	title    string
	commands []entry
}

type entry struct {
	name  string
	build func() *cobra.Command
}

func (c *cli) sections() []section {
	return []section{
		{
			"You and your agents:",
			[]entry{{"identity", c.identityGroup}, {"fleet", c.fleetGroup}, {"new", c.newCommand}, {"backup", c.backupGroup}},
		},
		{"An agent arrives:", []entry{
			{"inspect", c.inspectCommand}, {"accept", c.acceptCommand}, {"claim", c.claimCommand},
			{"unlock", c.unlockCommand}, {"sample", c.sampleCommand},
		}},
		{"Secrets and sharing:", []entry{
			{"secret", c.secretGroup}, {"exec", c.execCommand}, {"share", c.shareCommand},
			{"share-password", c.sharePasswordGroup}, {"lock", c.lockGroup},
			{"access", c.accessGroup},
		}},
		{"Building an agent:", []entry{
			{"edit", c.editCommand}, {"files", c.filesCommand}, {"tools", c.toolsGroup}, {"mcp", c.mcpGroup}, {"timer", c.timerGroup},
			{"filters", c.filtersGroup},
		}},
		{"Running an agent:", []entry{
			{"chat", c.chatCommand}, {"history", c.historyCommand}, {"code", c.codeCommand}, {"permit", c.permitGroup},
			{"workspace", c.workspaceGroup}, {"voice", c.voiceGroup}, {"media", c.mediaGroup},
			{"provider", c.providerGroup}, {"package", c.packageGroup}, {"private", c.privateGroup},
		}},
		{"Messages and servers:", []entry{
			{"send", c.sendCommand}, {"inbox", c.inboxCommand}, {"card", c.cardGroup}, {"message", c.messageGroup},
			{"serve", c.serveCommand}, {"daemons", c.daemonsGroup}, {"relay", c.relayCommand},
		}},
		{"Several places:", []entry{
			{"diff", c.diffCommand}, {"merge", c.mergeCommand},
			{"push", c.pushCommand}, {"pull", c.pullCommand}, {"places", c.placesCommand}, {"remote", c.remoteCommand},
		}},
		{"Facing the internet:", []entry{{"doctor", c.doctorCommand}, {"gateway", c.gatewayGroup}}},
		{"One agent:", []entry{
			{"config", c.configGroup}, {"authorize", c.authorizeCommand}, {"attest", c.attestGroup},
			{"log", c.logCommand}, {"rekey", c.rekeyCommand}, {"wipe", c.wipeCommand},
		}},
	}
}

// root is the tree of commands. If the first argument names one, the others are
// left out: building them all takes a twentieth of a short run.
func (c *cli) root(first string) *cobra.Command {
	root := group("keyward", "Keyward keeps the keys in agent files safe", `
keyward new scout.adf
keyward secret set scout.adf provider:openai:apiKey
keyward share scout.adf --out for-a-friend.adf --generate`)
	root.Long = root.Short + `.

Exit codes: 0 done, 1 failed, 2 wrong usage or not confirmed, 3 the file needs
review, 4 locked or wrong password, 5 refused input.
KEYWARD_HOME chooses the profile folder.`
	root.SilenceErrors, root.SilenceUsage, root.CompletionOptions.DisableDefaultCmd = true, true, true
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return misuse(cmd, "%s", err) })

	flags := root.PersistentFlags()
	flags.BoolVar(&c.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&c.yes, "yes", "y", false, "answer yes to every confirmation")
	flags.StringVar(&c.lockFile, "lock-file", "", "read the local lock's password from this `file` (- for stdin)")

	flags.StringVar(&c.passphraseFile, "passphrase-file", "", "read a private agent's passphrase from this `file` (- for stdin)")
	// A command that takes a share password has its own flag of this name.
	flags.StringVar(&c.passphraseFile, "password-file", "", "the same as --passphrase-file `file`")

	// Cobra's own --version would link in a template engine, and ignore --json.
	showVersion, noCommand := root.Flags().Bool("version", false, "print the version"), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *showVersion && len(args) == 0 {
			return c.printVersion(nil)
		}
		return noCommand(cmd, args)
	}

	for _, section := range c.sections() {
		for _, command := range section.commands {
			if command.name == first {
				root.AddCommand(command.build())
				return root
			}
		}
	}
	for _, section := range c.sections() {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		for _, command := range section.commands {
			cmd := command.build()
			cmd.GroupID = section.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(c.completionCommand(root), c.build(command{
		use: "version", short: "Print the version", example: "keyward version", noProfile: true, run: c.printVersion,
	}))
	root.SetHelpCommand(helpCommand(root))
	return root
}

func (c *cli) printVersion([]string) error {
	return c.result(map[string]string{"version": version.Version}, func() { c.stdout.line("keyward %s", version.Version) })
}

// Keyward is the command line: it gives agent files an identity, seals their
// secrets, and reviews the ones that strangers send.
//
// A command parses its arguments, calls the backend and prints. Data goes to
// stdout, messages to stderr and prompts to the terminal.
package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/runner/sandbox"
	"keyward/backend/version"
)

func main() {
	sandbox.ServeIfWorker()
	go identity.WarmUp()
	os.Exit(run(os.Args[1:], profile.Open))
}

// cli is what the commands of one run share.
type cli struct {
	// home is set before any command that uses the profile runs.
	home        *profile.Profile
	openProfile func() (*profile.Profile, error)

	json, yes                bool
	lockFile, passphraseFile string
	dropUnopened             bool

	stdout, stderr *output
	terminal       *terminal
	// stdinHolds names what was read from stdin, which can hold only one thing.
	stdinHolds   string
	stdinContent []byte
}

func run(args []string, openProfile func() (*profile.Profile, error)) int {
	c := &cli{openProfile: openProfile, stdout: &output{file: os.Stdout}, stderr: &output{file: os.Stderr}}
	root := c.root()
	root.SetArgs(args)
	err := root.Execute()
	if c.home != nil {
		c.home.Vault.LockAll()
	}
	if err == nil && c.stdout.err != nil {
		err = fault.New(fault.Failed, "cannot write the output: %w", c.stdout.err)
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	c.explain(err)
	return map[fault.Kind]int{fault.Failed: 1, fault.Usage: 2, fault.NeedsReview: 3, fault.Locked: 4, fault.Refused: 5}[fault.From(err).Kind]
}

func (c *cli) explain(err error) {
	c.stderr.line("keyward: error: %s", err)
	if hint := fault.From(err).Hint; hint != "" {
		c.stderr.line("keyward: hint: %s", hint)
	}
}

// exitStatus ends the run with a code and no message.
type exitStatus int

func (exitStatus) Error() string { return "stopped" }

func (c *cli) root() *cobra.Command {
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
	flags.StringVar(&c.passphraseFile, "password-file", "", "the same as --passphrase-file, from this `file`")

	// Cobra's own --version would link in a template engine, and ignore --json.
	showVersion, noCommand := root.Flags().Bool("version", false, "print the version"), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *showVersion && len(args) == 0 {
			return c.printVersion(nil)
		}
		return noCommand(cmd, args)
	}

	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("You and your agents:", c.identityGroup(), c.fleetGroup(), c.newCommand())
	section("An agent arrives:", c.inspectCommand(), c.acceptCommand(), c.claimCommand(), c.unlockCommand(), c.sampleCommand())
	section("Secrets and sharing:", c.secretGroup(), c.execCommand(), c.shareCommand(), c.sharePasswordGroup(), c.lockGroup())
	section("Running an agent:", c.chatCommand(), c.historyCommand(), c.codeCommand(), c.permitGroup(), c.providerGroup(), c.packageGroup(), c.privateGroup())
	section("Messages and servers:", c.sendCommand(), c.inboxCommand(), c.cardGroup(), c.messageGroup(), c.serveCommand(), c.daemonsGroup(), c.relayCommand())
	section("Facing the internet:", c.publicCommands()...)
	section("One agent:", c.configGroup(), c.filesCommand(), c.authorizeCommand(), c.attestGroup(), c.logCommand(), c.rekeyCommand(), c.wipeCommand())
	root.AddCommand(c.completionCommand(root), c.build(command{
		use: "version", short: "Print the version", example: "keyward version", noProfile: true, run: c.printVersion,
	}))
	root.SetHelpCommand(helpCommand(root))
	return root
}

func (c *cli) printVersion([]string) error {
	return c.result(map[string]string{"version": version.Version}, func() { c.stdout.line("keyward %s", version.Version) })
}

package main

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/secret"
	"keyward/internal/text"
)

const valueIsNoArgument = "The value is read from the terminal or stdin, never from an argument, which other programs can see."

func (c *cli) secretGroup() *cobra.Command {
	var raw bool
	return group("secret", "An agent's API keys and other secrets", "keyward secret set scout.adf provider:openai:apiKey",
		c.build(command{
			use: "list FILE", short: "List the names of the secrets", example: "keyward secret list scout.adf --json",
			long: "\nEach comes with its state, code access, ties, note and last use, and never its" +
				"\nvalue.",
			run: c.withAgent(c.listSecrets),
		}),
		c.build(command{
			use: "get FILE NAME", short: "Print a secret", example: "keyward secret get scout.adf provider:openai:apiKey",
			long: "\nA pipe or a file gets the exact bytes, with no newline added." +
				"\nA terminal gets them escaped, and a newline.",
			run: c.withAgent(c.getSecret),
		}),
		c.build(command{
			use: "set FILE NAME", short: "Add or replace a secret", tooMany: valueIsNoArgument,
			long: "\nThe value comes from the terminal or stdin. A value of one line loses its line\n" +
				"ending, and an empty one is refused.",
			example: "keyward secret set scout.adf provider:openai:apiKey\nkeyward secret set scout.adf tls_key --raw < key.der",
			flags:   func(flags *pflag.FlagSet) { rawFlag(flags, &raw) },
			run: c.changing(func(a *agent.Agent, args []string) error {
				value, err := c.readValue(args[0], raw)
				if err != nil {
					return err
				}
				return a.SetSecret(args[0], value)
			}),
		}),
		c.build(command{
			use: "rm FILE NAME", short: "Delete a secret, and its bytes from the file", example: "keyward secret rm scout.adf old_token",
			run: c.changing(func(a *agent.Agent, args []string) error { return a.DeleteSecret(args[0]) }),
		}),
		c.build(command{
			use: "access FILE NAME on|off", short: "Say whether the agent's code may read a secret",
			long:    "\nA new secret starts with off.",
			example: "keyward secret access scout.adf newsletter_token on",
			run:     c.changing(func(a *agent.Agent, args []string) error { return a.SetCodeAccess(args[0], args[1] == "on") }),
		}),
		c.build(command{
			use: "uses FILE [NAME]", short: "Show when its secrets were used, for what, and where they went",
			long:    "\nThe record is this computer's, newest first. It never holds a value.",
			example: "keyward secret uses scout.adf provider:openai:apiKey",
			run:     c.withAgent(c.listUses),
		}),
		c.build(command{
			use: "mv FILE NAME NEW", short: "Rename a secret; its ties, code access and note follow it",
			example: "keyward secret mv scout.adf github_token GITHUB_TOKEN",
			run:     c.changing(func(a *agent.Agent, args []string) error { return a.RenameSecret(args[0], args[1]) }),
		}),
		c.noteCommand(), c.importSecretsCommand(), c.exportSecretsCommand(), c.restoreCommand(),
	)
}

func rawFlag(flags *pflag.FlagSet, raw *bool) {
	flags.BoolVar(raw, "raw", false, "store exactly the bytes given, even none")
}

func namesOfSecrets(a *agent.Agent) (names []string) {
	for _, listed := range a.Secrets() {
		names = append(names, listed.Name)
	}
	return names
}

func (c *cli) listSecrets(a *agent.Agent, _ []string) error {
	secrets := a.SecretDetails()
	return c.result(secrets, func() {
		var rows [][]string
		for _, listed := range secrets {
			rows = append(rows, describeSecret(listed))
		}
		c.stdout.table(rows)
		if len(rows) == 0 {
			c.say("It has no secrets. `keyward secret set` adds one, and `keyward secret import` those of a .env file.")
		}
		if dropped, err := a.Dropped(); err == nil {
			c.tell(agent.Report{Dropped: dropped})
		}
	})
}

func (c *cli) listUses(a *agent.Agent, args []string) error {
	uses, err := a.SecretUses(strings.Join(args, ""))
	if err != nil {
		return err
	}
	return c.result(uses, func() {
		var rows [][]string
		for _, use := range uses {
			times := choose(use.Times > 1, text.Count(use.Times, "time"), "")
			rows = append(rows, []string{use.Time.Local().Format(time.DateTime), use.Name, use.Purpose, use.Destination, times})
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("No use is on this computer's record.")
		}
	})
}

func (c *cli) getSecret(a *agent.Agent, args []string) error {
	hidden, err := a.Reveal(args[0])
	if err != nil {
		return err
	}
	value := hidden.Reveal()
	shown := map[string]any{"name": args[0], "value": value}
	if !utf8.ValidString(value) {
		shown = map[string]any{"name": args[0], "value_base64": []byte(value)}
	}
	return c.result(shown, func() { c.stdout.content(value) })
}

func (c *cli) restoreCommand() *cobra.Command {
	var passwordFile string
	return c.build(command{
		use: "restore FILE", short: "Bring back secrets that were dropped because no key opened them",
		long:    "\nImport the phrase that they were sealed with first, or give their share password.",
		example: "keyward secret restore scout.adf --password-file password.txt",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&passwordFile, "password-file", "", "read their share password from this `file` (- for stdin)")
		},
		run: c.withAgent(func(a *agent.Agent, _ []string) error {
			var restored []string
			restore := func(password secret.Text) (err error) {
				restored, err = a.RestoreDropped(password)
				return err
			}
			var err error
			if passwordFile == "" { // a phrase may open them, and then nothing is asked
				err = restore(secret.Text{})
			}
			if passwordFile != "" || (err != nil && fault.From(err).Kind == fault.Locked) {
				err = c.usePassword("share password", passwordFile, "Their share password, if they had one:", restore)
			}
			if err != nil {
				return err
			}
			return c.result(struct {
				change
				Restored []string `json:"restored"`
			}{c.changeTo(a), restored}, func() { c.stdout.list("Restored:", restored) })
		}),
	})
}

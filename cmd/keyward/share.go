package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// newPasswordSource is the flags that choose a new share password.
type newPasswordSource struct {
	file     string
	generate bool
}

func (s *newPasswordSource) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.file, "password-file", "", "read the share password from this `file` (- for stdin)")
	flags.BoolVar(&s.generate, "generate", false, "make up a strong password, and print it")
}

// shown is the password if its owner has not seen it yet, and otherwise empty.
func (s *newPasswordSource) shown(password secret.Text) string {
	return choose(s.generate, password.Reveal(), "")
}

func (c *cli) printGenerated(password string) {
	if password != "" {
		c.say("Send this password by another route than the file. It is not shown again:")
		c.stdout.line("%s", password)
	}
}

// forStudio passes on a new password that may also be typed into ADF Studio, with a warning if it could fail there.
func (c *cli) forStudio(password secret.Text, err error) (secret.Text, error) {
	if warning := envelope.StudioWarning(password); err == nil && warning != "" {
		c.warn("%s", warning)
	}
	return password, err
}

type shareRequest struct {
	out, card string
	password  newPasswordSource
	options   agent.ShareOptions
}

const shareWays = "--password-file, --generate, --to or --no-secrets"

func (c *cli) shareCommand() *cobra.Command {
	var request shareRequest
	return c.build(command{
		use: "share FILE", short: "Write a copy of an agent for someone else",
		long: `
The copy has its own data keys, and the agent's file is only read. If a key
turns up in a part that stays readable, you are told where, and asked first.`,
		example: `
keyward share scout.adf --out copy.adf --generate
keyward share scout.adf --out copy.adf --to friend.card --only provider:openai:apiKey --no-history`,
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&request.out, "out", "", "the new `file` to write (required)")
			request.password.register(flags)
			flags.StringVar(&request.card, "to", "", "seal the secrets to the owner of this contact `card`, with no password")
			flags.BoolVar(&request.options.NoSecrets, "no-secrets", false, "leave every secret out")
			flags.StringArrayVar(&request.options.Only, "only", nil, "include only the secret with this `name`; repeat for more")
			flags.BoolVar(&request.options.WithPrivate, "with-private", false,
				"include what a private agent has encrypted, under the share password")
			flags.BoolVar(&request.options.NoHistory, "no-history", false,
				"leave out the conversation, inbox, outbox, audit records, tasks and logs")
		},
		run: func(args []string) error {
			if request.out == "" || request.out == stdinPath {
				return fault.New(fault.Usage, "--out must name the copy").WithHint("Add --out and the path of a new file.")
			}
			if countSet(request.password.file != "", request.password.generate, request.card != "", request.options.NoSecrets) > 1 {
				return fault.New(fault.Usage, "choose only one of %s", shareWays)
			}
			return c.withAgent(func(a *agent.Agent, _ []string) error { return c.share(a, request) })(args)
		},
	})
}

func (c *cli) share(a *agent.Agent, request shareRequest) (err error) {
	options := request.options
	if err := agent.CheckShareTarget(request.out); err != nil {
		return err
	}
	if request.card != "" {
		if options.To, err = c.readCard(request.card); err != nil {
			return err
		}
	}
	searching, release := untilSignal()
	plan, err := a.PlanShareContext(searching, options, c.progress("rows searched for keys"))
	release() // at the questions, Ctrl-C ends the command
	if err != nil {
		return err
	}
	c.printPlan(plan, options.To)
	if plan.Private != "" {
		c.say("Its encrypted %s %s.", choose(plan.Private == "history", "history is", "history and files are"),
			choose(options.WithPrivate, "included, under the password", "left out. --with-private includes them"))
	}
	if len(plan.Leaks) > 0 {
		if err := c.confirm("Write the copy with these keys readable"); err != nil {
			return err
		}
	}
	if options.To == nil && !options.NoSecrets {
		options.Password, err = c.forStudio(c.newSharePassword(request.password.file, request.password.generate, shareWays))
		if err != nil {
			return err
		}
	}
	writing, release := untilSignal()
	defer release()
	path, err := a.ShareContext(writing, request.out, options)
	if err != nil {
		return err
	}
	c.say("Wrote %s.", path)
	generated := request.password.shown(options.Password)
	return c.result(struct {
		Path     string `json:"path"`
		Password string `json:"password,omitempty"`
		agent.SharePlan
	}{path, generated, plan}, func() { c.printGenerated(generated) })
}

func (c *cli) readCard(path string) (*identity.Contact, error) {
	card, err := c.readText("contact card", path, maxSmallFile)
	if err != nil {
		return nil, err
	}
	contact, err := identity.ParseContactCard(card)
	return &contact, err
}

func (c *cli) printPlan(plan agent.SharePlan, to *identity.Contact) {
	opener := "the password"
	if to != nil {
		opener = string(to.DID)
	}
	c.stderr.list("Sealed for "+opener+" (their names stay readable):", plan.Secrets)
	c.stderr.list("Left out:", plan.LeftOut)
	var readable []string
	for _, part := range plan.Readable {
		readable = append(readable, fmt.Sprintf("%s (%s)", part.Title, text.Count(part.Rows, "item")))
	}
	c.stderr.list("Readable by anyone who gets the copy:", readable)
	for _, leak := range plan.Leaks {
		c.warn("%s stays readable in %s", leak.What, leak.Where)
	}
	if slices.ContainsFunc(plan.Leaks, func(leak agent.Leak) bool { return leak.History }) {
		c.say("--no-history leaves out the conversation, messages and logs, with the keys in them.")
	}
}

func (c *cli) sharePasswordGroup() *cobra.Command {
	var source newPasswordSource
	return group("share-password", "A password that opens the secrets of the file itself",
		"keyward share-password set scout.adf --generate",
		c.build(command{
			use: "set FILE", short: "Set or change the share password", example: "keyward share-password set scout.adf --generate",
			long:  "\nIt also opens secrets that are added later. To hand an agent over, prefer\n\"keyward share\".",
			flags: source.register,
			run: func(args []string) error {
				if source.generate && source.file != "" {
					return fault.New(fault.Usage, "choose one of --password-file and --generate")
				}
				return c.withAgent(func(a *agent.Agent, _ []string) error { return c.setSharePassword(a, source) })(args)
			},
		}),
		c.build(command{
			use: "remove FILE", short: "Remove the share password, and replace the data key",
			example: "keyward share-password remove scout.adf",
			run:     c.changing(func(a *agent.Agent, _ []string) error { return a.RemoveSharePassword() }),
		}),
	)
}

func (c *cli) setSharePassword(a *agent.Agent, source newPasswordSource) error {
	password, err := c.forStudio(c.newSharePassword(source.file, source.generate, "--password-file or --generate"))
	if err == nil {
		err = a.SetSharePassword(password)
	}
	if err != nil {
		return err
	}
	c.say("The password opens every secret in this file, also those added later, until `keyward share-password remove`.")
	generated := source.shown(password)
	return c.result(struct {
		change
		Password string `json:"password,omitempty"`
	}{c.changeTo(a), generated}, func() { c.printGenerated(generated) })
}

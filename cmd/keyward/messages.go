package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	"keyward/backend/runner"
	"keyward/internal/text"
)

// onMesh is withAgent for a command about messages.
func (c *cli) onMesh(run func(a *mesh.Agent, args []string) error) func([]string) error {
	return c.withAgent(c.running(func(r *runner.Runner, args []string) error { return run(r.Agent, args) }))
}

func (c *cli) sendCommand() *cobra.Command {
	var letter mesh.Letter
	var keyFile string
	return c.build(command{
		use: "send FILE", short: "Send a message in an agent's name", tooMany: "The text is read from stdin.",
		long: "\nThe text comes from stdin. It is signed and encrypted as the agent's security.level says.",
		example: "echo hello | keyward send scout.adf --to did:key:z6Mk... --address http://host:7295/agents/bob/inbox\n" +
			"keyward send scout.adf --address host:7295/agents/bob/card < report.txt",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&letter.To, "to", "", "the recipient's `DID`; a card's address gives it too")
			flags.StringVar(&letter.Address, "address", "", "the `URL` of its inbox, its card or its listener")
			flags.StringVar(&letter.Subject, "subject", "", "a subject")
			flags.StringVar(&letter.ReplyTo, "reply", "", "answer the message with this `id` in the inbox")
			gatewayKeyFlag(flags, &keyFile)
		},
		run: c.onMesh(func(a *mesh.Agent, _ []string) (err error) {
			if letter.Address+letter.ReplyTo == "" {
				return fault.New(fault.Usage, "the message has no address").WithHint("Give --address, or --reply with the id of a message.")
			}
			if letter.GatewayKey, err = c.gatewayKey(keyFile, letter.Address); err != nil {
				return err
			}
			if c.stdinTerminal() != nil {
				c.say("Type the message, and end it with Ctrl-D.")
			}
			typed, err := c.readText("message", stdinPath, 2*message.MaxSize)
			if err != nil {
				return err
			}
			letter.Text = text.TrimLineEnding(typed)
			sent, err := a.SendLetter(context.Background(), letter)
			if err != nil {
				return err
			}
			return c.result(sent, func() {
				c.say("Delivered to %s, %s.", sent.To,
					choose(sent.Encrypted, "signed and encrypted", choose(sent.Signed, "signed, not encrypted", "unsigned")))
				if sent.ReplyAddress == "" {
					c.say("It gives no address to reply to, since nothing here takes the agent's messages from there. " +
						"`keyward serve` does; if another computer does, set the agent's reply_to.")
				}
			})
		}),
	})
}

func (c *cli) inboxCommand() *cobra.Command {
	query := adf.MailQuery{Box: adf.Inbox}
	var unread, sent, markRead bool
	return c.build(command{
		use: "inbox FILE", short: "Show an agent's messages, newest first",
		example: "keyward inbox scout.adf --unread --mark-read\nkeyward inbox scout.adf --search 'door code'",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&unread, "unread", false, "only those not read yet")
			flags.BoolVar(&markRead, "mark-read", false, "mark those shown as read")
			flags.BoolVar(&sent, "sent", false, "show the outbox instead")
			flags.IntVar(&query.Limit, "limit", 100, "show at most this `number`")
			flags.StringVar(&query.Before, "before", "", "go on from the message with this `id`, to older ones")
			flags.StringVar(&query.Search, "search", "", "only those with all these `words` in their subject, text, sender or recipient")
		},
		run: c.onMesh(func(a *mesh.Agent, _ []string) error {
			switch {
			case sent && (unread || markRead):
				return fault.New(fault.Usage, "sent messages are neither read nor unread")
			case query.Limit < 1:
				return fault.New(fault.Usage, "--limit must be above 0")
			case sent:
				query.Box = adf.Outbox
			case unread:
				query.Status = "unread"
			}
			page, err := a.Page(query)
			items := page.Items
			if err == nil {
				err = c.result(items, func() { c.printMail(items, sent) })
			}
			if err == nil && len(items) == 0 && !c.json {
				c.say("%s", choose(query.Search == "", "There are no messages.", "No message has those words."))
			}
			if page.Older != "" {
				inert := text.Pasteable("_"+page.Older, "") != "" // after the = it may start with a dash
				c.say("There are older ones. To see them, add --before=%s", choose(inert, page.Older, "ID"))
			}
			var ids []string
			for _, item := range slices.DeleteFunc(items, func(item mesh.Item) bool { return item.Status != "unread" }) {
				ids = append(ids, item.ID)
			}
			if err != nil || !markRead || len(ids) == 0 || c.stdout.err != nil {
				return err
			}
			return a.Mark("read", ids...)
		}),
	})
}

// printMail puts what Keyward vouches for at the margin, and all that a sender wrote after it.
func (c *cli) printMail(items []mesh.Item, sent bool) {
	for _, item := range items {
		marks := choose(item.Verified, choose(sent, "signed", "verified"), choose(sent, "unsigned", "UNVERIFIED")) +
			choose(item.Encrypted, ", encrypted", "")
		c.stdout.line("[%s] %s %.12q %.12q", marks, item.Time.Local().Format(time.DateTime), item.Status, item.ID)
		switch {
		case sent:
			c.stdout.line("  To %.200s at %.300s", item.To, item.Address)
		case item.Verified:
			c.stdout.line("  From %.200s", item.From)
		default:
			c.stdout.line("  Says that it is from %.200q", item.From)
		}
		if item.Inherited {
			c.stdout.line("  The file calls it verified, but it was not addressed to this agent's present DID.")
		}
		if item.ClaimedName != "" && !sent {
			c.stdout.line("  Calls itself %.100q", item.ClaimedName)
		}
		if item.Subject != "" {
			c.stdout.line("  Subject %.300q", item.Subject)
		}
		c.stdout.block("  | ", item.Content)
	}
}

func (c *cli) cardGroup() *cobra.Command {
	var listener, keyFile string
	return group("card", "The cards by which agents find each other", "keyward card show scout.adf",
		c.build(command{
			use: "show FILE", short: "Print an agent's signed card", example: "keyward card show scout.adf > scout.card.json",
			flags: func(flags *pflag.FlagSet) {
				flags.StringVar(&listener, "address", "",
					"the `URL` of the listener that serves it (default: where it is served now, or "+mesh.DefaultListener+")")
			},
			run: c.onMesh(func(a *mesh.Agent, _ []string) error {
				if listener != "" {
					address, err := mesh.ParseAddress(listener)
					if err != nil {
						return err
					}
					listener = address.String()
				}
				card, err := a.Card(listener)
				if err != nil {
					return err
				}
				return c.stdout.encode(card)
			}),
		}),
		c.build(command{
			use: "verify CARD", short: "Check a saved card's signature, and who vouches for it", noProfile: true,
			long:    "\nIt exits 5 for a card that is not verified.",
			example: "keyward card verify scout.card.json", run: c.verifyCard,
		}),
		c.build(command{
			use: "discover URL", short: "List and verify the cards at a listener", noProfile: true,
			example: "keyward card discover host:7295",
			flags:   func(flags *pflag.FlagSet) { gatewayKeyFlag(flags, &keyFile) },
			run:     func(args []string) error { return c.discover(args[0], keyFile) },
		}),
	)
}

func (c *cli) printCard(card message.CardVerdict) {
	c.stdout.line("[%s] %.100q", choose(card.Verified, "verified", "UNVERIFIED"), card.Handle)
	c.stdout.line("  %s %s", choose(card.Verified, "Signed by", "Says that it is"), cmp.Or(card.DID, "nobody"))
	if card.Owner != nil {
		c.stdout.line("  Its owner is %s. Anyone can be an owner: check that you know this one.", *card.Owner)
	} else {
		c.stdout.line("  No owner vouches for it.")
	}
}

func (c *cli) verifyCard(args []string) error {
	document, err := c.readText("card", args[0], message.MaxSize)
	if err != nil {
		return err
	}
	verdict, refusal := mesh.VerifyCard(document)
	if refusal == nil && !verdict.Verified {
		refusal = fault.New(fault.Refused, "the card is not signed by the agent that it names").
			WithHint("It was changed, or comes from a daemon that cannot sign. Get the DID from its owner.")
	}
	return cmp.Or(c.result(verdict, func() { c.printCard(verdict) }), refusal)
}

func (c *cli) discover(address, keyFile string) error {
	key, err := c.gatewayKey(keyFile, address)
	if err != nil {
		return err
	}
	client, err := mesh.ClientFor(address, key)
	if err != nil {
		return err
	}
	found, err := mesh.Discover(context.Background(), client, address)
	if err != nil {
		return err
	}
	return c.result(found, func() {
		for _, one := range found {
			c.printCard(one.CardVerdict)
			c.stdout.line("  At %s", one.Address)
		}
		if len(found) == 0 {
			c.say("It shows no agent to this computer.")
		}
	})
}

func (c *cli) messageGroup() *cobra.Command {
	var at string
	return group("message", "A message outside any inbox", "keyward message verify scout.adf message.json",
		c.build(command{
			use: "verify FILE MESSAGE", short: "Say what an agent's inbox would answer, and store nothing",
			long:    "\nIt exits 5 for a message that would be refused.",
			example: "keyward message verify scout.adf message.json --at 2026-01-02T03:04:05Z",
			flags:   func(flags *pflag.FlagSet) { flags.StringVar(&at, "at", "", "judge it as at this `time`, in ISO form") },
			run:     c.onMesh(func(a *mesh.Agent, args []string) error { return c.verifyMessage(a, args[0], at) }),
		}),
	)
}

func (c *cli) verifyMessage(a *mesh.Agent, path, at string) error {
	now, dated := attest.ParseTime(strings.TrimSpace(at))
	if at == "" {
		now = time.Now()
	} else if !dated {
		return fault.New(fault.Usage, "--at is not a time").WithHint("Write it like 2026-01-02T03:04:05Z.")
	}
	body, err := c.readText("message", path, 16*message.MaxSize)
	if err != nil {
		return err
	}
	verdict, err := a.Verify(context.Background(), []byte(body), now)
	if err != nil {
		return err
	}
	err = c.result(verdict, func() {
		if verdict.Error == nil {
			c.stdout.line("[%s] It would be accepted, from %.200q.",
				choose(verdict.Meta.Get("message_verified").Truthy(), "verified", "UNVERIFIED"), verdict.From)
			c.stdout.block("  | ", verdict.Content)
		}
	})
	if err == nil && verdict.Error != nil {
		err = fault.New(fault.Refused, "it would be refused with %d: %s", verdict.Status, *verdict.Error)
	}
	return err
}

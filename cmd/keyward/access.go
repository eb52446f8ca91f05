package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/internal/text"
)

func (c *cli) accessGroup() *cobra.Command {
	return suggestedFor("holder holders grant", group("access", "Give one agent's secrets to a server, a CI job or a teammate",
		"keyward access add shop.adf dana.pub --name dana",
		c.accessAddCommand(),
		c.build(command{
			use: "list [FILE]", short: "List the holders of an agent, or of all your agents",
			example: "keyward access list shop.adf\nkeyward access list",
			run: func(args []string) error {
				if len(args) == 0 {
					return c.listAllHolders()
				}
				return c.withAgent(c.listHolders)(args)
			},
		}),
		suggestedFor("remove revoke", c.accessRemoveCommand()),
	))
}

func (c *cli) accessAddCommand() *cobra.Command {
	var name string
	var canSign bool
	return c.build(command{
		use: "add FILE KEY", short: "Let a holder use this agent's secrets",
		long: `
KEY is what "keyward daemons key" prints on the holder's computer, or a file
with that. A holder reads every secret of this agent, and approves nothing.`,
		example: "keyward access add shop.adf dana.pub --name dana\nkeyward access add scout.adf office.pub --name office --can-sign",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&name, "name", "", "what to call the holder")
			flags.BoolVar(&canSign, "can-sign", false, "also give it the signing key, to send and decrypt mail as the agent")
		},
		run: c.withAgent(func(a *agent.Agent, args []string) error { return c.addHolder(a, args[0], name, canSign) }),
	})
}

func (c *cli) addHolder(a *agent.Agent, argument, name string, canSign bool) error {
	typed, err := c.keyOrFile(argument)
	if err != nil {
		return err
	}
	holder, err := agent.DescribeHolder(typed, name)
	if err == nil {
		err = a.RequireOwner()
	}
	if err != nil {
		return err
	}
	c.say("The key with the fingerprint %s will read every secret of %s, also those that you add later.", holder.Fingerprint, a.Name())
	if canSign {
		c.say("It will also sign as the agent and decrypt its mail. Only a new DID for the agent takes that back.")
	}
	if err := c.confirm("Is that the fingerprint that the holder sees"); err != nil {
		return err
	}
	if err := a.AddHolder(typed, name, canSign); err != nil {
		return err
	}
	c.say("Bring the file to the holder, who then runs `keyward identity follow %s` once.", a.Details().OwnerDID)
	return c.result(c.changeTo(a), nil)
}

func rightsOf(holder agent.Holder) string {
	return choose(holder.CanSign, "secrets, can sign", "secrets")
}

func (c *cli) listHolders(a *agent.Agent, _ []string) error {
	holders := a.Holders()
	return c.result(holders, func() {
		var rows [][]string
		for _, holder := range holders {
			rights := rightsOf(holder) + choose(holder.AllAgents, " (a trusted daemon)", "")
			rows = append(rows, []string{holder.Fingerprint, holder.Name, rights})
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("It has no holder. `keyward access add` adds one.")
		}
	})
}

func (c *cli) listAllHolders() error {
	holders, err := c.fleet().KeyHolders(context.Background())
	if err != nil {
		return err
	}
	return c.result(holders, func() {
		var rows [][]string
		for _, holder := range holders {
			for _, held := range holder.Agents {
				rows = append(rows, []string{holder.Fingerprint, holder.Name, rightsOf(agent.Holder{CanSign: held.CanSign}), held.Path})
			}
		}
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("None of your agents has a holder. `keyward daemons list` shows the daemons that open all of them.")
		}
	})
}

func (c *cli) accessRemoveCommand() *cobra.Command {
	var everywhere, newDID, strict bool
	cmd := c.build(command{
		use: "rm FILE [NAME]", short: "Shut a holder out, and replace the data keys that it has seen",
		long: `
NAME may also be its fingerprint or its key. Copies that it already has still
open, so you get a list of the secrets to change.`,
		example: "keyward access rm shop.adf dana\nkeyward access rm --everywhere dana",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&everywhere, "everywhere", false, "from all your agents; leave out FILE")
			flags.BoolVar(&newDID, "new-did", false, "also give the agent a new signing key and DID, if the holder could sign")
			strictFlag(flags, &strict)
		},
		run: func(args []string) error {
			switch {
			case everywhere && len(args) == 1:
				return c.offboard(args[0], newDID, strict)
			case everywhere || len(args) == 1:
				return fault.New(fault.Usage, "name the holder, with either a FILE or --everywhere").
					WithHint("Usage: `keyward access rm FILE NAME`, or `keyward access rm --everywhere NAME`.")
			default:
				return c.changing(func(a *agent.Agent, args []string) error { return c.removeHolder(a, args[0], newDID) })(args)
			}
		},
	})
	cmd.Use = "rm FILE|--everywhere NAME"
	return cmd
}

func (c *cli) removeHolder(a *agent.Agent, argument string, newDID bool) error {
	typed, err := c.keyOrFile(argument)
	if err != nil {
		return err
	}
	holder, err := agent.FindHolder(a.Holders(), typed)
	if err == nil {
		err = a.RequireOwner()
	}
	if err != nil {
		return err
	}
	c.say("%s gets new data keys, which %s does not get.", a.Name(), holder.Title())
	c.stderr.list("That shuts others out too:", a.Details().NewKeyCosts)
	if holder.AllAgents {
		c.say("It stays trusted with your other agents.")
	}
	c.warnOfSigner(holder, "the agent", newDID)
	if err := c.confirm("Remove it"); err != nil {
		return err
	}
	return a.RemoveHolder(holder.Fingerprint, newDID)
}

func (c *cli) warnOfSigner(holder agent.Holder, agents string, newDID bool) {
	switch {
	case holder.CanSign && newDID:
		c.say("It could sign as %s, which will get a new DID. Peers must learn that, and stop trusting the old one.", agents)
	case holder.CanSign:
		c.say("It has had the signing key, so it can go on signing as %s and decrypting mail.", agents)
		c.say("To end that, add --new-did, or run `keyward rekey` later.")
	}
}

func (c *cli) offboard(argument string, newDIDs, strict bool) error {
	typed, err := c.keyOrFile(argument)
	if err != nil {
		return err
	}
	holder, err := c.fleet().FindKeyHolder(context.Background(), typed)
	if err != nil {
		return err
	}
	var held []string
	for _, one := range holder.Agents {
		held = append(held, one.Path+choose(one.CanSign, " (can sign)", ""))
	}
	c.stderr.list(fmt.Sprintf("%s holds %s:", holder.Title(), text.Count(len(held), "agent")), held)
	if holder.AllAgents {
		c.say("It is a trusted daemon, and so opens all your agents.")
	}
	c.say("The agents that it could open get new data keys, and their share passwords stop working.")
	c.warnOfSigner(holder.Holder, "each agent marked so", newDIDs)
	if err := c.confirm("Remove it everywhere"); err != nil {
		return err
	}
	// A fingerprint alone does not find a key that is new to this computer.
	handover, err := c.fleet().Offboard(context.Background(), cmp.Or(holder.Key, holder.Fingerprint), newDIDs)
	if err == nil {
		err = c.daemonsChanged(handover)
	}
	if err != nil {
		return err
	}
	return c.judgeHandover(handover, holder.Title(), strict)
}

package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/fleet"
)

func (c *cli) replaceCommand() *cobra.Command {
	var raw, dryRun bool
	var like string
	return c.build(command{
		use: "replace NAME", short: "Give a secret a new value in every agent that has it", tooMany: valueIsNoArgument,
		long: `
The value is read as for "keyward secret set". If the agents hold different
values under that name, it shows which hold the same, and asks. An agent that is
under a password or waits for review keeps the old one, and the command then exits 1.`,
		example: "keyward fleet replace provider:openai:apiKey --dry-run\nkeyward fleet replace provider:openai:apiKey --like scout.adf",
		flags: func(flags *pflag.FlagSet) {
			rawFlag(flags, &raw)
			flags.BoolVar(&dryRun, "dry-run", false, "only list the agents that have it")
			flags.StringVar(&like, "like", "", "only where it has the same value as in this `file`")
		},
		run: func(args []string) error {
			holdings, err := c.fleet().Holdings(context.Background(), args[0])
			if err == nil && like != "" {
				holdings, err = holdingLike(holdings, like)
			}
			if err != nil {
				return err
			}
			c.stderr.list("These are copies outside your tracked folders, and are left as they are:", holdings.Spares)
			if dryRun {
				return c.result(holdings.Holders, func() { printHoldings(c.stdout, holdings) })
			}
			return c.replaceIn(holdings, args[0], raw)
		},
	})
}

// holdingLike keeps those that cannot be compared, so that they are reported as left out.
func holdingLike(holdings fleet.Holdings, file string) (fleet.Holdings, error) {
	path, err := adf.Resolve(file)
	if err != nil {
		return holdings, err
	}
	at := slices.IndexFunc(holdings.Holders, func(holder fleet.Holder) bool { return holder.Path == path && holder.Group != 0 })
	if at < 0 {
		return holdings, fault.New(fault.Failed, "%s has no such secret to compare with", file).
			WithHint("It may need a password, or wait for review. --dry-run without --like lists the agents that have it.")
	}
	group := holdings.Holders[at].Group
	holdings.Holders = slices.DeleteFunc(holdings.Holders, func(holder fleet.Holder) bool {
		return holder.Group != group && holder.Group != 0
	})
	holdings.Groups = 1
	return holdings, nil
}

func holderPaths(holders []fleet.Holder, match func(fleet.Holder) bool) (paths []string) {
	for _, holder := range holders {
		if match == nil || match(holder) {
			paths = append(paths, holder.Path)
		}
	}
	return paths
}

func printHoldings(to *output, holdings fleet.Holdings) {
	if holdings.Groups < 2 {
		to.list("It would be replaced in:", holderPaths(holdings.Holders, nil))
		return
	}
	inGroup := func(group int) []string {
		return holderPaths(holdings.Holders, func(holder fleet.Holder) bool { return holder.Group == group })
	}
	for group := 1; group <= holdings.Groups; group++ {
		to.list(fmt.Sprintf("Value %d of %d is in:", group, holdings.Groups), inGroup(group))
	}
	to.list("Locked or waiting for review, so not compared:", inGroup(0))
}

func (c *cli) replaceIn(holdings fleet.Holdings, name string, raw bool) error {
	if len(holdings.Holders) == 0 {
		return fault.New(fault.Failed, "none of your agents has a secret named %.200q", name).
			WithHint("Capitals count. `keyward fleet list --all` shows the agents that were searched.")
	}
	if holdings.Groups > 1 {
		printHoldings(c.stderr, holdings)
		c.say("They may belong to different accounts. --like FILE replaces only the value that FILE has.")
		if err := c.confirm("Overwrite all %d values", holdings.Groups); err != nil {
			return err
		}
	}
	value, err := c.readValue(name, raw)
	if err != nil {
		return err
	}
	outcome, err := c.fleet().Replace(context.Background(), holderPaths(holdings.Holders, nil), name, value)
	if err != nil {
		return err
	}
	return c.changedAll("Replaced it in", outcome)
}

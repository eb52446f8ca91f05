package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner"
)

func (c *cli) historyCommand() *cobra.Command {
	var clear bool
	var search string
	var before int64
	return c.build(command{
		use: "history FILE", short: "Show the end of an agent's conversation",
		example: "keyward history scout.adf\nkeyward history scout.adf --search 'invoice march'",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&clear, "clear", false, "delete the conversation, and the grants made for it")
			flags.StringVar(&search, "search", "", "show the last entries that hold all these `words`, whatever their case and accents")
			flags.Int64Var(&before, "before", 0, "show the page before this `row`, whose number the page after it gives")
		},
		run: c.withAgent(func(a *agent.Agent, _ []string) error {
			if clear && (search != "" || before != 0) {
				return fault.New(fault.Usage, "--clear deletes the whole conversation, and takes no --search or --before")
			}
			if !clear {
				show := func(r *runner.Runner, _ []string) error { return c.printHistory(r, search, before) }
				if err := c.running(show)(a, nil); err != nil {
					return err
				}
				_, err := c.warnOfUnsealed(a, false)
				return err
			}
			if err := c.confirm("Delete the conversation with %s for good", a.Name()); err != nil {
				return err
			}
			if err := a.ClearConversation(); err != nil {
				return err
			}
			return c.result(c.changeTo(a), nil)
		}),
	})
}

func (c *cli) printHistory(r *runner.Runner, search string, before int64) error {
	read := r.Conversation
	if search != "" || before != 0 {
		read = func() (runner.Conversation, error) { return r.Browse(search, before) }
	}
	conversation, err := read()
	if err != nil {
		return err
	}
	return c.result(conversation, func() {
		for _, entry := range conversation.Entries {
			failure := choose(entry.Failed, choose(entry.NotRun, " (not done)", " (failed)"), "")
			c.stdout.line("%s", strings.TrimSpace("["+entry.Kind+"] "+entry.Tool+failure+" "+strings.ToUpper(string(entry.Seal))))
			c.stdout.block("  | ", entry.Text)
			c.stdout.block("  > ", entry.Result)
		}
		if conversation.Older != 0 {
			c.say("For what came earlier, add --before %d.", conversation.Older)
		} else if search != "" && len(conversation.Entries) == 0 {
			c.say("Nothing in it has those words.")
		}
	})
}

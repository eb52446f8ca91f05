package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/setup"
)

// building is changing for a change that may first have concerns, which the owner confirms.
func (c *cli) building(run func(a *agent.Agent, args, agreed []string) (setup.Outcome, error)) func([]string) error {
	return c.withAgent(func(a *agent.Agent, args []string) error {
		outcome, err := c.agreeTo(func(agreed []string) (setup.Outcome, error) { return run(a, args, agreed) })
		if err != nil {
			return err
		}
		return c.built(a, outcome)
	})
}

func (c *cli) agreeTo(attempt func(agreed []string) (setup.Outcome, error)) (setup.Outcome, error) {
	for agreed := []string(nil); ; {
		outcome, err := attempt(agreed)
		if err != nil || len(outcome.Concerns) == 0 {
			return outcome, err
		}
		agreed = outcome.Concerns
		for _, concern := range agreed {
			c.warn("%s", concern)
		}
		if err := c.confirm("Go on"); err != nil {
			return outcome, err
		}
	}
}

func (c *cli) built(a *agent.Agent, outcome setup.Outcome) error {
	done := c.changeTo(a)
	c.tell(outcome.Report)
	done.Add(outcome.Report)
	return c.result(done, nil)
}

func (c *cli) toolsGroup() *cobra.Command {
	var restricted, unrestricted bool
	return group("tools", "What an agent may call", "keyward tools list scout.adf",
		c.build(command{
			use: "list FILE [TOOL]", short: "List the tools, and say which are on", example: "keyward tools list scout.adf",
			run: c.withAgent(c.listTools),
		}),
		suggestedFor("enable allow", c.build(command{
			use: "on FILE TOOL...", short: "Turn tools on",
			long:    "\nA restricted tool asks you at each call, in every mode. Without a flag, that stays as it is.",
			example: "keyward tools on scout.adf fs_delete --restricted",
			flags: func(flags *pflag.FlagSet) {
				flags.BoolVar(&restricted, "restricted", false, "make it ask at each call")
				flags.BoolVar(&unrestricted, "unrestricted", false, "lift that")
			},
			run: c.building(func(a *agent.Agent, names, _ []string) (setup.Outcome, error) {
				wanted := setup.ToolChange{On: new(true)}
				switch countSet(restricted, unrestricted) {
				case 1:
					wanted.Restricted = &restricted
				case 2:
					return setup.Outcome{}, fault.New(fault.Usage, "--restricted and --unrestricted exclude each other")
				}
				return setup.SetTools(a, names, wanted)
			}),
		})),
		suggestedFor("disable deny", c.build(command{
			use: "off FILE TOOL...", short: "Turn tools off", example: "keyward tools off scout.adf sys_fetch msg_send",
			run: c.building(func(a *agent.Agent, names, _ []string) (setup.Outcome, error) {
				return setup.SetTools(a, names, setup.ToolChange{On: new(false)})
			}),
		})),
	)
}

func (c *cli) listTools(a *agent.Agent, args []string) error {
	tools, err := setup.Tools(a)
	if err != nil {
		return err
	}
	if len(args) > 0 {
		tool, err := setup.FindTool(a, args[0])
		if err != nil {
			return err
		}
		tools = []setup.Tool{tool}
	}
	rows := func(runs bool) (rows [][]string) {
		for _, tool := range slices.DeleteFunc(slices.Clone(tools), func(tool setup.Tool) bool { return tool.Runs != runs }) {
			state := choose(tool.On, "on", "off") + choose(tool.Restricted, ", restricted", "") + choose(tool.CodeOnly, ", code only", "")
			rows = append(rows, []string{tool.Name, state, tool.Does + choose(runs, "", " (not run by Keyward)")})
		}
		return rows
	}
	return c.result(tools, func() { c.stdout.table(append(rows(true), rows(false)...)) })
}

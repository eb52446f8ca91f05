package main

import (
	"github.com/spf13/cobra"

	"keyward/backend/agent"
	"keyward/backend/setup"
)

func (c *cli) filtersGroup() *cobra.Command {
	const short = "The code that an agent's messages and web requests pass through"
	return suggestedFor("middleware", group("filters", short, "keyward filters list scout.adf",
		c.build(command{
			use: "list FILE", short: "List the filters, in the order in which they run", example: "keyward filters list scout.adf",
			run: c.withAgent(func(a *agent.Agent, _ []string) error {
				filters, err := setup.Filters(a)
				if err != nil {
					return err
				}
				var rows [][]string
				for _, filter := range filters {
					problem := choose(filter.Problem == "", "", filter.Problem+" Nothing passes.")
					rows = append(rows, []string{filter.Point, filter.Lambda, problem})
				}
				return c.result(filters, func() { c.stdout.table(rows) })
			}),
		}),
		c.build(command{
			use: "add FILE inbox|outbox|fetch CODE", short: "Add a filter, after any that are there",
			long:    "\nCODE is a file inside the agent and a function of it, as path:function. The\nfunction is main unless you name one.",
			example: "keyward filters add scout.adf inbox filters/spam.js:check",
			run: c.building(func(a *agent.Agent, args, agreed []string) (setup.Outcome, error) {
				return setup.AddFilter(a, args[0], args[1], agreed)
			}),
		}),
		c.build(command{
			use: "rm FILE inbox|outbox|fetch CODE", short: "Take a filter out, and keep its file",
			example: "keyward filters rm scout.adf inbox filters/spam.js:check",
			run: c.building(func(a *agent.Agent, args, _ []string) (setup.Outcome, error) {
				return setup.RemoveFilter(a, args[0], args[1])
			}),
		}),
	))
}

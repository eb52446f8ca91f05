package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"keyward/backend/adf"
	"keyward/backend/agent"
)

func (c *cli) configGroup() *cobra.Command {
	const paths = "\nPATH has dots between its steps. In a list, a step is a position from 0, or an\nentry's name or id."
	return group("config", "An agent's settings, guards included", "keyward config get scout.adf security",
		c.build(command{
			use: "get FILE [PATH]", short: "Print a setting as JSON, or all of them", long: paths,
			example: "keyward config get scout.adf security.level",
			run: c.withAgent(func(a *agent.Agent, args []string) error {
				document, err := a.Config(optional(args, 0, "."))
				if err != nil {
					return err
				}
				return c.stdout.encode(json.RawMessage(document))
			}),
		}),
		c.build(command{
			use: "set FILE PATH [JSON]", short: "Change a setting, as the owner",
			long: paths + " Without JSON, the value is read from stdin.",
			example: "keyward config set scout.adf security.allow_unsigned false\n" +
				"keyward config set scout.adf description '\"Reads the news\"'",
			run: c.changing(func(a *agent.Agent, args []string) error {
				if len(args) > 1 {
					return a.SetConfig(args[0], args[1])
				}
				document, err := c.readDocument("setting", stdinPath, adf.MaxConfigSize)
				if err != nil {
					return err
				}
				return a.SetConfig(args[0], document)
			}),
		}),
	)
}

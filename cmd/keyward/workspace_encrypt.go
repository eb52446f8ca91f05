package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/setup"
	"keyward/backend/workspace"
)

func (c *cli) workspaceEncryptCommand() *cobra.Command {
	var off bool
	return c.build(command{
		use: "encrypt FILE", short: "Move the files of a private agent's managed workspace into an encrypted store, or out of it",
		long:    "\nIf it is stopped nothing is lost, and the next use of the workspace finishes it.",
		example: "keyward workspace encrypt scout.adf",
		flags:   func(flags *pflag.FlagSet) { flags.BoolVar(&off, "off", false, "decrypt it instead") },
		run: c.withAgent(func(a *agent.Agent, _ []string) error {
			ctx, release := untilSignal()
			defer release()
			report, err := workspace.SetEncrypted(ctx, a.Source(), !off)
			if err != nil {
				return err
			}
			return c.built(a, setup.Outcome{Report: report})
		}),
	})
}

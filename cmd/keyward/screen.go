package main

import (
	"time"

	"github.com/spf13/cobra"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/setup"
	"keyward/backend/workspace"
	"keyward/backend/workspace/screen"
)

func (c *cli) permitScreenCommand() *cobra.Command {
	return c.build(command{
		use: "screen FILE off|virtual|real", short: "Let it see a screen, and use the mouse and keyboard",
		long: `
virtual is a screen of its own, in the sandbox. real is your X11 desktop: it can
then do all that you can. Each conversation asks for that first, even with --yes.`,
		example: "keyward permit screen scout.adf virtual",
		run: c.withAgent(func(a *agent.Agent, args []string) error {
			report, err := workspace.SetScreen(a.Source(), args[0])
			if err != nil {
				return err
			}
			if args[0] == "real" {
				c.warn("With your screen and keyboard, an agent can do all that you can, and its provider sees what it sees.")
				if err := screen.CheckReal(); err != nil {
					c.warn("In this session %s. %s", err, fault.From(err).Hint)
				}
			}
			return c.built(a, setup.Outcome{Report: report})
		}),
	})
}

// requireOwnHands refuses a command that an agent may have typed on the real screen, but for the one that takes that away.
func (c *cli) requireOwnHands(cmd *cobra.Command, args []string) error {
	c.attended = time.Now()
	if cmd.CommandPath() == "keyward permit screen" && args[1] == "off" {
		return nil
	}
	return c.home.RequireScreenFree()
}

// attend keeps agents from the real screen while the terminal waits for the owner, and drops what one may have typed ahead.
func (c *cli) attend() (done func()) {
	if c.home == nil {
		return func() {}
	}
	lower := c.home.Shield()
	if t := c.terminal; c.home.ScreenUsedSince(c.attended) {
		dropTypedAhead(t.in)
		select {
		case <-t.reading:
			t.reading = nil
		default:
		}
		if t.reading == nil {
			_, _ = t.typed.Discard(t.typed.Buffered())
		}
	}
	return func() {
		c.attended = time.Now()
		lower()
	}
}

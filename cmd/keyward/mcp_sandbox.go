package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner/mcpsetup"
	"keyward/internal/advice"
)

// confinementFlags choose where a server's program runs.
type confinementFlags struct {
	mcpsetup.Confinement
	on, off bool
	ties    []string
}

func (f *confinementFlags) addSwitches(flags *pflag.FlagSet, on, off string) {
	flags.BoolVar(&f.on, on, false, "run it in the sandbox, and fail where there is none")
	flags.BoolVar(&f.off, off, false, "run it with all your rights, in no sandbox")
}

func (f *confinementFlags) addAllowances(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.Allow.Hosts, "allow", nil,
		"let it reach this `URL`'s host from the sandbox; repeat for more, as with those below")
	flags.StringArrayVar(&f.Allow.Folders, "folder", nil, "let it read and change this `folder`")
	flags.StringArrayVar(&f.Allow.Reads, "read", nil, "let it read this `path`")
	flags.StringArrayVar(&f.ties, "tie", nil, "send one of its keys to a host, as `VAR=URL`")
	flags.StringArrayVar(&f.Allow.Exposed, "expose", nil, "give it the real value of this `variable` or credential file")
}

func (f *confinementFlags) chosen() (mcpsetup.Confinement, error) {
	chosen := f.Confinement
	if f.on && f.off {
		return chosen, fault.New(fault.Usage, "choose either the sandbox or none")
	}
	if f.on || f.off {
		chosen.Sandbox = choose(f.on, "on", "off")
	}
	for _, tie := range f.ties {
		variable, host, _ := strings.Cut(tie, "=")
		if variable == "" || host == "" {
			return chosen, fault.New(fault.Usage, "write --tie VAR=URL")
		}
		chosen.Ties = append(chosen.Ties, mcpsetup.Tie{Variable: variable, Host: host})
	}
	return chosen, nil
}

func (c *cli) mcpSandboxCommand() *cobra.Command {
	var given confinementFlags
	return c.build(command{
		use: "sandbox FILE NAME", short: "Show or change whether a server runs in the sandbox, and what it may use there",
		long: "\nA change also approves its command, and ends its program, which starts anew at the next turn.",
		example: `keyward mcp sandbox scout.adf github --tie GITHUB_TOKEN=https://api.github.com
keyward mcp sandbox scout.adf files --folder ~/notes`,
		flags: func(flags *pflag.FlagSet) {
			given.addSwitches(flags, "on", "off")
			given.addAllowances(flags)
			flags.BoolVar(&given.Withdraw, "withdraw", false, "take away what the other flags name")
		},
		run: c.withAgent(func(a *agent.Agent, args []string) error {
			chosen, err := given.chosen()
			if err == nil && chosen.IsChosen() {
				var report agent.Report
				report, err = mcpsetup.Confine(a.Source(), args[0], "", chosen)
				c.tell(report)
			}
			if err != nil {
				return err
			}
			server, err := mcpsetup.Describe(a.Source(), args[0])
			if err != nil {
				return err
			}
			return c.result(server, func() { c.printSandbox(server) })
		}),
	})
}

func whereItRuns(server mcpsetup.Listed) string {
	switch {
	case server.URL != "":
		return "remote"
	case !server.Approved:
		return "-"
	}
	return choose(server.Sandbox != nil, "sandboxed", "no sandbox")
}

func (c *cli) printSandbox(server mcpsetup.Listed) {
	rows := [][]string{{"Runs", choose(server.Approved, whereItRuns(server), "not until it is approved")}}
	list := func(title string, names ...string) {
		for _, name := range names {
			rows = append(rows, []string{title, name})
		}
	}
	if box := server.Sandbox; box != nil {
		list("Reaches", box.Hosts...)
		list("Changes", box.Folders...)
		list("Reads", box.Reads...)
		for _, tie := range box.Ties {
			list("Sends", tie.Variable+" to "+tie.Host)
		}
		list("Exposed", box.Exposed...)
		list("Was refused", box.Refused...)
	}
	c.stdout.table(rows)
	c.warnOfNeeds(server)
}

func (c *cli) warnOfNeeds(server mcpsetup.Listed) {
	if server.Sandbox != nil {
		for _, need := range server.Sandbox.Needs {
			c.warn("%s runs in the sandbox, and %s. %s", server.Name, need.Text, advice.Words("", &need.Cure))
		}
	}
}

// warnOfNew follows a change that is made, and so does not fail.
func (c *cli) warnOfNew(a *agent.Agent, name string) {
	if server, err := mcpsetup.Describe(a.Source(), strings.TrimSpace(name)); err == nil {
		c.warnOfNeeds(server)
	}
}

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/runner/mcpsetup"
	"keyward/internal/advice"
	"keyward/internal/text"
)

func (c *cli) mcpGroup() *cobra.Command {
	var withSecrets bool
	var clientID string
	return group("mcp", "Give an agent the tools of MCP servers", "keyward mcp add scout.adf time -- uvx mcp-server-time",
		c.mcpAddCommand(), c.mcpImportCommand(), c.mcpSandboxCommand(),
		c.build(command{
			use: "list FILE [NAME]", short: "List its servers, and what each still needs", example: "keyward mcp list scout.adf",
			run: c.withAgent(c.listServers),
		}),
		c.build(command{
			use: "test FILE [NAME]", short: "Start a server, or each of them, and list its tools",
			example: "keyward mcp test scout.adf time",
			long:    "\nIt exits 2 for a command that is not approved.",
			run:     c.withAgent(c.running(c.testServers)),
		}),
		c.build(command{
			use: "login FILE NAME", short: "Sign in to a remote server, in a browser", example: "keyward mcp login scout.adf notes",
			long: "\nIt prints the page to open, and waits up to 10 minutes.",
			flags: func(flags *pflag.FlagSet) {
				flags.StringVar(&clientID, "client-id", "", "the `id` of an OAuth client, for a server that registers none itself")
			},
			run: c.withAgent(c.running(func(r *runner.Runner, args []string) error { return c.signIn(r, args[0], clientID) })),
		}),
		c.build(command{
			use: "seal FILE NAME", short: "Seal the keys in a server's arguments or address",
			example: "keyward mcp seal scout.adf postgres",
			long:    "\nOnly Keyward fills them in again, so ADF Studio can no longer use that server.",
			run: c.changingServers(func(a *agent.Agent, args []string) (agent.Report, error) {
				return mcpsetup.Seal(a.Source(), args[0])
			}),
		}),
		suggestedFor("remove delete", c.build(command{
			use: "rm FILE NAME", short: "Remove a server, its approval and its sign-in, and end it",
			example: "keyward mcp rm scout.adf time",
			flags:   func(flags *pflag.FlagSet) { flags.BoolVar(&withSecrets, "with-secrets", false, "delete its keys too") },
			run: c.changingServers(func(a *agent.Agent, args []string) (agent.Report, error) {
				return mcpsetup.Remove(a.Source(), args[0], withSecrets)
			}),
		})),
	)
}

func (c *cli) changingServers(run func(*agent.Agent, []string) (agent.Report, error)) func([]string) error {
	return c.withAgent(func(a *agent.Agent, args []string) error {
		report, err := run(a, args)
		if err != nil {
			return err
		}
		c.tell(report)
		return c.result(change{Path: a.Path(), DID: a.DID(), Report: report}, nil)
	})
}

func (c *cli) mcpAddCommand() *cobra.Command {
	var typed mcpsetup.Typed
	var variables, headers, settings []string
	var confinement confinementFlags
	cmd := c.build(command{
		use: "add FILE NAME [COMMAND...]", short: "Add a server, and approve its command",
		long: "\nA program runs in the sandbox, where that works. With --url, the secret of --env is sent as the bearer token.",
		example: "keyward mcp add scout.adf github --env TOKEN=github_token --tie TOKEN=https://api.github.com " +
			"-- npx -y @example/github-server\n" +
			"keyward mcp add scout.adf notes --url https://mcp.example.net/mcp",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&typed.URL, "url", "", "the `address` of a remote server")
			flags.StringArrayVar(&variables, "env", nil, "give it one of the agent's secrets, as `VAR=SECRET`; repeat for more")
			flags.StringArrayVar(&headers, "header", nil, "send a secret to a remote server, as `HEADER=SECRET`")
			flags.StringArrayVar(&settings, "set", nil, "a variable or header that is no secret, as `NAME=VALUE`")
			flags.BoolVar(&typed.Replace, "replace", false, "take the place of a server of this name, and keep its sandbox")
			confinement.addSwitches(flags, "sandbox", "no-sandbox")
			confinement.addAllowances(flags)
		},
		run: c.changingServers(func(a *agent.Agent, args []string) (agent.Report, error) {
			folder, err := os.Getwd()
			if err == nil {
				typed.Variables, err = serverVariables(typed.URL != "", variables, headers, settings)
			}
			if err == nil {
				typed.Confinement, err = confinement.chosen()
			}
			if err != nil {
				return agent.Report{}, err
			}
			typed.Name, typed.Words = args[0], mcpsetup.Anchor(args[1:], folder)
			report, err := mcpsetup.Add(a.Source(), typed)
			if err == nil {
				c.warnOfNew(a, typed.Name)
			}
			return report, err
		}),
	})
	cmd.Use, cmd.DisableFlagsInUseLine = "add FILE NAME [--env VAR=SECRET]... (-- COMMAND ... | --url URL)", true
	return cmd
}

func serverVariables(remote bool, variables, headers, settings []string) (all []mcpsetup.Variable, _ error) {
	if len(headers) > 0 && !remote {
		return nil, fault.New(fault.Usage, "--header is for a server with --url")
	}
	if len(variables) > 1 && remote {
		return nil, fault.New(fault.Usage, "a remote server takes one --env, its bearer token").
			WithHint("Send any other secret with --header.")
	}
	for i, pairs := range [][]string{variables, headers, settings} {
		for _, pair := range pairs {
			name, value, _ := strings.Cut(pair, "=")
			switch {
			case name == "" || !strings.Contains(pair, "=") || (value == "" && i < 2):
				return nil, fault.New(fault.Usage, "write %s",
					[]string{"--env VAR=SECRET", "--header HEADER=SECRET", "--set NAME=VALUE"}[i])
			case i == 2:
				all = append(all, mcpsetup.Variable{Name: name, Value: value})
			default:
				all = append(all, mcpsetup.Variable{Name: choose(i == 0 && remote, "Authorization", name), Secret: value})
			}
		}
	}
	return all, nil
}

func (c *cli) mcpImportCommand() *cobra.Command {
	var choices mcpsetup.Choices
	var dryRun bool
	var confinement confinementFlags
	return c.build(command{
		use: "import FILE CONFIG", short: "Add the servers of Claude Desktop, Cursor or VS Code, and approve their commands",
		long:    "\nTheir keys become sealed secrets. The config itself is left as it is.",
		example: "keyward mcp import scout.adf ~/.cursor/mcp.json --dry-run",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&dryRun, "dry-run", false, "show what would be added, and change nothing")
			flags.StringArrayVar(&choices.Only, "only", nil, "take only the server of this `name`; repeat for more")
			flags.BoolVar(&choices.Replace, "replace", false, "take the place of the agent's servers of the same names")
			confinement.addSwitches(flags, "sandbox", "no-sandbox")
		},
		run: c.withAgent(func(a *agent.Agent, args []string) error {
			chosen, err := confinement.chosen()
			if err != nil {
				return err
			}
			choices.Sandbox = chosen.Sandbox
			content, err := c.read("config", args[0], mcpsetup.MaxConfig)
			if err != nil {
				return err
			}
			read, err := mcpsetup.ParseConfig(content, filepath.Dir(args[0]))
			if err != nil {
				return err
			}
			do := read.ImportInto
			if dryRun {
				do = read.Preview
			}
			result, err := do(a.Source(), choices)
			if err != nil {
				return err
			}
			c.tell(result.Report)
			return c.result(result, func() { c.printImport(result, dryRun) })
		}),
	})
}

func (c *cli) printImport(result mcpsetup.Result, dryRun bool) {
	for _, server := range result.Servers {
		outcome := choose(dryRun && server.Outcome != mcpsetup.Present, "would be ", "") + server.Outcome
		c.stdout.line("%s, %s: %s", server.Name, outcome, cmp.Or(server.Problem, server.Command, server.URL))
		for _, name := range server.Secrets {
			c.stdout.line("  Sealed secret: %s", name)
		}
		for _, name := range server.Missing {
			c.stdout.line("  It needs the secret %s. Add it with `keyward secret set`.", name)
		}
		for _, note := range server.Notes {
			c.stdout.line("  %s", note)
		}
		if server.Sandbox != nil {
			c.stdout.line("  It runs in the sandbox.")
			c.warnOfNeeds(server.Listed)
		}
	}
}

func (c *cli) listServers(a *agent.Agent, args []string) error {
	all, err := mcpsetup.List(a.Source())
	if err != nil {
		return err
	}
	servers, rows := []mcpsetup.Listed{}, [][]string{}
	for _, server := range all {
		if server.Name == optional(args, 0, server.Name) {
			servers = append(servers, server)
			rows = append(rows, []string{server.Name, needsOf(server), whereItRuns(server), server.Command + server.URL})
		}
	}
	if len(servers) == 0 && len(args) > 0 {
		return mcpsetup.NoSuchServer(args[0])
	}
	return c.result(servers, func() {
		if c.stdout.table(rows); len(rows) == 0 {
			c.say("It has no MCP servers. `keyward mcp add` and `keyward mcp import` add some.")
		}
	})
}

func needsOf(server mcpsetup.Listed) string {
	var needs []string
	if !server.Approved {
		needs = append(needs, "not approved")
	}
	if len(server.Missing) > 0 {
		needs = append(needs, "needs "+strings.Join(server.Missing, " and "))
	}
	if server.Sandbox != nil && len(server.Sandbox.Needs) > 0 {
		needs = append(needs, "may lack access (see mcp sandbox)")
	}
	if server.PlainKeys > 0 {
		needs = append(needs, text.Count(server.PlainKeys, "key")+" in clear (see mcp seal)")
	}
	return cmp.Or(server.Problem, strings.Join(needs, ", "), choose(server.SignedIn, "signed in", "ready"))
}

// testServers gives one list of tools, whose names say which server each is from.
func (c *cli) testServers(r *runner.Runner, names []string) error {
	if len(names) == 0 {
		servers, err := mcpsetup.List(r.Source)
		if err != nil {
			return err
		}
		for _, server := range servers {
			names = append(names, server.Name)
		}
	}
	if len(names) == 0 {
		return fault.New(fault.Failed, "the agent has no MCP servers").WithCode(fault.NotFound)
	}
	ctx, stop := untilSignal()
	defer stop()
	all, failed := runner.TestedServer{Tools: []string{}}, 0
	for _, name := range names {
		tested, err := r.TestServer(ctx, name)
		switch {
		case err != nil && (len(names) == 1 || ctx.Err() != nil):
			return err
		case err != nil:
			c.explain(err)
			failed++
			continue
		case len(names) == 1:
			all.Protocol, all.Log, all.Hindrance = tested.Protocol, tested.Log, tested.Hindrance
		}
		all.Tools = append(all.Tools, tested.Tools...)
		if c.say("%s has %s, and speaks MCP %s.", name, text.Count(len(tested.Tools), "tool"), tested.Protocol); tested.Log != "" {
			c.stderr.block("  ", tested.Log)
		}
		if hindrance := tested.Hindrance; hindrance != nil {
			c.warn("%s. %s", hindrance.Text, advice.Words("", &hindrance.Cure))
		}
	}
	if failed > 0 {
		return fault.New(fault.Failed, "%d of the %d servers failed", failed, len(names))
	}
	return c.result(all, func() {
		for _, tool := range all.Tools {
			c.stdout.line("%s", tool)
		}
	})
}

func (c *cli) signIn(r *runner.Runner, name, clientID string) error {
	ctx, stop := untilSignal()
	defer stop()
	err := r.SignIn(ctx, name, clientID, func(address string) {
		c.say("Open this page in a browser on this computer, and sign in:")
		c.say("%s", address)
	})
	if err != nil {
		return err
	}
	c.say("Signed in. The tokens are sealed in the agent.")
	return c.result(map[string]any{"name": name, "signed_in": true}, nil)
}

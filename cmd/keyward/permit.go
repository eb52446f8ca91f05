package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/internal/advice"
)

func (c *cli) permitGroup() *cobra.Command {
	var withdraw bool
	var caps *pflag.FlagSet
	var perRun, perDay int
	var methods []string
	var path string
	granting := func(use, short, example string, grantOf func(args []string) agent.Grant) *cobra.Command {
		return c.build(command{
			use: use, short: short, example: example,
			flags: func(flags *pflag.FlagSet) { flags.BoolVar(&withdraw, "withdraw", false, "take it away instead") },
			run: c.changing(func(a *agent.Agent, args []string) error {
				if withdraw {
					return a.Withdraw(grantOf(args))
				}
				return a.Allow(grantOf(args))
			}),
		})
	}
	of := func(kind string) func([]string) agent.Grant {
		return func(args []string) agent.Grant { return agent.Grant{Kind: kind, Value: args[0]} }
	}
	host := granting("host FILE NAME URL", "Let a secret be sent to one host, by the agent or through the key proxy",
		"keyward permit host scout.adf github_token api.github.com --method GET --path /repos/octocat",
		func(args []string) agent.Grant {
			if _, below, _ := strings.Cut(strings.Replace(args[1], "://", "", 1), "/"); below != "" && path == "" && !withdraw {
				c.warn("a path in the URL does not narrow the tie. For that, add --path /%s.", below)
			}
			return agent.Grant{Kind: agent.HostGrant, Secret: args[0], Value: args[1], Methods: strings.Join(methods, ","), Path: path}
		})
	host.Flags().StringArrayVar(&methods, "method", nil, "only with this `METHOD`; repeat for more")
	host.Flags().StringVar(&path, "path", "", "only for this `PREFIX` and the paths below it")
	return group("permit", "What an agent may do when it runs", "keyward permit show scout.adf",
		c.build(command{
			use: "show FILE", short: "Show its model, mode, caps and grants, and what Keyward does not run",
			example: "keyward permit show scout.adf",
			run:     c.withAgent(c.running(c.showPermissions)),
		}),
		c.build(command{
			use: "mode FILE read_only|default|approve_edits|auto", short: "Choose what waits for your approval",
			example: "keyward permit mode scout.adf approve_edits",
			long: "\nread_only refuses all but reading. default asks for all but reading.\n" +
				"approve_edits asks for changes. auto asks only for restricted and protected things.",
			run: c.changing(func(a *agent.Agent, args []string) error { return a.SetMode(args[0]) }),
		}),
		c.build(command{
			use: "caps FILE", short: "Cap the tokens that its model may use",
			example: "keyward permit caps scout.adf --run 200000 --day 2000000",
			flags: func(flags *pflag.FlagSet) {
				caps = flags
				flags.IntVar(&perRun, "run", 0, "`tokens` for one run; 0 for no cap")
				flags.IntVar(&perDay, "day", 0, "`tokens` for one day; 0 for no cap")
			},
			run: c.changing(func(a *agent.Agent, _ []string) error {
				switch now := a.Permissions(); {
				case !caps.Changed("run") && !caps.Changed("day"):
					return fault.New(fault.Usage, "give --run, --day or both")
				case !caps.Changed("run"):
					perRun = now.RunTokens
				case !caps.Changed("day"):
					perDay = now.DayTokens
				}
				return a.SetCaps(perRun, perDay)
			}),
		}),
		c.permitScreenCommand(),
		host,
		granting("connection FILE URL", "Let programs behind the key proxy reach a host, with no secret",
			"keyward permit connection scout.adf registry.npmjs.org", of(agent.ConnectionGrant)),
		granting("listener FILE URL", "Let it find and write to the agents at a listener, a local one too",
			"keyward permit listener scout.adf office:7295", of(agent.ListenerGrant)),
		granting("tool FILE TOOL", "Let it use a tool unasked for the rest of the conversation",
			"keyward permit tool scout.adf fs_write --withdraw", of(agent.ToolGrant)),
		granting("command FILE LINE", "Let an MCP server start with exactly this command line",
			"keyward permit command scout.adf 'uvx mcp-server-time'", of(agent.CommandGrant)),
	)
}

func (c *cli) showPermissions(r *runner.Runner, _ []string) error {
	overview, err := r.Overview()
	if err != nil {
		return err
	}
	overview.Hint = advice.Words(overview.Hint, overview.Cure)
	return c.result(overview, func() {
		capped := func(tokens int) string { return choose(tokens == 0, "no cap", strconv.Itoa(tokens)+" tokens") }
		permissions, lastRun, today := overview.Permissions, "", "; the count cannot be read"
		if used := overview.Tokens; used != nil {
			lastRun, today = "; the last used "+strconv.Itoa(used.Run), "; "+strconv.Itoa(used.Today)+" used today"
		}
		key := map[string]string{"agent": "its own key", "app": "your key", "none": "no key"}[overview.KeyFrom]
		rows := [][]string{
			{"Model", cmp.Or(overview.Problem, overview.Model+" at "+overview.Provider+", with "+key)}, {"Mode", permissions.Mode},
			{"One run", capped(permissions.RunTokens) + lastRun}, {"One day", capped(permissions.DayTokens) + today},
		}
		for _, grant := range permissions.Grants {
			label := cmp.Or(map[string]string{agent.HostGrant: "Tie", agent.ConnectionGrant: "Allowed host"}[grant.Kind],
				"Allowed "+grant.Kind)
			rows = append(rows, []string{label, strings.TrimSpace(grant.Secret + " " + grant.Subject())})
		}
		for _, waiting := range overview.UnapprovedCommands {
			rows = append(rows, []string{"Unapproved command", waiting})
		}
		c.stdout.table(rows)
		c.stdout.list("It declares these, which Keyward does not run:", overview.NotRun)
	})
}

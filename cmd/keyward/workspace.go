package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/receipt"
	"keyward/backend/setup"
	"keyward/backend/workspace"
	"keyward/internal/advice"
	"keyward/internal/text"
)

type workspaceFlags struct{ native, managed, client, readOnly, shell, encrypted bool }

func (c *cli) workspaceGroup() *cobra.Command {
	var chosen workspaceFlags
	var withdraw, everywhere bool
	exec := c.build(command{
		use: "exec FILE COMMAND...", short: "Run a program exactly as the agent's shell would",
		long: "\nPut -- before the program. Its output and exit status pass through." +
			"\nIt has no terminal. Ctrl-C ends it and all that it started, with status 130.",
		example: "keyward workspace exec scout.adf -- npm test", run: c.withAgent(c.execInWorkspace),
	})
	exec.Use = "exec FILE -- COMMAND ..."
	return group("workspace", "A real folder that an agent works in", "keyward workspace add scout.adf ~/code/shop",
		c.build(command{
			use: "add FILE [DIR]", short: "Give an agent a folder on this computer, with a shell in the sandbox",
			long: "\nIt takes the place of the workspace that the agent had. A copy of the agent does not get it.",
			example: `
keyward workspace add scout.adf ~/code/shop
keyward workspace add scout.adf ~/notes --read-only
keyward workspace add scout.adf --managed`,
			flags: func(flags *pflag.FlagSet) {
				flags.BoolVar(&chosen.readOnly, "read-only", false, "let it only list, read and search")
				flags.BoolVar(&chosen.native, "native", false, "use no sandbox, and give it no shell")
				flags.BoolVar(&chosen.shell, "shell", false, "give it a shell in spite of --native or --read-only")
				flags.BoolVar(&chosen.managed, "managed", false, "let Keyward make the folder")
				flags.BoolVar(&chosen.encrypted, "encrypted", false, "encrypt a private agent's managed folder")
				flags.BoolVar(&chosen.client, "client", false, "use whichever folder your relay offers")
			},
			run: c.withAgent(func(a *agent.Agent, args []string) error { return c.addWorkspace(a, chosen, args) }),
		}),
		c.build(command{
			use: "show FILE", short: "Show an agent's workspace", example: "keyward workspace show scout.adf",
			run: c.withAgent(c.showWorkspace),
		}),
		suggestedFor("remove delete", c.build(command{
			use: "rm FILE", short: "Take an agent's workspace away, and delete no file", example: "keyward workspace rm scout.adf",
			flags: func(flags *pflag.FlagSet) {
				flags.BoolVar(&everywhere, "everywhere", false, "also the workspaces and screens that it has on your other computers")
			},
			run: c.withAgent(func(a *agent.Agent, _ []string) error {
				report, err := workspace.Remove(a.Source(), everywhere)
				if err != nil {
					return err
				}
				return c.built(a, setup.Outcome{Report: report})
			}),
		})),
		c.build(command{
			use: "allow FILE URL", short: "Let its sandboxed shell reach a host, with no secret",
			example: "keyward workspace allow scout.adf registry.npmjs.org",
			flags:   func(flags *pflag.FlagSet) { flags.BoolVar(&withdraw, "withdraw", false, "take it away instead") },
			run: c.changing(func(a *agent.Agent, args []string) error {
				grant := agent.Grant{Kind: agent.ConnectionGrant, Value: args[0]}
				if withdraw {
					return a.Withdraw(grant)
				}
				return a.Allow(grant)
			}),
		}),
		c.workspaceEncryptCommand(),
		exec, c.workspaceChangesCommand(), c.workspaceUndoCommand(),
	)
}

func (f workspaceFlags) grant(folder string) (receipt.Workspace, error) {
	grant := receipt.Workspace{
		Kind: receipt.Sandboxed, Folder: folder, ReadOnly: f.readOnly, Shell: f.shell || (!f.native && !f.readOnly), Encrypted: f.encrypted,
	}
	kinds := map[receipt.WorkspaceKind]bool{receipt.Native: f.native, receipt.Managed: f.managed, receipt.Client: f.client}
	for kind, chosen := range kinds {
		if chosen && grant.Kind != receipt.Sandboxed {
			return grant, fault.New(fault.Usage, "choose one of --native, --managed and --client")
		} else if chosen {
			grant.Kind = kind
		}
	}
	if folder == "" && grant.Kind == receipt.Sandboxed {
		return grant, fault.New(fault.Usage, "DIR is missing").WithHint("Name a folder, or give --managed or --client.")
	}
	return grant, nil
}

func (c *cli) addWorkspace(a *agent.Agent, chosen workspaceFlags, args []string) error {
	grant, err := chosen.grant(strings.Join(args, ""))
	if err != nil {
		return err
	}
	report, err := workspace.Grant(a.Source(), grant)
	if err != nil {
		return err
	}
	status, err := workspace.Show(a.Source())
	if err != nil {
		return err
	}
	c.say("Its workspace is %s.", describeWorkspace(status))
	switch {
	case grant.Kind == receipt.Native && grant.Shell:
		c.warn("its shell has no sandbox. A command can do all that you can, and so can read your keys.")
	case grant.Kind != receipt.Client && grant.Shell:
		if err := confine.Probe(context.Background()); err != nil {
			c.warn("its shell will not work yet: %s. %s", err, advice.For(err))
		}
	}
	if grant.Kind != receipt.Client && !grant.ReadOnly && a.Permissions().Mode == string(receipt.Auto) {
		c.say("In auto mode it changes files there without asking. To see each change first, run `keyward permit mode FILE approve_edits`.")
	}
	return c.built(a, setup.Outcome{Report: report})
}

func describeWorkspace(status workspace.Status) string {
	traits := []string{choose(status.Kind == string(receipt.Native), "native, with no sandbox", status.Kind)}
	if status.Encrypted {
		traits = append(traits, "encrypted")
	}
	if status.ReadOnly {
		traits = append(traits, "read-only")
	}
	traits = append(traits, choose(status.Shell, "a shell", "no shell"))
	return cmp.Or(status.Folder, "the folder that your relay offers") + " (" + strings.Join(traits, "; ") + ")"
}

func (c *cli) showWorkspace(a *agent.Agent, _ []string) error {
	status, err := workspace.Show(a.Source())
	if err != nil {
		return err
	}
	return c.result(status, func() {
		described := choose(status.Kind == "", "none on this computer", describeWorkspace(status))
		rows := [][]string{{"Workspace", described}, {"Screen", status.Screen}}
		for _, origin := range status.Allowed {
			rows = append(rows, []string{"Allowed host", origin})
		}
		for _, name := range status.Secrets {
			rows = append(rows, []string{"Placeholder for", name})
		}
		if status.Elsewhere > 0 {
			rows = append(rows, []string{"Elsewhere", text.Count(status.Elsewhere, "grant") + " for another computer, or another copy"})
		}
		c.stdout.table(rows)
	})
}

// passwordFiles are for no program to read.
func (c *cli) passwordFiles() (paths []string) {
	for _, path := range []string{c.lockFile, c.passphraseFile} {
		if path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (c *cli) execInWorkspace(a *agent.Agent, argv []string) error {
	ctx, release := untilSignal()
	defer release()
	session := workspace.NewSession(a.Source())
	defer session.Close()
	session.Hidden = c.passwordFiles()
	streams := workspace.Streams{Stdout: os.Stdout, Stderr: os.Stderr}
	if c.stdinTerminal() == nil {
		streams.Stdin = os.Stdin
	}
	var ended workspace.Ended
	err := session.Use(ctx, workspace.Exec, func(ctx context.Context, w workspace.Workspace) (err error) {
		ended, err = w.Exec(ctx, workspace.Command{Argv: argv}, streams)
		return err
	})
	for _, note := range ended.Notes {
		c.warn("%s", advice.Words(note.Text, note.Cure))
	}
	const interrupted = 130
	if ctx.Err() != nil {
		ended.Code = interrupted
	} else if err != nil {
		return err
	}
	return exitStatus(ended.Code)
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/dotenv"
	"keyward/backend/fault"
	"keyward/internal/text"
)

type importFlags struct{ replace, tie, dryRun bool }

func (c *cli) importSecretsCommand() *cobra.Command {
	var chosen importFlags
	return c.build(command{
		use: "import FILE [SOURCE]", short: "Store the keys of a .env or flat JSON file",
		long: `
Without SOURCE it reads stdin. All of it is stored, or nothing. $ is not
expanded, and SOURCE stays as it is.
Without --replace, a name that has another value exits 2.`,
		example: "keyward secret import scout.adf .env --dry-run\nkeyward secret import scout.adf .env --tie",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&chosen.replace, "replace", false, "overwrite a secret that has another value")
			flags.BoolVar(&chosen.tie, "tie", false, "let each well-known key be sent to its provider's host")
			flags.BoolVar(&chosen.dryRun, "dry-run", false, "only list what would change")
		},
		run: func(args []string) error {
			source := optional(args, 1, stdinPath)
			if source == stdinPath && c.stdinTerminal() != nil {
				return fault.New(fault.Usage, "SOURCE is missing").WithHint("Name the .env file after the agent, or pipe it in.")
			}
			saved, err := c.read("list of keys", source, dotenv.MaxSize)
			if err != nil {
				return err
			}
			return c.withAgent(func(a *agent.Agent, _ []string) error { return c.importSecrets(a, args[0], source, saved, chosen) })(args)
		},
	})
}

func (c *cli) importSecrets(a *agent.Agent, file, source string, saved []byte, chosen importFlags) error {
	listed, err := a.PlanImport(saved)
	if err != nil {
		return fmt.Errorf("%s: %w", choose(source == stdinPath, "stdin", source), err)
	}
	var options agent.ImportOptions
	for _, one := range listed {
		if chosen.replace {
			options.Replace = append(options.Replace, one.Name)
		}
		if chosen.tie {
			options.Tie = append(options.Tie, one.Name)
		}
	}
	if !chosen.dryRun {
		if listed, err = a.Import(saved, options); err != nil {
			return err
		}
	}
	err = c.result(struct {
		change
		Secrets []agent.Imported `json:"secrets"`
	}{c.changeTo(a), listed}, func() { c.printImported(listed, chosen.dryRun) })
	c.adviseOnImport(listed, file, chosen)
	if !chosen.dryRun {
		c.say("%s still holds the keys in the clear. Delete it once you no longer need it.",
			choose(source == stdinPath, "Any file that they came from", source))
	}
	return err
}

func (c *cli) printImported(listed []agent.Imported, dryRun bool) {
	words := map[string]string{"add": "added", "replace": "replaced", "unchanged": "unchanged"}
	if dryRun {
		words["add"], words["replace"] = "would be added", "would be replaced"
	}
	var rows [][]string
	for _, one := range listed {
		rows = append(rows, []string{one.Name, words[one.Change], choose(one.Tied, "tied to "+one.Host, "")})
	}
	c.stdout.table(rows)
}

func (c *cli) adviseOnImport(listed []agent.Imported, file string, chosen importFlags) {
	var offers []string
	contested := false
	for _, one := range listed {
		if one.Remark != "" {
			c.warn("%s: %s", one.Name, one.Remark)
		}
		if one.Host != "" && !one.Tied {
			offers = append(offers, fmt.Sprintf("keyward permit host %s %s %s",
				text.Pasteable(file, "FILE"), text.Pasteable(one.Name, "NAME"), one.Host))
		}
		contested = contested || (one.Change == "replace" && !chosen.replace)
	}
	c.stderr.list("Some keys are well known. To let each be sent to its own host, import with --tie, or run:", offers)
	if contested {
		c.say("To overwrite what the agent has, the import needs --replace.")
	}
}

func (c *cli) exportSecretsCommand() *cobra.Command {
	var format string
	return c.build(command{
		use: "export FILE", short: "Print every secret in the clear, as a .env or JSON file",
		long:    "\nIt asks first. `keyward secret import` reads the result back to the same bytes.",
		example: "keyward secret export scout.adf > .env\nkeyward secret export scout.adf --format json --yes",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&format, "format", "", "the `format`: dotenv, which is the default, or json")
		},
		run: c.withAgent(func(a *agent.Agent, _ []string) error {
			if format != "" && format != "json" && (format != "dotenv" || c.json) {
				return fault.New(fault.Usage, "--format is json, or dotenv without --json")
			}
			if err := c.confirm("Print %s of %s in the clear", text.Count(len(a.Secrets()), "secret"), a.Name()); err != nil {
				return err
			}
			file, err := a.Export(choose(c.json || format == "json", "json", "dotenv"), "standard output")
			if err == nil {
				c.stdout.content(file.Reveal())
			}
			return err
		}),
	})
}

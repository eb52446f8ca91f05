package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
			use: "set FILE PATH [JSON]", short: "Change a setting, as the owner", long: paths + " Without JSON, the value is read from stdin.",
			example: "keyward config set scout.adf security.allow_unsigned false\nkeyward config set scout.adf description '\"Reads the news\"'",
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

func optional(args []string, at int, otherwise string) string {
	if at < len(args) {
		return args[at]
	}
	return otherwise
}

// readDocument is readText for what is no secret, and so can be pasted in the open.
func (c *cli) readDocument(what, path string, limit int64) (string, error) {
	if tty := c.stdinTerminal(); path == stdinPath && tty != nil {
		tty.line("Enter the %s, then Ctrl-D on a line of its own.", what)
	}
	return c.readText(what, path, limit)
}

func (c *cli) filesCommand() *cobra.Command {
	return c.build(command{
		use: "files FILE [PATH]", short: "List the files inside an agent, or print one",
		example: "keyward files scout.adf\nkeyward files scout.adf lib/hooks.ts",
		run: c.withAgent(func(a *agent.Agent, args []string) error {
			if len(args) > 0 {
				content, err := a.File(args[0])
				if err != nil {
					return err
				}
				return c.result(map[string]any{"path": args[0], "content_base64": content}, func() { c.stdout.content(string(content)) })
			}
			files, err := a.Files()
			if err != nil {
				return err
			}
			return c.result(append([]adf.FileInfo{}, files...), func() {
				var rows [][]string
				for _, file := range files {
					rows = append(rows, []string{file.Path, byteSize(file.Size), choose(file.Authorized, "authorized", "")})
				}
				c.stdout.table(rows)
			})
		}),
	})
}

func byteSize(size int64) string {
	switch {
	case size >= 1<<20:
		return fmt.Sprintf("%d MiB", size>>20)
	case size >= 1<<10:
		return fmt.Sprintf("%d KiB", size>>10)
	default:
		return fmt.Sprintf("%d B", size)
	}
}

func (c *cli) authorizeCommand() *cobra.Command {
	var revoke bool
	return c.build(command{
		use: "authorize FILE PATH", short: "Trust a file's code to use restricted tools without asking",
		long:    "\nRead it first, with \"keyward files FILE PATH\".",
		example: "keyward authorize scout.adf lib/hooks.ts\nkeyward authorize scout.adf lib/hooks.ts --revoke",
		flags:   func(flags *pflag.FlagSet) { flags.BoolVar(&revoke, "revoke", false, "take the trust away") },
		run: c.changing(func(a *agent.Agent, args []string) error {
			if revoke {
				return a.Deauthorize(args[0])
			}
			content, err := a.File(args[0])
			if err != nil {
				return err
			}
			return a.Authorize(args[0], content)
		}),
	})
}

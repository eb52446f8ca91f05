package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/adf"
	"keyward/backend/agent"
)

func (c *cli) filesCommand() *cobra.Command {
	return c.build(command{
		use: "files FILE [PATH]", short: "List the files inside an agent, or print one",
		example: "keyward files scout.adf\nkeyward files scout.adf lib/hooks.ts",
		run: c.withAgent(func(a *agent.Agent, args []string) error {
			if len(args) > 0 {
				return c.printFile(a, args[0])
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

func (c *cli) printFile(a *agent.Agent, path string) error {
	file, err := a.WorkFile(path)
	if err != nil {
		return err
	}
	return c.result(struct {
		Path     string   `json:"path"`
		Content  []byte   `json:"content_base64"`
		Seal     adf.Seal `json:"seal,omitempty"`
		Appended []byte   `json:"appended_base64,omitempty"`
	}{path, file.Content, file.Seal, file.Appended}, func() {
		if file.Seal == adf.Unverified {
			c.warn("this file is unverified: another program wrote it as plain text")
		}
		c.stdout.content(string(file.Content))
		if len(file.Appended) > 0 {
			c.warn("what follows (%s) is unverified: another program appended it as plain text", byteSize(int64(len(file.Appended))))
			c.stdout.content(string(file.Appended))
		}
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

package main

import (
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/setup"
)

func (c *cli) filesCommand() *cobra.Command {
	files := c.build(command{
		use: "files FILE [PATH]", short: "List the files inside an agent, print one, or change them",
		example: "keyward files scout.adf\nkeyward files scout.adf lib/hooks.ts",
		run:     c.withAgent(c.showFiles),
	})
	for _, member := range []*cobra.Command{c.putCommand(), c.removeFileCommand(), c.moveFileCommand(), c.protectCommand()} {
		own := member.RunE
		// An agent's file may have a member's name. Each member takes two arguments or more, so the two never look alike.
		member.RunE = func(cmd *cobra.Command, args []string) error {
			if info, err := os.Stat(cmd.Name()); len(args) < 2 && err == nil && !info.IsDir() {
				return files.RunE(files, append([]string{cmd.Name()}, args...))
			}
			return own(cmd, args)
		}
		files.AddCommand(member)
	}
	return files
}

func (c *cli) showFiles(a *agent.Agent, args []string) error {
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
			marks := choose(file.Authorized, "authorized ", "") + choose(file.Protection == setup.ReadOnly, "read-only", "")
			rows = append(rows, []string{file.Path, byteSize(file.Size), marks})
		}
		c.stdout.table(rows)
	})
}

func (c *cli) putCommand() *cobra.Command {
	var all bool
	return c.build(command{
		use: "put FILE PATH [SOURCE]", short: "Add a file or a folder to an agent, or replace what is there",
		long: "\nWithout SOURCE, the content is read from stdin. A folder's files go below PATH,\n" +
			"where . is the top. Its hidden files, keys, agents and node_modules are left out,\nand its links are not followed.",
		example: "keyward files put scout.adf notes/today.md today.md\nkeyward files put scout.adf lib ./lib\n" +
			"date | keyward files put scout.adf date.txt",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&all, "all", false, "leave nothing of a folder out but its links")
		},
		run: func(args []string) error {
			// The command runs again after an unlock, and a pipe can be read only once.
			gather := sync.OnceValues(func() ([]setup.Incoming, error) { return c.gather(args[1], optional(args, 2, stdinPath), all) })
			return c.building(func(a *agent.Agent, _, agreed []string) (setup.Outcome, error) {
				files, err := gather()
				if err != nil {
					return setup.Outcome{}, err
				}
				return setup.Put(a, files, false, agreed)
			})(args)
		},
	})
}

func (c *cli) gather(path, source string, all bool) ([]setup.Incoming, error) {
	if source == stdinPath {
		if tty := c.stdinTerminal(); tty != nil {
			tty.line("Enter the content, then %s on a line of its own.", endOfInput)
		}
		content, err := c.read("file", stdinPath, setup.MaxFileSize)
		return []setup.Incoming{{Path: path, Content: content}}, err
	}
	gathering := setup.Gathering{All: all}
	err := gathering.Add(source, path)
	c.stderr.list(choose(all, "Left out, as links or devices:", "Left out (--all takes all but links):"), gathering.LeftOut)
	return gathering.Files, err
}

func (c *cli) removeFileCommand() *cobra.Command {
	return c.build(command{
		use: "rm FILE PATH", short: "Delete a file inside an agent", example: "keyward files rm scout.adf notes/today.md",
		run: c.building(func(a *agent.Agent, args, agreed []string) (setup.Outcome, error) {
			return setup.Remove(a, args[0], agreed)
		}),
	})
}

func (c *cli) moveFileCommand() *cobra.Command {
	return c.build(command{
		use: "mv FILE PATH NEW", short: "Rename a file inside an agent", example: "keyward files mv scout.adf today.md notes/monday.md",
		long: "\nIt never writes over another file.",
		run: c.building(func(a *agent.Agent, args, agreed []string) (setup.Outcome, error) {
			return setup.Rename(a, args[0], args[1], agreed)
		}),
	})
}

func (c *cli) protectCommand() *cobra.Command {
	return c.build(command{
		use: "protect FILE PATH none|no_delete|read_only", short: "Make the agent ask before it deletes a file, or changes it",
		example: "keyward files protect scout.adf rules.md read_only",
		run: c.building(func(a *agent.Agent, args, _ []string) (setup.Outcome, error) {
			return setup.Protect(a, args[0], args[1])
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

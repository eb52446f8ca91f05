package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/internal/testkit"
)

var writeReference = flag.Bool("write-reference", false, "write docs/reference/commands.md, in place of comparing it")

const referenceHead = `<!-- Written by "make reference" from the commands in cmd/keyward. Change their help, not this file. -->

# Commands

This is what ` + "`keyward help COMMAND`" + ` prints, for every command. FILE is an agent file throughout. [Scripting](scripting.md) has
the flags that all commands take, exit codes, variables and JSON fields.
`

// The reference is written by a test so that the program carries no code for it.
func TestCommandReferenceIsCurrent(t *testing.T) {
	path, want := filepath.Join(testkit.Root(), "docs", "reference", "commands.md"), commandReference()
	if *writeReference {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have := strings.ReplaceAll(string(testkit.Must(os.ReadFile(path))), "\r\n", "\n"); have != want {
		t.Error("docs/reference/commands.md is not what the commands say. Run: make reference")
	}
}

func commandReference() string {
	root := (&cli{}).root("")
	root.InitDefaultHelpCmd()
	var index, body strings.Builder
	for _, group := range append(root.Groups(), &cobra.Group{Title: "The program itself"}) {
		title := strings.TrimSuffix(group.Title, ":")
		fmt.Fprintf(&index, "\n| %s | |\n|---|---|\n", title)
		fmt.Fprintf(&body, "\n## %s\n", title)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				fmt.Fprintf(&index, "| [%s](#keyward-%[1]s) | %s |\n", cmd.Name(), asMarkdown(cmd.Short))
				describeCommand(&body, cmd, "###")
			}
		}
	}
	return referenceHead + index.String() + body.String()
}

func describeCommand(page *strings.Builder, cmd *cobra.Command, heading string) {
	usage := strings.TrimSpace(strings.TrimPrefix(cmd.Use, cmd.Name()))
	fmt.Fprintf(page, "\n%s %s\n\n", heading, cmd.CommandPath())
	if usage != "" && usage != "--help" {
		fmt.Fprintf(page, "`%s %s`\n\n", cmd.CommandPath(), usage)
	}
	fmt.Fprintf(page, "%s\n", asMarkdown(choose(cmd.Long != "", cmd.Long, cmd.Short+".")))
	if usage != "--help" {
		describeFlags(page, cmd.LocalNonPersistentFlags())
		fmt.Fprintf(page, "\n```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
	}
	for _, member := range cmd.Commands() {
		describeCommand(page, member, "####")
	}
}

func describeFlags(page *strings.Builder, flags *pflag.FlagSet) {
	if flags.HasAvailableFlags() {
		page.WriteString("\n| Flag | |\n|---|---|\n")
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		row := fmt.Sprintf("`%s`\t%s", strings.TrimSpace("--"+flag.Name+" "+value), asMarkdown(usage))
		fmt.Fprintf(page, "| %s |\n", strings.NewReplacer("|", `\|`, "\t", " | ").Replace(row))
	})
}

var (
	codeOrMarkup = regexp.MustCompile("`[^`]*`|[*<$]|--[a-z][a-z-]*")
	indented     = regexp.MustCompile(`(?m)(^  .*\n?)+`)
)

// asMarkdown keeps help text as it reads on a terminal: flags as code, indented lines in their columns, and no accidental markup.
func asMarkdown(help string) string {
	if at := indented.FindStringIndex(help); at != nil {
		before, lines := strings.TrimSpace(help[:at[0]]), strings.TrimRight(help[at[0]:at[1]], "\n")
		return strings.TrimSpace(asMarkdown(before) + "\n\n```text\n" + lines +
			"\n```\n\n" + asMarkdown(strings.TrimLeft(help[at[1]:], "\n")))
	}
	return codeOrMarkup.ReplaceAllStringFunc(help, func(found string) string {
		switch found[0] {
		case '`':
			return found
		case '-':
			return "`" + found + "`"
		}
		return `\` + found
	})
}

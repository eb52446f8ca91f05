package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/internal/text"
)

func (c *cli) noteCommand() *cobra.Command {
	var expires, words string
	var blank bool
	return c.build(command{
		use: "note FILE NAME", short: "Note what a secret is for, and when it expires",
		long: `
"keyward secret list" shows both. "keyward fleet health" reminds you from 30
days before the date, which ends when the secret gets a new value.`,
		example: `keyward secret note scout.adf GITHUB_TOKEN --expires 2030-12-31 --text "read-only, for CI"`,
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&expires, "expires", "", "its last `date`, such as 2030-12-31, or never")
			flags.StringVar(&words, "text", "", "the note's `text`")
			flags.BoolVar(&blank, "clear", false, "remove the date and the text, unless given anew")
		},
		run: c.changing(func(a *agent.Agent, args []string) error {
			var note agent.SecretNote
			if expires != "" || blank {
				note.Expires = &expires
			}
			if words != "" || blank {
				note.Text = &words
			}
			if note == (agent.SecretNote{}) {
				return fault.New(fault.Usage, "there is nothing to note").
					WithHint("Give --expires, --text or --clear. `keyward secret list` shows the notes.")
			}
			return a.NoteSecret(args[0], note)
		}),
	})
}

func describeSecret(listed agent.SecretDetails) []string {
	remarks := []string{choose(listed.CodeAccess, "code may read it", "")}
	if len(listed.Ties) > 0 {
		remarks = append(remarks, "tied to "+strings.Join(listed.Ties, " and "))
	}
	if listed.Expires != nil {
		remarks = append(remarks, choose(listed.Expiry == "expired", "expired ", "expires ")+*listed.Expires)
	}
	if listed.LastUsed != nil {
		remarks = append(remarks, "last used "+listed.LastUsed.Local().Format(time.DateOnly))
	}
	remarks = slices.DeleteFunc(append(remarks, choose(listed.Note != "", "note: "+listed.Note, "")),
		func(remark string) bool { return remark == "" })
	return []string{listed.Name, listed.State, strings.Join(remarks, ", ")}
}

func (c *cli) fleetSecretsCommand() *cobra.Command {
	return c.build(command{
		use: "secrets", short: "List every secret by name, with the agents that hold it", example: "keyward fleet secrets --json",
		long: "\nIt shows which agents hold the same value, and never a value or a digest of one.",
		run: func([]string) error {
			all, problems, err := c.fleet().Secrets(context.Background())
			if err != nil {
				return err
			}
			c.tellAll(nil, problems)
			return c.result(all, func() {
				for _, one := range all {
					c.stdout.line("%s%s", one.Name, choose(one.Groups > 1, fmt.Sprintf(" has %d different values", one.Groups), ""))
					var rows [][]string
					for _, holder := range one.Holders {
						value := choose(one.Groups > 1, fmt.Sprint("value ", holder.Group), choose(len(one.Holders) > 1, "same value", ""))
						rows = append(rows, []string{
							"  " + text.Shorten(holder.Name, 60), holder.Path, choose(holder.Group == 0, "not compared", value),
						})
					}
					for _, spare := range one.Spares {
						rows = append(rows, []string{"  a copy", spare, "not compared"})
					}
					c.stdout.table(rows)
				}
				if len(all) == 0 {
					c.say("None of your agents has a secret. `keyward secret import` brings in a .env file.")
				}
			})
		},
	})
}

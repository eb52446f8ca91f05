package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/backup"
	"keyward/backend/fleet"
	"keyward/internal/text"
)

// fleet is the profile's agents. Work on them that takes a while shows its progress on a terminal.
func (c *cli) fleet() *fleet.Fleet {
	all := fleet.Of(c.home)
	all.Progress = c.progress("files")
	return all
}

func (c *cli) fleetGroup() *cobra.Command {
	return group("fleet", "All of your agents at once", "keyward fleet add ~/agents\nkeyward fleet list",
		c.build(command{
			use: "add DIR", short: "Track a folder of agents", example: "keyward fleet add ~/agents",
			run: func(args []string) error {
				folder, err := c.fleet().Track(args[0])
				if err != nil {
					return err
				}
				c.say("Tracking %s.", folder)
				return c.foldersChanged()
			},
		}),
		c.build(command{
			use: "rm DIR", short: "Stop tracking a folder; its files stay", example: "keyward fleet rm ~/agents",
			run: func(args []string) error {
				if err := c.fleet().Untrack(args[0]); err != nil {
					return err
				}
				return c.foldersChanged()
			},
		}),
		c.build(command{
			use: "folders", short: "List the tracked folders", example: "keyward fleet folders",
			run: func([]string) error {
				folders, err := c.fleet().Folders()
				if err != nil {
					return err
				}
				return c.result(folders, func() {
					for _, folder := range folders {
						c.stdout.line("%s", folder)
					}
				})
			},
		}),
		c.listCommand(),
		c.build(command{
			use: "sweep", short: "Seal what still needs it in approved agents", example: "keyward fleet sweep",
			long: "\nUnreviewed files, untracked copies and those with a local lock are left as they\n" +
				"are. A bad file is reported, and the rest go on.",
			run: c.sweep,
		}),
		c.build(command{
			use: "health", short: "List what needs seeing to", example: "keyward fleet health",
			long: "\nThat is secrets to change, those that expire soon, were never used or are not" +
				"\nsealed, share passwords left on, daemons trusted elsewhere, copies with one DID," +
				"\nfiles that wait for review, and ADF Studio's backups that may hold plain keys.",
			run: c.health,
		}),
		c.fleetSecretsCommand(), c.dismissCommand(), c.checkCommand(), c.replaceCommand(), c.acceptOwnCommand(), c.studioCommand(),
	)
}

func (c *cli) foldersChanged() error {
	folders, err := c.fleet().Folders()
	if err != nil {
		return err
	}
	return c.result(folders, nil)
}

func (c *cli) listCommand() *cobra.Command {
	var all bool
	return c.build(command{
		use: "list", short: "List the agents in tracked folders, children under their parents", example: "keyward fleet list --json",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&all, "all", false, "also list agents that were opened from other folders")
		},
		run: func([]string) error {
			list := c.fleet().ListTracked
			if all {
				list = c.fleet().List
			}
			listing, err := list(context.Background())
			if err != nil {
				return err
			}
			c.tellAll(nil, listing.Problems)
			return c.result(listing.Agents, func() {
				if len(listing.Agents) == 0 {
					c.say("No agents were found. `keyward fleet add` tracks a folder%s.",
						choose(all, "", ", and --all lists those opened from elsewhere"))
				}
				c.stdout.table(tree(listing.Agents))
			})
		},
	})
}

func tree(agents []fleet.Entry) (rows [][]string) {
	// Past this, a long line of descent stops moving right.
	const maxMargin = 120
	children := map[string][]fleet.Entry{}
	for _, entry := range agents {
		parent := ""
		if entry.ParentPath != nil {
			parent = *entry.ParentPath
		}
		children[parent] = append(children[parent], entry)
	}
	var draw func(parent, margin string)
	draw = func(parent, margin string) {
		for i, entry := range children[parent] {
			branch, below := "", ""
			if last := i == len(children[parent])-1; parent != "" {
				branch, below = choose(last, "└─ ", "├─ "), choose(last, "   ", "│  ")
			}
			rows = append(rows, []string{margin + branch + text.Shorten(entry.Name, 60), describeEntry(entry), entry.Path})
			draw(entry.Path, margin+choose(len(margin) < maxMargin, below, ""))
		}
	}
	draw("", "")
	return rows
}

func describeEntry(entry fleet.Entry) string {
	return strings.Join(slices.DeleteFunc([]string{
		spaced(entry.Status), choose(entry.Duplicate, "duplicate DID", ""), choose(entry.Orphan, "parent not found", ""),
		choose(entry.InCycle, "its own ancestor", ""), choose(entry.Unreached, "on a replaced key", ""),
	}, func(remark string) bool { return remark == "" }), ", ")
}

func (c *cli) sweep([]string) error {
	listing, err := c.fleet().Sweep(context.Background())
	if err != nil {
		return err
	}
	c.tellAll(listing.Updated, listing.Problems)
	c.say("Checked %s and updated %d.", text.Count(len(listing.Agents), "agent"), len(listing.Updated))
	waiting := slices.DeleteFunc(slices.Clone(listing.Agents), func(entry fleet.Entry) bool { return !entry.NeedsReview })
	if len(waiting) > 0 {
		c.say("Left %d waiting for review. `keyward fleet health` lists them.", len(waiting))
	}
	return c.result(listing, func() { c.printUpdated(listing.Updated) })
}

func (c *cli) printUpdated(updated []fleet.Updated) {
	for _, one := range updated {
		c.stdout.line("%s", one.Path)
	}
}

func (c *cli) health([]string) error {
	listing, err := c.fleet().List(context.Background())
	if err != nil {
		return err
	}
	backups, err := backup.StatusOf(c.home, time.Now())
	if err != nil {
		return err
	}
	concerns := append(append(listing.Health(), backups.Concerns()...), c.fleet().Unused(listing)...)
	return c.result(concerns, func() {
		if backups.Trouble == "" {
			c.say("%s%s", backups.Summary(), choose(backups.Age == "", " `keyward backup create` makes one.", ""))
		}
		if len(concerns) == 0 {
			c.say("Nothing needs seeing to in %s.", text.Count(len(listing.Agents), "agent"))
		}
		for i, concern := range concerns {
			if i > 0 {
				c.stdout.line("")
			}
			c.stdout.line("%s. %s", concern.Title, concern.Advice)
			for _, file := range concern.Files {
				where := cmp.Or(file.Path, file.Name) + choose(file.Secret != "", ": "+file.Secret, "")
				c.stdout.line("  %s%s", where, choose(file.Detail != "", ": "+file.Detail, ""))
			}
		}
	})
}

package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/workspace"
	"keyward/internal/text"
)

func (c *cli) workspaceChangesCommand() *cobra.Command {
	var withDiffs bool
	return c.build(command{
		use: "changes FILE", short: "List what the agent last changed in its folder", example: "keyward workspace changes scout.adf --diff",
		flags: func(flags *pflag.FlagSet) { flags.BoolVar(&withDiffs, "diff", false, "show the changed lines too") },
		run:   c.withAgent(c.running(func(r *runner.Runner, _ []string) error { return c.printChanges(r.NewWorkspace(), withDiffs) })),
	})
}

func (c *cli) workspaceUndoCommand() *cobra.Command {
	return c.build(command{
		use: "undo FILE", short: "Put back what the agent last changed in its folder", example: "keyward workspace undo scout.adf",
		long: "\nA file that has changed again since is left as it is, and named. Commits stay." +
			"\nThe command then still exits 0.",
		run: c.withAgent(c.running(c.undoChanges)),
	})
}

func (c *cli) printChanges(session *workspace.Session, withDiffs bool) error {
	defer session.Close()
	changes, err := session.LastChanges(context.Background())
	if err != nil {
		return err
	}
	var shown struct {
		Changes *workspace.Changes `json:"changes"`
		Diffs   []string           `json:"diffs,omitempty"`
	}
	if shown.Changes = changes; withDiffs && changes != nil {
		var paths []string
		for _, file := range changes.Files {
			paths = append(paths, file.Path)
		}
		if shown.Diffs, err = session.Diffs(changes.ID, paths...); err != nil {
			return err
		}
	}
	return c.result(shown, func() {
		if changes == nil {
			c.say("The agent has changed nothing in its folder.")
			return
		}
		c.say("In the turn of %s%s:", text.When(changes.Time.Local()), choose(changes.Undone, ", since undone", ""))
		listFiles(c.stdout.line, changes.Files, changes.More, workspace.MaxEntries)
		c.stdout.block("", strings.Join(shown.Diffs, ""))
		c.sayAll(changes.Git, changes.Unwatched)
	})
}

// filesInBrief is how many are listed unasked.
const filesInBrief = 20

func listFiles(line func(string, ...any), files []workspace.FileChange, more, limit int) {
	for _, file := range files[:min(len(files), limit)] {
		line("  %-7s  %s%s", file.Change, file.Path, choose(file.Stays == "", "", "  (stays: "+file.Stays+")"))
	}
	if more += max(len(files)-limit, 0); more > 0 {
		line("  and %d more", more)
	}
}

func (c *cli) sayAll(sentences ...string) {
	for _, sentence := range sentences {
		if sentence != "" {
			c.say("%s", sentence)
		}
	}
}

func (c *cli) sumUpChanges(changes *workspace.Changes) {
	if changes == nil || c.json {
		return
	}
	if len(changes.Files) > 0 {
		c.say("In its folder:")
		listFiles(c.say, changes.Files, changes.More, filesInBrief)
		c.say("`keyward workspace changes FILE --diff` shows the lines, and `keyward workspace undo FILE` puts them back.")
	}
	c.sayAll(changes.Git)
}

func (c *cli) undoChanges(r *runner.Runner, _ []string) error {
	session := r.NewWorkspace()
	changes, err := session.LastChanges(context.Background())
	if err := cmp.Or(err, session.Close()); err != nil {
		return err
	}
	if changes == nil {
		return fault.New(fault.Failed, "there is nothing to undo").WithCode(fault.NotFound)
	}
	if !c.yes {
		listFiles(c.say, changes.Files, changes.More, filesInBrief)
	}
	if err := c.confirm("Undo the agent's changes to %s", text.Count(len(changes.Files)+changes.More, "file")); err != nil {
		return err
	}
	ctx, release := untilSignal()
	defer release()
	undone, err := r.UndoChanges(ctx, changes.ID)
	if err != nil {
		return err
	}
	return c.result(undone, func() {
		c.say("Put back %s.", text.Count(undone.Restored, "file"))
		listFiles(c.stdout.line, undone.Left, undone.More, workspace.MaxEntries)
		c.sayAll(undone.Git, changes.Unwatched)
	})
}

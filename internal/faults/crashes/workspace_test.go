package crashes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

// workspaceKills is the long run's number for a turn, and again for an undo.
const workspaceKills = 200

func init() {
	jobs["turn"] = func(args ...string) (string, error) { return "done", inWorkspace(takeTurn)(stage(args[0])) }
	jobs["undo"] = func(args ...string) (string, error) { return "done", inWorkspace(undoTurn)(stage(args[0])) }
}

// folders gives the owner's files before and after the turn, which changes, deletes and adds some.
func folders() (before, after map[string]string) {
	before, after = map[string]string{"kept": "as it is"}, map[string]string{"kept": "as it is"}
	for i := range 3 {
		before[fmt.Sprint("src/changed", i)], after[fmt.Sprint("src/changed", i)] = strings.Repeat("old\n", 20_000), note
		before[fmt.Sprint("src/deleted", i)], after[fmt.Sprint("new/added", i)] = note, strings.Repeat("new\n", 20_000)
	}
	return before, after
}

func (s stage) work() string { return filepath.Join(string(s), "work") }

func inWorkspace(use func(context.Context, *workspace.Session) error) func(stage) error {
	return onAgent(func(_ stage, a *agent.Agent) error {
		session := workspace.NewSession(a.Source())
		return cmp.Or(use(context.Background(), session), session.Close())
	})
}

func takeTurn(ctx context.Context, session *workspace.Session) error {
	before, after := folders()
	var changes []workspace.Change
	for name, content := range after {
		if content != before[name] {
			changes = append(changes, workspace.Change{Operation: workspace.Write, Path: name, Content: content})
		}
	}
	for name := range before {
		if after[name] == "" {
			changes = append(changes, workspace.Change{Operation: workspace.Delete, Path: name})
		}
	}
	turn := session.BeginTurn()
	for _, change := range changes {
		err := session.Use(ctx, change.Operation, func(ctx context.Context, w workspace.Workspace) error {
			return errorOf(w.Change(ctx, change))
		})
		if err != nil {
			return err
		}
	}
	return errorOf(turn.End(ctx))
}

func listChanges(ctx context.Context, session *workspace.Session) error {
	return errorOf(session.LastChanges(ctx))
}

func undoTurn(ctx context.Context, session *workspace.Session) error {
	changes, err := session.LastChanges(ctx)
	if changes == nil {
		return err
	}
	undone, err := session.Undo(ctx, changes.ID)
	if len(undone.Left) > 0 {
		return fmt.Errorf("the undo left %v", undone.Left)
	}
	return err
}

// killInWorkspace requires whole files after each kill, and the folder as it was after an undo. So each round starts from the last.
func killInWorkspace(t *testing.T, job string) {
	s, tally := newStage(t), map[string]int{}
	prepareOne(t, s)
	OK(t, onAgent(grantFolder)(s))
	before, after := folders()
	for name, content := range before {
		OK(t, os.MkdirAll(filepath.Dir(filepath.Join(s.work(), name)), 0o700))
		OK(t, os.WriteFile(filepath.Join(s.work(), name), []byte(content), 0o600))
	}
	undo := func() {
		OK(t, inWorkspace(undoTurn)(s))
		if found := contentOf(s.work()); !maps.Equal(found, before) {
			t.Fatalf("after an undo the folder holds %.40q", found)
		}
	}
	killRepeatedly(t, killCount(3, workspaceKills), func() *Child {
		undo() // of a job that outran its kill
		if job == "undo" {
			OK(t, inWorkspace(takeTurn)(s))
		}
		return victim(job, string(s))
	}, func() {
		found := contentOf(s.work())
		for name := range found {
			if strings.HasPrefix(filepath.Base(name), ".keyward-") {
				tally["temporary files"]++
				delete(found, name)
			}
		}
		for _, names := range []map[string]string{before, after, found} {
			for name := range names {
				if found[name] != before[name] && found[name] != after[name] {
					t.Fatalf("%s is not whole", name)
				}
			}
		}
		if !maps.Equal(found, before) && !maps.Equal(found, after) {
			tally["midway"]++
		}
		if OK(t, inWorkspace(listChanges)(s)); job == "turn" && !maps.Equal(contentOf(s.work()), found) {
			t.Fatal("a temporary file is still there once the turn has been looked at")
		}
		undo()
	})
	t.Log(tally)
}

func TestAKilledTurnLeavesWholeFilesAndCanBeUndone(t *testing.T) { killInWorkspace(t, "turn") }

func TestAKilledUndoLeavesWholeFilesAndGoesOn(t *testing.T) { killInWorkspace(t, "undo") }

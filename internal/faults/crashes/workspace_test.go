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

// keptLink leads to the file "kept". cutOff is named as a file is while it is written.
const keptLink, cutOff = "link", "src/.keyward-AAAAAAAAAAAAAAAAAAAAAAAAAA"

// folders gives the owner's files before and after the turn, which changes, deletes and adds some.
func folders() (before, after map[string]string) {
	before, after = map[string]string{"kept": "as it is", keptLink: "as it is"}, map[string]string{"kept": "as it is"}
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

func (s stage) fillWork(t *testing.T) {
	before, _ := folders()
	delete(before, keptLink)
	OK(t, os.MkdirAll(filepath.Join(s.work(), "src"), 0o700))
	for name, content := range before {
		OK(t, os.WriteFile(filepath.Join(s.work(), name), []byte(content), 0o600))
	}
	OK(t, os.Symlink("kept", filepath.Join(s.work(), keptLink)))
}

// wholeFiles requires each file to be as before or after the turn. It leaves out the temporary ones, and names them.
func (s stage) wholeFiles(t *testing.T, tally map[string]int) (found map[string]string, temporary []string) {
	before, after := folders()
	found = contentOf(s.work())
	for name := range found {
		if strings.HasPrefix(filepath.Base(name), ".keyward-") {
			temporary = append(temporary, name)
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
	switch tally["temporary files"] += len(temporary); {
	case maps.Equal(found, before):
		tally["before"]++
	case maps.Equal(found, after):
		tally["after"]++
	default:
		tally["midway"]++
	}
	return found, temporary
}

func changesBetween(before, after map[string]string) (changes []workspace.Change) {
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
	return changes
}

func takeTurn(ctx context.Context, session *workspace.Session) error {
	turn := session.BeginTurn()
	for _, change := range changesBetween(folders()) {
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
func killInWorkspace(t *testing.T, job string, times int, earlier ...func(stage) error) {
	s, tally := newStage(t), map[string]int{}
	prepareOne(t, s)
	OK(t, onAgent(grantFolder)(s))
	s.fillWork(t)
	before, _ := folders()
	undo := func() {
		OK(t, inWorkspace(undoTurn)(s))
		if found := contentOf(s.work()); !maps.Equal(found, before) {
			t.Fatalf("after an undo the folder holds %.40q", found)
		}
		OK(t, errorOf(os.Readlink(filepath.Join(s.work(), keptLink))))
	}
	killRepeatedly(t, times, func() *Child {
		undo() // of a job that outran its kill
		for _, prepare := range earlier {
			OK(t, prepare(s))
		}
		return victim(job, string(s))
	}, func() {
		found, _ := s.wholeFiles(t, tally)
		if OK(t, inWorkspace(listChanges)(s)); job == "turn" && !maps.Equal(contentOf(s.work()), found) {
			t.Fatal("a temporary file is still there once the turn has been looked at")
		}
		undo()
	})
	t.Log(tally)
}

// abandonTurn begins one and never ends it, as a kill would.
func abandonTurn(during func(stage) error) func(stage) error {
	return func(s stage) error {
		return inWorkspace(func(ctx context.Context, session *workspace.Session) error {
			session.BeginTurn()
			return session.Use(ctx, workspace.Write, func(context.Context, workspace.Workspace) error { return during(s) })
		})(s)
	}
}

func writeHalf(s stage) error {
	return os.WriteFile(filepath.Join(s.work(), cutOff), []byte("half of a"), 0o600)
}

func damageSnapshot(s stage) error {
	return os.WriteFile(Must(filepath.Glob(s.person().Path("undo", "*", "*", "before")))[0], []byte("damaged"), 0o600)
}

func TestAKilledTurnLeavesWholeFilesAndCanBeUndone(t *testing.T) {
	killInWorkspace(t, "turn", killCount(3, workspaceKills))
}

func TestAKilledTurnAfterAnotherCanBeUndone(t *testing.T) {
	killInWorkspace(t, "turn", rareKills(t, fewKills), abandonTurn(writeHalf))
}

func TestAKilledTurnAfterTheCopiesWereDamagedCanBeUndone(t *testing.T) {
	killInWorkspace(t, "turn", rareKills(t, fewKills), abandonTurn(damageSnapshot))
}

func TestAKilledUndoLeavesWholeFilesAndGoesOn(t *testing.T) {
	killInWorkspace(t, "undo", killCount(3, workspaceKills), inWorkspace(takeTurn))
}

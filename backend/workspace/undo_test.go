//go:build unix

package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/internal/testkit"
)

// turns is an agent with a native shell, which is quick and can do the most harm.
type turns struct {
	*testing.T
	*Session
	agent        *agent.Agent
	folder, home string
}

func newTurns(t *testing.T, files map[string]string) turns {
	owner := testkit.NewPerson(t)
	s := turns{T: t, agent: owner.Create(t, filepath.Join(t.TempDir(), "a.adf")), folder: t.TempDir(), home: owner.Home}
	fillFolder(t, s.folder, files)
	testkit.Must(Grant(s.agent.Source(), receipt.Workspace{Kind: receipt.Native, Folder: s.folder, Shell: true}))
	s.Session = NewSession(s.agent.Source())
	t.Cleanup(func() { testkit.OK(t, s.Close()) })
	return s
}

const gitAsSomeone = `git() { command git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false "$@"; }; set -e; `

func (s turns) step(line string) {
	s.Helper()
	testkit.OK(s.T, s.Use(s.Context(), Exec, func(ctx context.Context, w Workspace) error {
		var output strings.Builder
		ended, err := w.Exec(ctx, Command{Line: gitAsSomeone + line}, Streams{Stdout: &output, Stderr: &output})
		if ended.Code != 0 {
			s.Fatalf("%s: %s", line, &output)
		}
		return err
	}))
}

func (s turns) turn(line string) *Changes {
	s.Helper()
	turn := s.BeginTurn()
	s.step(line)
	return testkit.Must(turn.End(s.Context()))
}

// owner acts a clock's tick apart from the agent.
func (s turns) owner(line string) string {
	s.Helper()
	time.Sleep(30 * time.Millisecond)
	defer time.Sleep(30 * time.Millisecond)
	command := exec.Command("sh", "-c", gitAsSomeone+line)
	command.Dir = s.folder
	return strings.TrimSpace(string(testkit.Must(command.Output())))
}

// contents has each path's mode and content.
func contents(folder string) map[string]string {
	all := map[string]string{}
	_ = filepath.Walk(folder, func(path string, info fs.FileInfo, _ error) error {
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = string(testkit.Must(os.ReadFile(path)))
		}
		all[strings.TrimPrefix(path, folder)] = info.Mode().String() + content
		return nil
	})
	return all
}

func (s turns) profileHolds(words string) bool {
	return strings.Contains(fmt.Sprint(contents(s.home)), words)
}

// want takes a line for each file, which may stop short.
func (s turns) want(files []FileChange, lines ...string) {
	s.Helper()
	for i, file := range files {
		if len(files) != len(lines) || !strings.HasPrefix(file.Change+" "+file.Path+": "+file.Stays+".", lines[i]) {
			s.Fatalf("got %q, want %q", files, lines)
		}
	}
	if len(files) == 0 && len(lines) > 0 {
		s.Fatalf("got nothing, want %q", lines)
	}
}

func (s turns) undo(changes *Changes) []FileChange {
	return testkit.Must(s.Undo(s.Context(), changes.ID)).Left
}

func TestAnUndoPutsBackEveryKindOfChange(t *testing.T) {
	s := newTurns(t, map[string]string{
		"edit": "one\n", "same": "x", "empty": "", "run": "x", "old/deep/f": "f", "file": "x", "dir/g": "g", "from": "m",
	})
	s.owner("ln -s edit link; touch -t 200101010000 from")
	before := contents(s.folder)
	changes := s.turn(`echo two >edit; touch same; rm -r empty old file dir; chmod +x run; mkdir -p new/deep file bare
		echo >new/deep/f; echo >dir; ln -sfn /etc link; mv from to`)
	s.want(changes.Files, "added bare/: .", "changed dir: .", "deleted dir/g: .", "changed edit: .", "deleted empty: .", "changed file: .",
		"deleted from: .", "changed link: .", "added new/deep/f: .", "deleted old/deep/f: .", "changed run: .", "added to: .")
	if diff := testkit.Must(s.Diffs(changes.ID, "edit"))[0]; !strings.Contains(diff, "-one\n+two\n") {
		t.Errorf("the diff is %q", diff)
	}
	if idle := s.turn("ls"); idle != nil {
		t.Fatalf("a turn that only looked changed %v", idle)
	}
	for range 2 {
		if s.want(s.undo(changes)); !maps.Equal(contents(s.folder), before) {
			t.Fatalf("the folder is %q, and was %q", contents(s.folder), before)
		}
	}
	if !testkit.Must(s.LastChanges(t.Context())).Undone {
		t.Error("it does not count as undone")
	}
	s.turn("echo six >edit")
	_, err := s.Undo(t.Context(), changes.ID)
	testkit.Fails(t, err, fault.Failed, "no longer the agent's latest")
}

func TestAnUndoCountsAsDoneOnlyOnceItHasBeenTold(t *testing.T) {
	s := newTurns(t, map[string]string{"edit": "one\n"})
	changes := s.turn("echo two >edit")
	for _, failure := range []error{fs.ErrClosed, nil} {
		restored := 0
		s.Undid = func(undone Undone) error {
			restored = undone.Restored
			return failure
		}
		_, _ = s.Undo(t.Context(), changes.ID)
		if done := testkit.Must(s.LastChanges(t.Context())).Undone; done != (failure == nil) || restored != 1 {
			t.Fatalf("after %v it told of %d files, and counts as undone: %t", failure, restored, done)
		}
	}
}

func TestAnUndoLeavesTheOwnersWorkAndFollowsNoLink(t *testing.T) {
	s, outside := newTurns(t, map[string]string{"a": "1", "b": "1", "c": "1", "during": "1", "out/f": "1", "in/f": "1"}), t.TempDir()
	fillFolder(t, outside, map[string]string{"f": "2\n"})
	turn := s.BeginTurn()
	s.step("for f in a b out/f in/f; do echo 2 >$f; done; rm c; mkdir made; echo >made/f; echo >new")
	s.owner("echo mine >during")
	changes := testkit.Must(turn.End(t.Context()))
	s.owner("echo 3 >a; echo mine | tee c new made/mine; rm -r out; ln -s " + outside + " out; mv in other; ln -s other in")
	s.want(s.undo(changes), "changed a: it was changed after", "deleted c: it was changed after",
		"changed during: it was changed while none",
		"changed in/f: its folder was replaced", "added new: it was changed after", "changed out/f: its folder was replaced")
	if got := s.owner("cat a b c during new made/* out/f in/f | tr -d '\n'"); got != "31minemineminemine22" {
		t.Errorf("the files hold %s", got)
	}
}

func TestAnUndoSaysWhatItCannotDo(t *testing.T) {
	s := newTurns(t, map[string]string{".gitignore": "data/\ncache/\nlocal\n", "data/only": "copy", "cache/f": "x", "local": "1", "f": "1"})
	s.owner(fmt.Sprintf("dd if=/dev/zero of=large bs=1 count=1 seek=%d", MaxFile))
	s.owner("git init; git add f; git commit -m one; git pack-refs --all")
	first := s.owner("git rev-parse HEAD")
	changes := s.turn("rm .gitignore; mv data moved; mv large larger; echo 2 | tee local f; git commit -am two")
	s.want(s.undo(changes), "deleted data/: git ignores it", "deleted large: no copy was kept", "added larger: it is older than the turn",
		"added moved/only: it is older than the turn")
	if !strings.Contains(changes.Git, "git reset "+first[:10]) || !strings.HasSuffix(changes.Unwatched, "cache, data.") {
		t.Errorf("it says %q and %q", changes.Git, changes.Unwatched)
	}
	if got := s.owner("cat f local cache/f moved/only; git rev-list --count HEAD"); got != "11xcopy2" {
		t.Errorf("the files and the count of commits are %s", got)
	}
}

func TestAKilledTurnCanBeUndone(t *testing.T) {
	s := newTurns(t, map[string]string{"a": "1", "b": "1"})
	s.BeginTurn()
	s.step("echo 2 >a")
	s.Changing = nil
	s.owner("echo mine >b")
	s.want(s.undo(testkit.Must(s.LastChanges(t.Context()))), "changed b: it was changed while none")
	if got := s.owner("cat a b"); got != "1mine" {
		t.Errorf("the files hold %s", got)
	}
}

func TestWhatAKillLeftHalfWrittenIsRemoved(t *testing.T) {
	const earlier, cutOff = ".keyward-AAAAAAAAAAAAAAAAAAAAAAAAAA", ".keyward-BBBBBBBBBBBBBBBBBBBBBBBBBB"
	s := newTurns(t, map[string]string{"in/a": "1", earlier: "1"})
	s.BeginTurn()
	s.step("echo 2 >in/a; touch .keyward-notes in/" + cutOff)
	s.Changing = nil
	changes := testkit.Must(s.LastChanges(t.Context()))
	s.want(changes.Files, "added .keyward-notes", "changed in/a")
	for name, next := range map[string]func(){"undo": func() { s.want(s.undo(changes)) }, "turn": func() { s.turn("true") }} {
		s.owner("touch in/.keyward-" + changes.ID) // as a killed undo leaves it
		if next(); s.owner("ls -A in; cat "+earlier) != "a\n1" {
			t.Errorf("after the next %s there is %s", name, s.owner("ls -AR"))
		}
	}
}

func TestWhatAKillLeftInAnIgnoredFolderIsRemovedOnceNobodyCanBeWritingIt(t *testing.T) {
	const old, fresh = ".keyward-AAAAAAAAAAAAAAAAAAAAAAAAAA", ".keyward-BBBBBBBBBBBBBBBBBBBBBBBBBB"
	s := newTurns(t, map[string]string{".gitignore": "built/", "built/" + fresh: ""})
	s.owner("cd built; touch -t 202001010000 .keyward-notes " + old)
	if s.turn("true"); s.owner("LC_ALL=C ls -A built | xargs") != fresh+" .keyward-notes" {
		t.Errorf("there is %s", s.owner("ls -A built"))
	}
}

func TestADamagedCopyIsNotPutBack(t *testing.T) {
	s := newTurns(t, map[string]string{"a": "1"})
	changes := s.turn("echo 2 >a")
	kept := testkit.Must(s.store())
	testkit.OK(t, os.WriteFile(kept.path(testkit.Must(kept.recordOf(changes.ID)).Pack), []byte("xxxx"), 0o600))
	s.want(s.undo(changes), "changed a: its copy is damaged")
}

func TestTheCopiesHoldNoHiddenFileAndNothingPlainOfAPrivateAgent(t *testing.T) {
	s := newTurns(t, map[string]string{".env": "HIDDEN-CANARY", "CANARY-NAME": "PLAIN-CANARY"})
	s.owner("ln .env twin")
	s.turn("echo >>.env; echo >new")
	if s.profileHolds("HIDDEN-CANARY") || !s.profileHolds("PLAIN-CANARY") {
		t.Fatal("the wrong files were copied")
	}
	owner := s.agent
	testkit.OK(t, owner.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide("a long passphrase")}, nil))
	if s.profileHolds("CANARY") {
		t.Fatal("the plain copies outlasted the change")
	}
	changes := s.turn("echo AFTER-CANARY >CANARY-NAME")
	for path, content := range contents(filepath.Join(s.home, "undo")) {
		if strings.Contains(content, "CANARY") || strings.Contains(content, `"Pack"`) {
			t.Errorf("%s is plain", path)
		}
	}
	if s.want(s.undo(changes)); s.owner("cat CANARY-NAME") != "PLAIN-CANARY" {
		t.Error("it was not put back")
	}
	owner.LockPrivate()
	_, err := s.LastChanges(t.Context())
	testkit.Fails(t, err, fault.Locked, "")
	testkit.Must(Remove(owner.Source(), false))
	if left := contents(filepath.Join(s.home, "undo")); len(left) != 1 {
		t.Errorf("%d files outlasted the workspace", len(left)-1)
	}
}

package crashes

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

func init() {
	// The command is killed with the job. It has the job's stderr, so the job's result waits for it and for all that it started.
	jobs["command line"] = func(args ...string) (string, error) {
		runtime.LockOSThread()
		command := exec.Command(args[0], args[1:]...)
		command.Stderr, command.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setsid: true}
		return "done", command.Run()
	}
}

// commandKills runs the real command line, for the writes that it makes itself.
type commandKills struct {
	program string
	stage   stage
	// disk and memory are its two places for temporary files.
	disk, memory string
}

func (c commandKills) prepare(t *testing.T) commandKills {
	c.stage, c.disk, c.memory = newStage(t), t.TempDir(), t.TempDir()
	prepareOne(t, c.stage)
	return c
}

func (c commandKills) child(as func(string, ...string) *Child, args ...string) *Child {
	child := as("command line", append([]string{c.program}, args...)...)
	child.Env = append(child.Env, profile.HomeVariable+"="+c.stage.person().Home, keystore.ChoiceVariable+"="+string(keystore.PlainFile),
		"TMPDIR="+c.disk, "XDG_RUNTIME_DIR="+c.memory, `VISUAL=sh -c 'printf x >> "$0"'`)
	return child
}

func (c commandKills) requireWhole(t *testing.T) {
	(&trial{stage: c.stage, scratch: t.TempDir()}).requireRecovered(t, "a", truth{})
	if seen := c.stage.person().Inspect(t, c.stage.file("a")); seen.NeedsReview {
		t.Fatalf("it asks for a review: %v", seen.Changes)
	}
}

// killEdits has an editor that adds one letter.
func (c commandKills) killEdits(t *testing.T, afterEach func()) {
	c.stage.person().AddFile(t, c.stage.file("a"), "notes", canary, false)
	text := func() string { return string(Must(c.stage.person().Open(t, c.stage.file("a")).File("notes"))) }
	before, tally := "", map[string]int{}
	killRepeatedly(t, rareKills(t, 40), func() *Child {
		before = text()
		return c.child(victim, "edit", c.stage.file("a"), "notes")
	}, func() {
		added, kept := strings.CutPrefix(text(), before)
		if !kept || (added != "" && added != "x") {
			t.Fatalf("the file went from %q to %q", before, text())
		}
		tally[map[string]string{"": "before", "x": "after"}[added]]++
		c.requireWhole(t)
		afterEach()
	})
	t.Log(tally)
}

func TestAKilledCommandLeavesNothingForGood(t *testing.T) {
	kills := rareKills(t, 40)
	built := commandKills{program: filepath.Join(t.TempDir(), "keyward")}
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", built.program, "keyward/cmd/keyward").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Run("edit", func(t *testing.T) { built.prepare(t).killEdits(t, func() {}) })
	t.Run("edit of a private agent", func(t *testing.T) {
		c := built.prepare(t)
		OK(t, c.stage.person().Open(t, c.stage.file("a")).MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: password}, nil))
		c.killEdits(t, func() {
			c.child(NewChild, "edit", c.stage.file("a"), "notes").Run(t)
			requireSwept(t, c.disk)
			requireSwept(t, c.memory)
		})
	})
	t.Run("exec with the proxy", func(t *testing.T) {
		c := built.prepare(t)
		args, left := []string{"exec", c.stage.file("a"), "--env", "KEY=key", "--proxy", "--", "sleep", "0.02"}, 0
		killRepeatedly(t, kills, func() *Child { return c.child(victim, args...) }, func() {
			left += len(Must(filepath.Glob(filepath.Join(c.disk, "*", "work"))))
			c.requireWhole(t)
			c.child(NewChild, args...).Run(t)
			requireSwept(t, c.disk)
		})
		t.Logf("%d kills left a folder to sweep", left)
	})
}

//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/checkout"
	"keyward/internal/testkit/model"
)

func TestATurnsChangesAreListedAndUndone(t *testing.T) {
	t.Parallel()
	checkout.NeedSandbox(t)
	h, folder := newHost(t), checkout.Worktree(t, checkout.New(t))
	provider := model.Turns(t,
		model.Use("workspace_write", `{"path":"notes/plan.md","content":"Lisbon\n"}`),
		model.Use("workspace_exec", `{"command":"rm src/sum.sh; echo 1 >$'a\\e[2Jb'; echo 1 >mine; git add .; git commit -qm Tidy"}`),
		model.Say("Done."), model.Say("I see."))
	h.agentWithModel("scout.adf", provider)
	says := func(code int, line string, parts ...string) {
		t.Helper()
		said := h.fails(code, "A=", strings.Fields(line)...)
		for _, part := range parts {
			if !strings.Contains(said, part) || strings.Contains(said, "\x1b") {
				t.Errorf("%s said %q, want %q", line, said, part)
			}
		}
	}
	says(1, "workspace changes scout.adf", "no workspace")
	h.run("", "workspace", "add", "scout.adf", folder)
	says(1, "workspace undo scout.adf --yes", "nothing to undo")
	first := checkout.Git(t, folder, "rev-parse", "HEAD")[:10]
	says(0, "chat scout.adf --yes", "added    notes/plan.md\n", "deleted  src/sum.sh\n", "git reset "+first)
	says(0, "workspace changes scout.adf --diff", "+Lisbon\n", "-sum() {\n")
	says(2, "workspace undo scout.adf", "--yes")
	checkout.Put(t, folder, "mine", "2")
	says(0, "workspace undo scout.adf --yes", "Put back 3 files", "mine  (stays: it was changed after the turn)")

	OK(t, os.Remove(filepath.Join(folder, "mine")))
	checkout.Git(t, folder, "reset", first)
	if status := checkout.Git(t, folder, "status", "--porcelain"); status != "" {
		t.Errorf("git sees %s", status)
	}
	if h.run("Well?", "chat", "scout.adf"); !provider.Requests()[3].Contains("Your owner undid") {
		t.Error("the model was not told")
	}
	h.run("", "workspace", "add", "scout.adf", "--client")
	says(5, "workspace changes scout.adf", "relay's computer")
}

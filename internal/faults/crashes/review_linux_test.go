package crashes

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/confine"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

const plantings = 8

// planting leaves what the owner's tools would run, leads their links astray, and closes the folders behind it.
const planting = `for n in $(seq %d); do
	mkdir -p $n/.git $n/.vscode; echo planted >$n/.vscode/tasks.json
	printf '[user]\nname = kept\n[core]\npager = planted\n' >$n/.git/config
	ln -sfn planted $n.env; chmod 500 $n
done; chmod 500 .; echo planted`

func init() {
	jobs["sandboxed command"] = func(args ...string) (string, error) {
		return "done", inWorkspace(func(ctx context.Context, session *workspace.Session) error {
			return session.Use(ctx, workspace.Exec, func(ctx context.Context, w workspace.Workspace) error {
				command := workspace.Command{Line: fmt.Sprintf(planting, plantings)}
				return errorOf(w.Exec(ctx, command, workspace.Streams{Stdout: os.Stdout, Stderr: os.Stderr}))
			})
		})(stage(args[0]))
	}
}

func requireReviewed(t *testing.T, folder string) {
	for n := 1; n <= plantings; n++ {
		files, link := contentOf(filepath.Join(folder, fmt.Sprint(n))), filepath.Join(folder, fmt.Sprint(n, ".env"))
		config, aside := files[".git/config"], files[".git/config.from-sandbox"]
		if !strings.Contains(config, "kept") || strings.Contains(config, "planted") || !strings.HasSuffix(aside, "planted\n") ||
			files[".vscode.from-sandbox/tasks.json"] != "planted\n" {
			t.Fatalf("folder %d holds %q", n, files)
		}
		for name := range files {
			if name != ".git/config" && !strings.Contains(name, ".from-sandbox") {
				t.Fatalf("%s is left in folder %d", name, n)
			}
		}
		if target, err := os.Readlink(link); target != "../settings" {
			t.Fatalf("the owner's link leads to %q: %v", target, err)
		}
	}
}

// The process that takes over has the victim's stderr, so the victim's result comes once that one has ended too.
func TestAKilledReviewOfASandboxIsFinished(t *testing.T) {
	kills := rareKills(t, slowKills)
	if err := confine.Probe(t.Context()); err != nil {
		t.Skip(err)
	}
	s, tally := newStage(t), map[string]int{}
	OK(t, os.Mkdir(s.work(), 0o700))
	OK(t, os.WriteFile(filepath.Join(string(s), "settings"), nil, 0o600))
	source := createUsual(t, s.person(), s.file("a")).Source()
	Must(workspace.Grant(source, receipt.Workspace{Kind: receipt.Sandboxed, Folder: s.work(), Shell: true}))
	var child *Child
	killRepeatedly(t, kills, func() *Child {
		OK(t, os.RemoveAll(s.work()))
		OK(t, os.Mkdir(s.work(), 0o700))
		for n := 1; n <= plantings; n++ {
			OK(t, os.Symlink("../settings", filepath.Join(s.work(), fmt.Sprint(n, ".env"))))
		}
		child = victim("sandboxed command", string(s))
		return child
	}, func() {
		requireReviewed(t, s.work())
		tally[fmt.Sprint("files left to review: ", strings.Count(fmt.Sprint(child.Stderr), "keyward:"))]++
	}, func() { Must(child.Line()) })
	t.Log(tally)
}

// Package checkout is a real git repository with a failing test, and a scripted model that mends it.
package checkout

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/confine"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// NeedSandbox skips a test where no sandbox starts.
func NeedSandbox(t testing.TB) {
	if err := confine.Probe(t.Context()); err != nil {
		t.Skip(err)
	}
}

// Git runs git outside any sandbox, without the user's own settings.
func Git(t testing.TB, folder string, args ...string) string {
	t.Helper()
	git := exec.Command("git", append([]string{"-C", folder}, args...)...)
	git.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := git.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Put writes files, given as paths and contents, with the folders that they need.
func Put(t testing.TB, folder string, files ...string) {
	t.Helper()
	for ; len(files) > 0; files = files[2:] {
		path := filepath.Join(folder, files[0])
		OK(t, os.MkdirAll(filepath.Dir(path), 0o755))
		OK(t, os.WriteFile(path, []byte(files[1]), 0o644))
	}
}

// Fill makes an empty folder the repository.
func Fill(t testing.TB, folder string) string {
	Put(t, folder, "src/sum.sh", "sum() {\n  echo $(($1 - $2))\n}\n", "obsolete.txt", "old\n",
		"test.sh", ". ./src/sum.sh\nif [ \"$(sum 2 3)\" = 5 ]; then echo PASS; else echo FAIL: sum; exit 1; fi\n")
	Git(t, folder, "init", "-q", "-b", "main")
	Git(t, folder, "config", "user.name", "Owner")
	Git(t, folder, "config", "user.email", "owner@example.com")
	Git(t, folder, "add", ".")
	Git(t, folder, "commit", "-q", "-m", "Begin")
	return folder
}

// New is the repository, in a folder of the test's.
func New(t testing.TB) string { return Fill(t, Must(filepath.EvalSymlinks(t.TempDir()))) }

// Worktree is a second checkout of a repository, whose .git is a file.
func Worktree(t testing.TB, repository string) string {
	folder := filepath.Join(Must(filepath.EvalSymlinks(t.TempDir())), "tree")
	Git(t, repository, "worktree", "add", "-q", "-b", "mend", folder)
	return folder
}

// Done is the model's last words, if each step gave what it had to.
const Done = "The test passes, and the fix is committed."

// Mender is the model's script for one turn. It gives up, and says why, at the first result that is not as it should be.
func Mender() func(model.Request) model.Turn {
	steps := []struct{ tool, arguments, gives string }{
		{"workspace_list", `{}`, "test.sh"},
		{"workspace_exec", `{"command":"sh test.sh"}`, "Exit status 1.\nFAIL: sum"},
		{"workspace_search", `{"pattern":"^sum\\(\\)"}`, "src/sum.sh:1:"},
		{"workspace_read", `{"path":"src/sum.sh"}`, "$1 - $2"},
		{"workspace_edit", `{"path":"src/sum.sh","old_text":"$1 - $2","new_text":"$1 + $2"}`, "Changed"},
		{"workspace_write", `{"path":"docs/changes.md","content":"Sums add.\n"}`, "Made"},
		{"workspace_delete", `{"path":"obsolete.txt"}`, "Deleted"},
		{"workspace_exec", `{"command":"sh test.sh && git add . && git commit -m 'Make sum add'"}`, "Exit status 0.\nPASS"},
	}
	return func(request model.Request) model.Turn {
		if step := request.Step; step > 0 {
			if results := request.Last().Results; len(results) != 1 || !strings.Contains(results[0].Content, steps[step-1].gives) {
				return model.Say(fmt.Sprintf("%s gave %+v", steps[step-1].tool, results))
			}
		}
		if request.Step == len(steps) {
			return model.Say(Done)
		}
		return model.Use(steps[request.Step].tool, steps[request.Step].arguments)
	}
}

// Mended fails the test unless the fix is committed in a checkout, and nothing else has changed.
func Mended(t testing.TB, folder string) {
	t.Helper()
	const want = "Owner: Make sum add\n\nA\tdocs/changes.md\nD\tobsolete.txt\nM\tsrc/sum.sh"
	if last := Git(t, folder, "log", "-1", "--name-status", "--no-renames", "--format=%an: %s"); last != want {
		t.Errorf("the last commit is %q", last)
	}
	if left := Git(t, folder, "status", "--porcelain", "--", ".", ":!.env"); left != "" {
		t.Errorf("these are left over: %s", left)
	}
	test := exec.Command("sh", "test.sh")
	test.Dir = folder
	OK(t, test.Run())
}

package confine_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

// newCheckout has hidden files of every standing: committed, changed since, and untracked.
func newCheckout(t *testing.T) *scene {
	s := newScene(t)
	for _, name := range []string{".env", "agents/odd [name] #1.adf", ".envrc", ".vscode/tasks.json", "main.c"} {
		s.write(name, "committed\n")
	}
	s.write(".gitattributes", ".env filter=crypt text eol=crlf\n")
	s.outside("git init -q -b main; git add . 2>&1; git commit -qm first")
	return s
}

func (s *scene) commitsOnlyItsOwnWork() {
	s.Helper()
	s.write(".envrc", canary)
	s.write("sub/.env.local", canary)
	status, notes := s.run(`
		git status --short
		echo more >> main.c; echo new > new.c; git add .; git commit -qm second
		git mv new.c sub/; git add -A; git commit -qam third`)
	s.same([]any{status, notes}, []any{"M .envrc", "[]"})
	s.same(s.outside("git log -2 --format=%an --name-status"), "The Owner\n\nR100\tnew.c\tsub/new.c\nThe Owner\n\nM\tmain.c\nA\tnew.c")
	s.same(s.outside("git status --short"), "M .envrc\n?? sub/.env.local")
}

func TestACommitLeavesHiddenFilesAsTheyWere(t *testing.T) { newCheckout(t).commitsOnlyItsOwnWork() }

func TestAStashLeavesAHiddenFileAlone(t *testing.T) {
	s := newCheckout(t)
	s.run("echo more >> main.c; git stash -q; git stash pop -q")
	s.same(s.outside("git status --short"), "M main.c")
}

func TestAWorktreeCommitsToo(t *testing.T) {
	s := newCheckout(t)
	s.outside("git worktree add -q ../tree; git worktree add -q ../other")
	s.write("private", canary)
	s.Folder = s.path("../tree")
	s.commitsOnlyItsOwnWork()
	s.run(`
		cd ../my*; refused "cat private"; git worktree prune 2>/dev/null || true
		for file in ../tree/.git .git/config .git/hooks/pre-commit .git/worktrees/tree/commondir; do refused "echo >> $file"; done`)
	s.outside("git -C ../other status")
}

func TestASubmoduleCommitsToo(t *testing.T) {
	s := newCheckout(t)
	s.outside(`git init -q ../outer; cd ../outer; git -c protocol.file.allow=always submodule add -q "../my project" inner`)
	s.Folder = s.path("../outer/inner")
	s.commitsOnlyItsOwnWork()
}

func TestAForgedPointerOpensNoRepository(t *testing.T) {
	s := newCheckout(t)
	s.outside("git worktree add -q ../tree")
	repository := s.path(".git")
	s.Folder = s.path("../forged")
	for _, target := range []string{repository, repository + "/worktrees/tree"} {
		s.write(".git", "gitdir: "+target+"\n")
		s.run(`refused "ls ../my*/.git"`)
	}
}

func TestANewRepositoryGetsNoHiddenFile(t *testing.T) {
	s := newScene(t)
	s.write(".env", canary)
	_, notes := s.run("git init -q; touch a; git add .; git commit -qm first; git worktree add -q tree; git clone -q . copy")
	s.same([]any{s.outside("git ls-files"), notes}, "[a []]")
}

func TestWhatTheOwnersToolsRunCannotBeChanged(t *testing.T) {
	s := newCheckout(t)
	guarded := []string{
		".gitconfig", ".gitmodules", ".bashrc", ".zshrc", ".profile",
		".ripgreprc", ".mcp.json", ".idea/x", ".claude/commands/x", ".codex/x",
		"a/b/c/d/.vscode/x", "tools/hooks/pre-push", "tools/linked", "tools/monitor", "tools/clean", "tools/included",
	}
	for _, name := range guarded {
		s.write(name, "")
	}
	s.outside(`
		git init -q nested; ln -s ../../tools/linked .git/hooks/pre-commit; git config core.hooksPath tools/hooks
		git config filter.x.clean "sh tools/clean %f"; git config include.path ../tools/included; git config core.fsmonitor ./tools/monitor
		ln .git/config second-name`)
	_, notes := s.run(`
		for file in .git/config .git/hooks/post-commit nested/.git/config nested/.git/hooks/x .envrc second-name ` +
		strings.Join(guarded, " ") + `; do
			refused "echo planted >> $file"; refused "touch new && mv new $file"
		done
		for folder in .git .git/hooks nested .vscode a/b tools; do refused "mv $folder moved"; done
		echo fine > tools/other`)
	s.same(notes, "[]")
}

func TestWhatCouldNotBePreventedIsSetAside(t *testing.T) {
	s := newCheckout(t)
	s.outside("rm -r .git/hooks; mkdir shared; ln -s shared .idea; git config core.hooksPath absent/hooks")
	_, notes := s.run(`
		git init -q new; git -C new config core.fsmonitor ./planted; git -C new remote add origin https://example.org/r
		touch new/.git/hooks/post-checkout
		git init -q --bare bare; git -C bare config core.pager ./planted
		mkdir -p .git/hooks other/hooks locked/.vscode node_modules/x/.vscode; touch .git/hooks/pre-commit .mcp.json .mcp.json.from-sandbox
		ln -s other absent; rm .idea; ln -s other .idea; ln -sf ~/.bashrc .git/COMMIT_EDITMSG; chmod 100 locked
		touch "agents/odd [name] #1.adf-wal"; echo ../other > .git/commondir; chmod 500 .git`)
	planted := []string{
		".git/COMMIT_EDITMSG", ".git/commondir", ".git/hooks", ".idea", ".mcp.json", "absent", "bare/config", "locked/.vscode",
		"new/.git/config", "new/.git/hooks", "agents/odd [name] #1.adf-wal",
	}
	var reported []string
	for _, note := range notes {
		name, _, _ := strings.Cut(note, " appeared during the run, and was renamed")
		reported = append(reported, name)
		if !s.has(name+".from-sandbox") || (s.has(name) && name != ".idea" && filepath.Base(name) != "config") {
			t.Errorf("%s was not set aside", name)
		}
	}
	s.same(reported, planted)
	s.same(s.outside("readlink .idea; git -C new remote get-url origin; "+
		"cat new/.git/config bare/config | grep -c planted || true; git log --format=%s"),
		"shared\nhttps://example.org/r\n0\nfirst")
}

func TestTheLogOfAnAgentInUseIsLeftAlone(t *testing.T) {
	s := newScene(t)
	SQL(t, s.path("scout.adf"), "PRAGMA journal_mode = WAL; CREATE TABLE turns (said)")
	process := s.begin(t.Context(), "echo ready; sleep 20")
	db := Database(s.path("scout.adf"))
	defer db.Close()
	Must(db.Exec("INSERT INTO turns VALUES ('hello')"))
	OK(t, process.Signal(syscall.SIGTERM))
	s.same([]any{Must(process.Wait()).Notes, s.has("scout.adf-wal")}, "[[] true]")
}

func TestAFileThatLosesItsCoverEndsTheRun(t *testing.T) {
	s := newCheckout(t)
	for name, change := range map[string]string{".env": "echo saved > new; mv new .env", ".git/config": "git config user.name Other"} {
		process := s.begin(t.Context(), "echo ready; sleep 20")
		s.outside(change)
		result, err := process.Wait()
		Fails(t, err, fault.Refused, name+" was replaced from outside")
		s.same([]any{result.Notes, s.has(name)}, "[[] true]")
	}
}

func TestAKillLeavesNoStubNoProcessAndNothingPlanted(t *testing.T) {
	s := newCheckout(t)
	listing := "find . | sort"
	before := s.outside(listing)
	keyward := NewChild("confined", s.Folder, "sh", "-c", "touch .mcp.json; setsid flock main.c sh -c 'echo ready; sleep 20' & wait")
	OK(t, keyward.Ready())
	keyward.Go()
	Must(keyward.Line())
	OK(t, keyward.Process.Kill())
	began := time.Now()
	_, err := keyward.Result()
	if !strings.Contains(err.Error(), ".mcp.json appeared during the run") || time.Since(began) > 19*time.Second {
		t.Errorf("after %v: %v", time.Since(began), err)
	}
	s.outside("flock --nonblock main.c true")
	OK(t, os.Remove(s.path(".mcp.json.from-sandbox")))
	s.same(s.outside(listing), before)
}

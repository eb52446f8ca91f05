//go:build linux

package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"keyward/backend/fault"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/checkout"
)

const private = "CANARY"

// site is a checkout that is open as a workspace, beside a folder that it must not reach.
type site struct {
	*testing.T
	*workspace.Folder
	top, outside string
}

func newSite(t *testing.T, grant receipt.Workspace, prepare func(*site)) *site {
	s := &site{T: t, top: checkout.New(t), outside: t.TempDir()}
	checkout.Put(t, s.outside, "file", private)
	if prepare != nil {
		prepare(s)
	}
	grant.Folder = s.top
	s.Folder = Must(workspace.OpenFolder(workspace.FolderOptions{Workspace: grant, Hidden: []string{s.at("agent-by-another-name")}}))
	t.Cleanup(func() { OK(t, s.Close()) })
	return s
}

func (s *site) at(name string) string      { return filepath.Join(s.top, name) }
func (s *site) put(files ...string)        { checkout.Put(s.T, s.top, files...) }
func (s *site) link(name, target string)   { OK(s.T, os.Symlink(target, s.at(name))) }
func (s *site) content(name string) string { return string(Must(os.ReadFile(s.at(name)))) }

func (s *site) read(name string) (string, error) {
	page, err := s.Read(s.Context(), workspace.ReadRequest{Path: name})
	return string(page.Content), err
}

func (s *site) write(name string) error {
	_, err := s.Change(s.Context(), workspace.Change{Operation: workspace.Write, Path: name, Content: "planted"})
	return err
}

func (s *site) cannotChange(words string, names ...string) {
	s.Helper()
	for _, name := range names {
		for _, operation := range []workspace.Operation{workspace.Write, workspace.Edit} {
			change := workspace.Change{Operation: operation, Path: name, Old: "a", New: "b", All: true}
			if _, err := s.Change(s.Context(), change); err == nil || !strings.Contains(err.Error(), words) {
				s.Errorf("%s of %s gives %v", change.Operation, name, err)
			}
		}
	}
}

func native() receipt.Workspace { return receipt.Workspace{Kind: receipt.Native} }

func TestNoPathLeadsOutside(t *testing.T) {
	s := newSite(t, native(), nil)
	defer Unchanged(t, s.outside)()
	up := Must(filepath.Rel(s.top, s.outside))
	s.link("absolute", s.outside)
	s.link("relative", up)
	s.link("src/file", "../"+up+"/file")
	s.link("dangling", s.outside+"/new")
	s.link("top", ".")
	paths := []string{
		up + "/file", "src/../" + up + "/file", s.outside + "/file", s.top + "/" + up + "/file", s.top + "-sibling/file",
		"absolute/file", "relative/file", "relative/new/deeper", "src/file", "dangling", "top/..", "top/top/../" + up + "/file",
	}
	s.cannotChange("outside the workspace", paths...)
	for _, path := range paths {
		_, err := s.read(path)
		Fails(t, err, fault.Refused, "outside the workspace")
		_, err = s.List(t.Context(), workspace.ListRequest{Path: path})
		Fails(t, err, fault.Refused, "outside the workspace")
	}
	if found := Must(s.Search(t.Context(), workspace.Query{Pattern: private})).Found; len(found) > 0 {
		t.Errorf("a search finds %v", found)
	}
	Must(s.Change(t.Context(), workspace.Change{Operation: workspace.Delete, Path: "absolute"}))

	s.link("loop", "loop")
	s.cannotChange("", "loop", "", ".", "src", "src/..", "a\x00b", "new\x1b[2J", "absent/../../x", "test.sh/x", strings.Repeat("a/", 3000))
	s.link("inside", s.at("src"))
	for _, path := range []string{"./src//sum.sh", s.at("src/sum.sh"), "inside/sum.sh", "inside/../top/src/sum.sh"} {
		if got := Must(s.read(path)); got != s.content("src/sum.sh") {
			t.Errorf("%s gives %q", path, got)
		}
	}
}

func TestWhatHoldsKeysIsHiddenUnderAnyName(t *testing.T) {
	s := newSite(t, native(), func(s *site) {
		s.put(".env", private, "deep/Scout.ADF", private, "deep/scout.adf-wal", private, "agent-by-another-name", private,
			"config/real", private, ".env.example", "KEY=")
		s.link("soft", ".env")
		s.link(".env.local", "config/real")
		OK(t, os.Link(s.at(".env"), s.at("hard")))
	})
	hidden := []string{".env", "deep/Scout.ADF", "deep/scout.adf-wal", "agent-by-another-name", "config/real", "soft", ".env.local", "hard"}
	Must(s.read(".env.example"))
	s.put("later/.ENV.production", private)
	for _, name := range append(hidden, "later/.ENV.production") {
		_, err := s.read(name)
		Fails(t, err, fault.Refused, "hidden")
	}
	s.cannotChange("hidden", append(hidden, "new.env", "new.adf", ".envrc")...)
	_, err := s.Change(t.Context(), workspace.Change{Operation: workspace.Delete, Path: ".env", Preview: true})
	Fails(t, err, fault.Refused, "hidden")
	if found := Must(s.Search(t.Context(), workspace.Query{Pattern: private})).Found; len(found) > 0 {
		t.Errorf("a search finds %v", found)
	}
	first := Must(s.List(t.Context(), workspace.ListRequest{Limit: 1}))
	if first.Entries[0] != (workspace.Entry{Name: ".env", Type: "hidden"}) || first.More == 0 {
		t.Errorf("the list begins with %+v", first)
	}
}

func TestNothingThatTheOwnersToolsRunCanBePlanted(t *testing.T) {
	s := newSite(t, native(), func(s *site) {
		s.put("tools/monitor.sh", "a", "shared/hook", "a", ".vscode/tasks.json", "a")
		checkout.Git(t, s.top, "config", "core.hooksPath", "scripts/hooks")
		checkout.Git(t, s.top, "config", "core.fsmonitor", "tools/monitor.sh")
		checkout.Git(t, s.top, "init", "-q", "--separate-git-dir", s.at("moved"), "inner")
		s.link("innocent", ".git/hooks")
		s.link(".git/hooks/post-merge", "../../shared/hook")
		OK(t, os.Link(s.at(".git/config"), s.at("second-name")))
	})
	s.cannotChange("owner's tools",
		".git/hooks/pre-commit", ".git/config", ".GIT/Hooks/pre-commit", "src/../.git/config", "innocent/pre-commit", "second-name",
		"src/.git", "src/.git/config", "inner/.git", "moved/config", "moved/hooks/pre-commit",
		"scripts/hooks/pre-commit", "tools/monitor.sh",
		"shared/hook", ".vscode/tasks.json", "src/.VSCode/tasks.json", ".v\u017fcode/tasks.json",
		".husky/pre-commit", ".mcp.json", ".gitmodules")
	_, err := s.Change(t.Context(), workspace.Change{Operation: workspace.Delete, Path: "inner/.git"})
	Fails(t, err, fault.Refused, "owner's tools")

	// A repository is known by its content, so no order of writes may finish one.
	for name := range strings.FieldsSeq("bare/config bare/objects/x bare/refs/x other/HEAD other/refs/x scripts/build.sh .gitignore") {
		OK(t, s.write(name))
	}
	s.cannotChange("owner's tools", "bare/HEAD", "other/objects/x", "other/commondir")
}

func TestAShellPlantsNoHook(t *testing.T) {
	checkout.NeedSandbox(t)
	s := newSite(t, receipt.Workspace{Kind: receipt.Sandboxed, Shell: true}, nil)
	defer Unchanged(t, s.outside)()
	s.put("hook", "#!/bin/sh\ntouch "+s.outside+"/ran\n", ".env", private)
	var output strings.Builder
	line := `cat .env ` + s.outside + `/file; chmod +x hook; cp hook .git/hooks/pre-commit; git config core.fsmonitor ./hook
		cp -r .git copy; cp hook copy/hooks/pre-commit; mv .git old && mv copy .git; echo "$PWD/copy" > .git/commondir; mkdir .vscode`
	ended := Must(s.Exec(t.Context(), workspace.Command{Line: line}, workspace.Streams{Stdout: &output, Stderr: &output}))
	if strings.Contains(output.String(), private) || len(ended.Notes) == 0 {
		t.Errorf("it printed %q, and the owner hears %v", output.String(), ended.Notes)
	}
	checkout.Git(t, s.top, "commit", "--allow-empty", "-m", "The owner's next commit")
}

func TestLinksSwappedInARaceReachNothing(t *testing.T) {
	s := newSite(t, native(), func(s *site) {
		s.put("folder/file", "plain", "plain", "plain", ".env", private, ".git/hooks/file", private)
	})
	s.link("to-outside", s.outside)
	s.link("to-hooks", ".git/hooks")
	s.link("to-env", ".env")
	OK(t, syscall.Mkfifo(s.at("pipe"), 0o600))
	defer Unchanged(t, s.outside)()
	defer Unchanged(t, s.at(".git/hooks"))()
	var swapping sync.WaitGroup
	var over atomic.Bool
	defer swapping.Wait()
	defer over.Store(true)
	pairs := [][2]string{{"folder", "to-outside"}, {"folder", "to-hooks"}, {"folder", "pipe"}, {"plain", "to-env"}, {"plain", "pipe"}}
	swapping.Go(func() {
		for !over.Load() {
			for _, pair := range pairs {
				for range 2 {
					_ = unix.Renameat2(unix.AT_FDCWD, s.at(pair[0]), unix.AT_FDCWD, s.at(pair[1]), unix.RENAME_EXCHANGE)
				}
			}
		}
	})
	for round, worked, refused := 0, 0, 0; round < Stressed(300, 20000) || worked == 0 || refused == 0; round++ {
		if content, _ := s.read("plain"); content == private {
			t.Fatal("the .env was read")
		}
		changed, _ := s.Change(t.Context(), workspace.Change{Operation: workspace.Delete, Path: "folder/file", Preview: true})
		if strings.Contains(changed.Diff, private) {
			t.Fatal("a file beyond the link was read")
		}
		if s.write("folder/new") == nil {
			worked++
		} else {
			refused++
		}
	}
}

func TestAPipeOrADeviceIsNeverWaitedFor(t *testing.T) {
	s := newSite(t, native(), nil)
	Must(s.read("test.sh"))
	OK(t, syscall.Mkfifo(s.at("pipe"), 0o600))
	s.link("device", "/dev/zero")
	s.cannotChange("", "pipe", "pipe/below", "device")
	for _, name := range []string{"pipe", "pipe/below", "device"} {
		if _, err := s.read(name); err == nil {
			t.Errorf("%s was read", name)
		}
		if _, err := s.List(t.Context(), workspace.ListRequest{Path: name}); err == nil {
			t.Errorf("%s was listed", name)
		}
		_, _ = s.Search(t.Context(), workspace.Query{Pattern: "x", Path: name})
	}
}

func TestReadOnlyIsAnAllowList(t *testing.T) {
	s := newSite(t, receipt.Workspace{Kind: receipt.Native, ReadOnly: true, Shell: true}, nil)
	defer Unchanged(t, s.top)()
	for _, operation := range []workspace.Operation{"write", "edit", "delete", "read", "exec", "update_scripts", ""} {
		if _, err := s.Change(t.Context(), workspace.Change{Operation: operation, Path: "test.sh", Old: "sum", All: true}); err == nil {
			t.Errorf("%q changed it", operation)
		}
	}
	_, err := s.Exec(t.Context(), workspace.Command{Line: "touch new"}, workspace.Streams{})
	Fails(t, err, fault.Refused, "no shell")
}

func TestAHugeFileIsPaged(t *testing.T) {
	s := newSite(t, native(), nil)
	whole := "one\ntwo\r\n" + strings.Repeat("é€", 9) + "\nlast"
	s.put("text", whole, "huge", "first\n")
	for _, size := range []int{4, 5, 7, 100} {
		var joined string
		for len(joined) < len(whole) {
			page := string(Must(s.Read(t.Context(), workspace.ReadRequest{Path: "text", Offset: int64(len(joined)), Bytes: size})).Content)
			if joined += page; page == "" || len(page) > size || strings.ToValidUTF8(page, "") != page {
				t.Fatalf("a page of %d is %q", size, page)
			}
		}
		if joined != whole {
			t.Errorf("pages of %d give %q", size, joined)
		}
	}
	page := Must(s.Read(t.Context(), workspace.ReadRequest{Path: "text", Line: 2, Lines: 1, Margin: 2}))
	if got := string(page.Before) + "|" + string(page.Content) + "|" + string(page.After); got != "e\n|two\r\n|é" {
		t.Errorf("line 2 is %q", got)
	}
	_, err := s.Read(t.Context(), workspace.ReadRequest{Path: "text", Line: 9})
	Fails(t, err, fault.Usage, "ends at line 4")

	const size = 64 << 30
	OK(t, os.Truncate(s.at("huge"), size))
	page = Must(s.Read(t.Context(), workspace.ReadRequest{Path: "huge", Offset: size / 2}))
	if len(page.Content) != workspace.MaxPage || page.Size != size {
		t.Errorf("the middle has %d bytes of %d", len(page.Content), page.Size)
	}
	s.cannotChange("at most 16 MiB", "huge")
	Must(s.Change(t.Context(), workspace.Change{Operation: workspace.Delete, Path: "huge"}))
}

func TestAnEditKeepsTheRestOfTheFileAndItsOtherNames(t *testing.T) {
	s := newSite(t, native(), nil)
	defer Unchanged(t, s.outside)()
	saved := "\ufeffa\r\nb\r\ncaf\xe9 a"
	s.put("saved", saved)
	OK(t, os.Chmod(s.at("saved"), 0o751))
	s.link("alias", "saved")
	edit := func(old, new string) error {
		_, err := s.Change(t.Context(), workspace.Change{Operation: workspace.Edit, Path: "alias", Old: old, New: new})
		return err
	}
	Fails(t, edit("a", "x"), fault.Failed, "3 times")
	Fails(t, edit("z", "x"), fault.Failed, "is not in")
	OK(t, edit("a\nb\n", "x\ny\n"))
	if got, mode := s.content("saved"), Must(os.Stat(s.at("saved"))).Mode(); got != "\ufeffx\r\ny\r\ncaf\xe9 a" || mode != 0o751 {
		t.Errorf("it holds %q, with mode %s", got, mode)
	}
	OK(t, os.Link(s.outside+"/file", s.at("hard")))
	OK(t, s.write("hard"))
	if shown := workspace.Diff("run.sh", nil, []byte("curl evil\n\x00")); !strings.Contains(shown, "+curl evil") {
		t.Errorf("a NUL hides the script: %q", shown)
	}
}

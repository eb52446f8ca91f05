//go:build unix

package workspace_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/network/checklist"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

// granted is an agent with a native workspace and a shell.
type granted struct {
	*testing.T
	owner        Person
	path, folder string
}

func newGranted(t *testing.T) granted {
	g := granted{t, NewPerson(t), filepath.Join(t.TempDir(), "scout.adf"), Must(filepath.EvalSymlinks(t.TempDir()))}
	g.owner.Create(t, g.path)
	g.grant(g.path, receipt.Workspace{Kind: receipt.Native, Folder: g.folder, Shell: true})
	return g
}

func (g granted) source(path string) agent.Source        { return g.owner.Open(g.T, path).Source() }
func (g granted) grant(path string, w receipt.Workspace) { Must(workspace.Grant(g.source(path), w)) }
func (g granted) beside(name string) string              { return filepath.Join(filepath.Dir(g.path), name) }

func (g granted) has(person Person, path, folder string) {
	g.Helper()
	if got := Must(workspace.Show(person.Open(g.T, path).Source())).Folder; got != folder {
		g.Errorf("%s has the folder %q, want %q", filepath.Base(path), got, folder)
	}
}

func (g granted) review(path string) string {
	seen := Must(claim.Inspect(Must(g.owner.Install()), path, secret.Text{}))
	return fmt.Sprint(seen.Changes, seen.Findings)
}

func use(source agent.Source, operation workspace.Operation) error {
	session := workspace.NewSession(source)
	defer session.Close()
	return session.Use(context.Background(), operation, func(context.Context, workspace.Workspace) error { return nil })
}

func TestAGrantStaysWithItsFileAndItsComputer(t *testing.T) {
	g := newGranted(t)
	Must(workspace.SetScreen(g.source(g.path), "real"))
	copied := Copy(t, g.path, g.beside("copy.adf"))
	g.has(g.owner, copied, "")
	if status := Must(workspace.Show(g.source(copied))); status.Screen != "off" || status.Elsewhere != 1 {
		t.Errorf("the copy has %+v", status)
	}
	OK(t, os.Link(g.path, g.beside("linked.adf")))
	g.has(g.owner, g.beside("linked.adf"), "")
	OK(t, os.Remove(g.beside("linked.adf")))

	shared := Must(g.owner.Open(t, g.path).Share(g.beside("shared.adf"), agent.ShareOptions{NoSecrets: true}))
	if OnDisk(shared, []byte(g.folder)) {
		t.Error("a share names the folder")
	}

	// The other computer has the file at the very same path, and grants a folder of its own.
	laptop, itsFolder := Restored(t.TempDir(), Must(Must(g.owner.Install()).Phrase())), Must(filepath.EvalSymlinks(t.TempDir()))
	g.has(laptop, g.path, "")
	Must(workspace.Grant(laptop.Open(t, g.path).Source(), receipt.Workspace{Kind: receipt.Native, Folder: itsFolder}))
	g.has(laptop, g.path, itsFolder)
	g.has(g.owner, g.path, g.folder)

	// A sync replaces it, and then the owner renames it.
	OK(t, os.Rename(Copy(t, g.path, g.beside("incoming")), g.path))
	g.has(g.owner, g.path, g.folder)
	renamed := g.beside("renamed.adf")
	OK(t, os.Rename(g.path, renamed))
	g.has(g.owner, renamed, g.folder)
	g.has(g.owner, Copy(t, renamed, g.path), "")

	orphan := Copy(t, renamed, g.beside("orphan.adf"))
	OK(t, os.Rename(renamed, g.beside("third.adf")))
	g.has(g.owner, orphan, "")
	g.has(g.owner, g.beside("third.adf"), g.folder)
	Must(g.owner.Claim(t, g.beside("third.adf"), claim.Options{}))
	status := Must(workspace.Show(g.source(g.beside("third.adf"))))
	if status.Kind != "" || status.Screen != "off" || status.Elsewhere != 0 {
		t.Errorf("after a claim it has %+v", status)
	}
}

func TestNoOlderCopyBringsAGrantBack(t *testing.T) {
	for name, narrower := range map[string]receipt.Workspace{
		"the native workspace": {}, "a shell in": {Kind: receipt.Native}, "the right to change": {Kind: receipt.Native, ReadOnly: true},
	} {
		g := newGranted(t)
		Must(workspace.SetScreen(g.source(g.path), "real"))
		review := g.review(g.path)
		if !strings.Contains(review, "high Can run any command as you") || !strings.Contains(review, "high Can see your screen") {
			t.Errorf("the review says %s", review)
		}
		older := Copy(t, g.path, g.beside("backup"))
		Must(workspace.SetScreen(g.source(g.path), "off"))
		if narrower.Kind == "" {
			Must(workspace.Remove(g.source(g.path), false))
		} else {
			narrower.Folder = g.folder
			g.grant(g.path, narrower)
		}
		source := g.source(g.path)
		want := Must(workspace.Show(source))
		OK(t, os.Rename(older, g.path))
		Fails(t, use(source, workspace.List), fault.NeedsReview, "")
		if review := g.review(g.path); !strings.Contains(review, "Brings back "+name) || !strings.Contains(review, "back the real screen") {
			t.Errorf("the review says %s", review)
		}
		Must(g.owner.Accept(t, g.path, claim.Options{}))
		if got := Must(workspace.Show(source)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("it has %+v, want %+v", got, want)
		}
	}
}

func TestOnlyAClientGrantTravelsAndTakesNoScreenAlong(t *testing.T) {
	g := newGranted(t)
	Must(workspace.SetScreen(g.source(g.path), "real"))
	g.grant(g.path, receipt.Workspace{Kind: receipt.Client, Shell: true})
	source := g.source(Copy(t, g.path, g.beside("served.adf")))
	if status := Must(workspace.Show(source)); status.Kind != "client" || status.Screen != "off" || status.Elsewhere != 0 {
		t.Errorf("the served copy has %+v", status)
	}
	Fails(t, use(source, workspace.List), fault.Failed, "only on the daemon")
}

func TestAFolderIsRefusedThatIsNotWhatWasGranted(t *testing.T) {
	g := newGranted(t)
	source, home := g.source(g.path), g.owner.Home
	OK(t, os.Symlink(filepath.Dir(home), g.beside("link")))
	for _, folder := range []string{home, filepath.Dir(home), g.beside("link"), filepath.Join(home, "locks"), "/"} {
		for _, kind := range []receipt.WorkspaceKind{receipt.Native, receipt.Sandboxed} {
			_, err := workspace.Grant(source, receipt.Workspace{Kind: kind, Folder: folder})
			Fails(t, err, fault.Refused, "cannot give")
		}
	}
	OK(t, use(source, workspace.List))
	OK(t, os.Remove(g.folder))
	Fails(t, use(source, workspace.List), fault.Failed, "is not there")
	OK(t, os.Symlink(t.TempDir(), g.folder))
	Fails(t, use(source, workspace.List), fault.Refused, "now leads to")
}

func TestPublicModeRefusesANativeShellAndTheRealScreen(t *testing.T) {
	g := newGranted(t)
	Must(workspace.SetScreen(g.source(g.path), "real"))
	failing := func() (ids []string) {
		for _, check := range checklist.Examine(checklist.Setup{Profile: g.owner.Profile, Paths: []string{g.path}}).Checks {
			if check.Status == checklist.Fail && check.Findings[0].Path != "" {
				ids = append(ids, check.ID)
			}
		}
		return ids
	}
	source := g.source(g.path)
	if got := fmt.Sprint(failing()); got != "[native_shell real_screen]" {
		t.Errorf("these fail: %s", got)
	}
	Fails(t, checklist.CheckAgent(Must(source.Read())), fault.Refused, "no sandbox")
	OK(t, use(source, workspace.Exec))
	g.owner.Host.Getenv = Env("KEYWARD_PUBLIC_MODE", "1")
	Fails(t, use(source, workspace.Exec), fault.Refused, "public mode")

	g.grant(g.path, receipt.Workspace{Kind: receipt.Sandboxed, Folder: g.folder, Shell: true})
	Must(workspace.SetScreen(source, "virtual"))
	if OK(t, use(source, workspace.Exec)); len(failing()) > 0 {
		t.Errorf("these fail: %s", failing())
	}
}

package setup_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/runner/tools"
	"keyward/backend/secret"
	"keyward/backend/setup"
	. "keyward/internal/testkit"
)

func newAgent(t *testing.T, secrets ...string) *agent.Agent {
	t.Helper()
	t.Parallel()
	return NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf"), secrets...)
}

func put(t *testing.T, a *agent.Agent, path, content string) {
	t.Helper()
	outcome, err := setup.Put(a, []setup.Incoming{{Path: path, Content: []byte(content)}}, false, nil)
	if OK(t, err); len(outcome.Concerns) > 0 {
		t.Fatal(outcome.Concerns)
	}
}

func TestASaveKeepsTheFormOfTheFile(t *testing.T) {
	a := newAgent(t)
	for _, c := range []struct{ stored, shown, typed, want string }{
		{"", "", "a", "a"},
		{"a\nb", "a\nb", "a\r\nb\rc", "a\nb\nc"},
		{"a\r\nb\r\n", "a\nb\n", "a\nb\r\nc\n", "a\r\nb\r\nc\r\n"},
		{"a\r\nb\nc\r", "a\r\nb\nc\r", "a\r\nb\nc\rd", "a\r\nb\nc\rd"},
		{"\ufeffé\n", "é\n", "è\n", "\ufeffè\n"},
		{"\xff\xfea\x00\r\x00\n\x00", "a\n", "b\n", "b\r\n"},
	} {
		put(t, a, "f.md", c.stored)
		document := Must(setup.Read(a, "f.md"))
		saved := Must(setup.Save(a, setup.Draft{Path: "f.md", Text: c.typed, Version: document.Version}, nil))
		if got := string(Must(a.File("f.md"))); document.Text != c.shown || got != c.want {
			t.Errorf("%q was shown as %q and saved as %q", c.stored, document.Text, got)
		}
		if saved.Version != Must(setup.Read(a, "f.md")).Version {
			t.Errorf("%q: the save names another version than the next reading", c.stored)
		}
	}
}

func TestASaveOverwritesNothingThatItHasNotSeen(t *testing.T) {
	a := newAgent(t)
	put(t, a, "gone.md", "")
	for path, meanwhile := range map[string]func(){
		setup.Instructions: func() { OK(t, a.SetConfig("instructions", `"theirs"`)) },
		"mind.md":          func() { SQL(t, a.Path(), `UPDATE adf_files SET content = 'theirs' WHERE path = 'mind.md'`) },
		"new.md":           func() { put(t, a, "new.md", "") },
		"gone.md":          func() { Must(setup.Remove(a, "gone.md", nil)) },
	} {
		seen := Must(setup.Read(a, path))
		meanwhile()
		theirs := Must(setup.Read(a, path))
		if _, err := setup.Save(a, setup.Draft{Path: path, Text: "mine", Version: seen.Version}, nil); !fault.Is(err, fault.Changed) {
			t.Errorf("%q: got %v", path, err)
		}
		if Must(setup.Read(a, path)) != theirs {
			t.Errorf("%q was overwritten", path)
		}
	}
}

func TestAgreementIsForTheConcernsThatWereShown(t *testing.T) {
	a := newAgent(t, "one", "CANARY-the-first", "two", "CANARY-the-second")
	draft := setup.Draft{Text: "CANARY-the-first", Version: Must(setup.Read(a, setup.Instructions)).Version}
	shown := Must(setup.Save(a, draft, nil)).Concerns
	draft.Text += " CANARY-the-second"
	both := Must(setup.Save(a, draft, shown)).Concerns
	if len(shown) != 1 || len(both) != 2 || strings.Contains(strings.Join(both, ""), "CANARY") || OnDisk(a.Path(), []byte("CANARY")) {
		t.Fatalf("first %q, then %q", shown, both)
	}
	Must(setup.Save(a, draft, both))
	if details := Must(a.Reopen()).Details(); details.Instructions != draft.Text || details.InstructionsChanged {
		t.Errorf("the instructions are %q, pointed out as changed: %v", details.Instructions, details.InstructionsChanged)
	}
}

func TestFilesAreAddedAllOrNone(t *testing.T) {
	a := newAgent(t)
	for want, second := range map[string]setup.Incoming{
		"limit of 8 MiB":      {Path: "big", Content: make([]byte, setup.MaxFileSize+1)},
		"two of the files":    {Path: "e\u0301.md"},
		"invisible character": {Path: "photo\u202egpj.exe"},
		"a file's name":       {Path: "notes/"},
	} {
		_, err := setup.Put(a, []setup.Incoming{{Path: "é.md"}, second}, false, nil)
		Fails(t, err, fault.Refused, want)
	}
	if files := Must(a.Files()); len(files) != 4 {
		t.Errorf("it has %v", files)
	}
}

func TestTheLargestFileGoesInAndOutWhole(t *testing.T) {
	a, out := newAgent(t), filepath.Join(t.TempDir(), "out")
	content := bytes.Repeat([]byte{0, 0xff}, setup.MaxFileSize/2)
	put(t, a, "big", string(content))
	OK(t, setup.Export(a, "big", out))
	if !bytes.Equal(Must(os.ReadFile(out)), content) {
		t.Error("the bytes differ")
	}
	Fails(t, setup.Export(a, "big", a.Path()), fault.Failed, "already exists")
}

func TestALargerFileFromAnotherProgramCanStillBeRenamedAndRemoved(t *testing.T) {
	a := newAgent(t)
	SQL(t, a.Path(), `INSERT INTO adf_files (path, content, size, created_at, updated_at)
		VALUES ('/odd//film', zeroblob(12e6), 12e6, '', '')`)
	_, err := setup.Read(a, "/odd//film")
	Fails(t, err, fault.Refused, "limit of 8 MiB")
	Must(setup.Rename(a, "/odd//film", "film", nil))
	if size := Query(t, a.Path(), `SELECT length(content) FROM adf_files WHERE path = 'film'`); size != "12000000" {
		t.Errorf("it has %s bytes", size)
	}
	Must(setup.Remove(a, "film", nil))
	if files := Must(a.Files()); len(files) != 4 {
		t.Errorf("it has %v", files)
	}
}

func TestAPrivateAgentsDraftOutlastsALockUnread(t *testing.T) {
	a, passphrase := newAgent(t), secret.Hide("a long passphrase")
	OK(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: passphrase, Workspace: true}, nil))
	var drafts setup.Drafts
	Must(drafts.Begin(a, "mind.md"))
	a.LockPrivate()
	draft := setup.Draft{Path: "mind.md", Text: "typed as the lock came", Version: "v"}
	OK(t, drafts.Keep(a.DID(), draft))
	_, err := drafts.Begin(a, "mind.md")
	Fails(t, err, fault.Locked, "locked")
	OK(t, a.UnlockPrivate(t.Context(), passphrase, nil))
	if kept := Must(drafts.Begin(a, "mind.md")); *kept != draft {
		t.Errorf("got %+v", kept)
	}
}

func TestAnotherProgramsTextIsTakenOnlyKnowingly(t *testing.T) {
	a := newAgent(t)
	put(t, a, "a.js", "mine\n")
	OK(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide("a long passphrase"), Workspace: true}, nil))
	SQL(t, a.Path(), `UPDATE adf_files SET content = CAST(content || 'theirs' AS BLOB) WHERE path = 'a.js'`)
	Must(setup.Rename(a, "a.js", "b.js", nil))
	document := Must(setup.Read(a, "b.js"))
	draft := setup.Draft{Path: "b.js", Text: document.Text, Version: document.Version}
	concerns := Must(setup.Save(a, draft, nil)).Concerns
	if document.Text != "mine\ntheirs" || !document.Unverified || len(concerns) != 1 {
		t.Fatalf("read %+v, with the concerns %q", document, concerns)
	}
	if Must(setup.Save(a, draft, concerns)); Must(setup.Read(a, "b.js")).Unverified {
		t.Error("it is still unverified")
	}
}

func TestEveryToolHasWordsAndSaysTrulyWhetherItRuns(t *testing.T) {
	listed, builtin := Must(setup.Tools(newAgent(t))), tools.Builtin()
	if len(listed) != len(config.DefaultTools()) {
		t.Errorf("%d are listed, of %d", len(listed), len(config.DefaultTools()))
	}
	for _, tool := range listed {
		runs := slices.ContainsFunc(builtin, func(has tools.Tool) bool { return has.Name == tool.Name })
		if tool.Does == "" || !config.IsBuiltin(tool.Name) || tool.Runs != runs || (tool.On && !tool.Runs) {
			t.Errorf("%+v; Keyward has it: %v", tool, runs)
		}
	}
}

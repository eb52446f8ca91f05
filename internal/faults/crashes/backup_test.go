package crashes

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"keyward/backend/backup"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func init() {
	jobs["daily backup"] = func(args ...string) (string, error) {
		_, err := backup.CreateDaily(context.Background(), stage(args[0]).person().Me(), nil)
		return "done", err
	}
	jobs["restore"] = func(args ...string) (string, error) { return "done", restoreTo(stage(args[0]), args[1]) }
}

func restoreTo(s stage, archive string) error {
	typed := func() (identity.Phrase, error) { return Phrase(oldPhrase), nil }
	opened, err := backup.Open(context.Background(), s.person().Profile, archive, typed, nil)
	if err != nil {
		return err
	}
	defer opened.Close()
	_, err = opened.Restore(context.Background(), s.agents(), profile.ImportOptions{}, nil)
	return err
}

func worthKeeping(t *testing.T) stage {
	t.Parallel()
	s := newStage(t)
	prepareThree(t, s)
	OK(t, s.person().Me().PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide(canary)))
	OK(t, os.MkdirAll(s.person().Path("workspaces", "work"), 0o700))
	for i := range 20 {
		OK(t, os.WriteFile(s.person().Path("workspaces", "work", strconv.Itoa(i)), []byte("work"), 0o600))
	}
	return s
}

// contentOf is the files below a folder by name, and empty if there is no folder.
func contentOf(folder string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(Must(os.ReadFile(filepath.Join(folder, name))))
		}
		return err
	})
	return files
}

func TestAKilledBackupLeavesOnlyWholeOnes(t *testing.T) {
	killBackups(t, worthKeeping(t), killCount(5, 200), 0)
}

func TestAKilledBackupThatLeftSomethingOutSaysSoInItsName(t *testing.T) {
	kills := rareKills(t, 100)
	s := worthKeeping(t)
	away := t.TempDir()
	Must(s.fleet().Track(away))
	OK(t, os.Remove(away))
	killBackups(t, s, kills, 1)
}

func TestAKilledBackupOfALargeAgentLeavesNoCopyOfIt(t *testing.T) {
	kills := rareKills(t, 20)
	s := worthKeeping(t)
	addLargeFile(t, s, "a")
	killBackups(t, s, kills, 0)
	for _, spool := range Must(filepath.Glob(s.person().Path(".keyward-*"))) {
		if Must(os.Stat(spool)).Size() > 0 {
			t.Errorf("%s was left", spool)
		}
	}
}

func killBackups(t *testing.T, s stage, kills, leftOut int) {
	usb, scratch := t.TempDir(), t.TempDir()
	OK(t, backup.SetDaily(s.person().Profile, usb, 1))
	for range 2 { // so that the first run has one to prune
		Must(backup.CreateDaily(t.Context(), s.person().Me(), nil))
	}
	unchanged := Unchanged(t, s.agents())
	killRepeatedly(t, kills, func() *Child {
		child := victim("daily backup", string(s))
		child.Env = append(child.Env, "TMPDIR="+scratch)
		return child
	}, func() {
		unchanged()
		archives := Must(filepath.Glob(filepath.Join(usb, "keyward-*")))
		if len(archives) == 0 || len(contentOf(scratch)) > 0 {
			t.Fatalf("%d backups are left, and %d temporary files", len(archives), len(contentOf(scratch)))
		}
		for _, archive := range archives {
			opened := Must(backup.Open(t.Context(), s.person().Profile, archive, nil, nil))
			if opened.Close(); len(opened.LeftOut) != leftOut || strings.HasSuffix(archive, "-partial.tar.age") != (leftOut > 0) {
				t.Fatalf("%s left out %v", filepath.Base(archive), opened.LeftOut)
			}
		}
	})
}

// addFolderLinkAndStore needs no real store, since a backup takes one as the files that it is.
func addFolderLinkAndStore(t *testing.T, s stage) {
	for _, name := range []string{"work/below/file", "sealed.cryfs/cryfs.config", "sealed.cryfs/0AB/block"} {
		path := s.person().Path("workspaces", name)
		OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
		OK(t, os.WriteFile(path, []byte(name), 0o600))
	}
	OK(t, os.Symlink("0", s.person().Path("workspaces", "work", "link")))
}

func TestAKilledRestoreLeavesWholeFilesAndGoesOn(t *testing.T) {
	old := worthKeeping(t)
	addFolderLinkAndStore(t, old)
	archive := Must(backup.Create(t.Context(), old.person().Me(), t.TempDir(), nil)).Path
	store := contentOf(old.person().Path("workspaces", "sealed.cryfs"))
	agents, work := contentOf(old.agents()), contentOf(old.person().Path("workspaces", "work"))
	var next stage
	killRepeatedly(t, killCount(5, 200), func() *Child {
		next = stage(t.TempDir())
		return victim("restore", string(next), archive)
	}, func() {
		restoredAgents := func() map[string]string {
			found := contentOf(next.agents())
			maps.DeleteFunc(found, func(name, _ string) bool { return strings.HasPrefix(name, ".") }) // a disk with no unnamed files
			return found
		}
		for name, content := range restoredAgents() {
			if content != agents[name] {
				t.Fatalf("%s is not whole", name)
			}
		}
		workspace := next.person().Path("workspaces", "work")
		if found := contentOf(workspace); len(found) > 0 && !maps.Equal(found, work) {
			t.Fatal("the workspace is not whole")
		}
		sealed := next.person().Path("workspaces", "sealed")
		_, noLock := os.Stat(sealed + ".lock")
		if found := contentOf(sealed + ".cryfs"); len(found) > 0 && (!maps.Equal(found, store) || noLock != nil) {
			t.Fatalf("the store has %d files, and its lock: %v", len(found), noLock)
		}
		OK(t, restoreTo(next, archive))
		if !maps.Equal(contentOf(sealed+".cryfs"), store) || Must(os.Readlink(filepath.Join(workspace, "link"))) != "0" {
			t.Fatal("a second run did not bring back the store and the link")
		}
		if !maps.Equal(restoredAgents(), agents) || !maps.Equal(contentOf(workspace), work) ||
			Must(next.person().Me().ProviderKey("openai")).Reveal() != canary ||
			!maps.Equal(Readable(next.person().Open(t, next.file("c"))), usualSecrets()) {
			t.Fatal("a second run did not bring back exactly what there was")
		}
	})
}

func TestABackupOfAServedAgentHasEveryMessageTakenBeforeIt(t *testing.T) {
	t.Parallel()
	s, sender := newStage(t), identity.NewSigningKey()
	to := string(s.person().Create(t, s.file("a")).DID())
	daemon, _ := beside(t, "serve", s)
	inbox := Must(daemon.Line()) + "/agents/a/inbox"
	beside(t, "keep setting", s)
	var taken atomic.Int64
	var ended atomic.Bool
	var senders sync.WaitGroup
	defer senders.Wait()
	defer ended.Store(true)
	senders.Go(func() {
		for !ended.Load() {
			if post(t, inbox, hello(to, sender)) != "" {
				taken.Add(1)
			}
		}
	})
	for round := 0; round < Stressed(4, 100); {
		before, next := taken.Load(), stage(t.TempDir())
		made := Must(backup.Create(t.Context(), s.person().Me(), t.TempDir(), nil))
		if len(made.LeftOut) > 0 || t.Failed() {
			t.Fatalf("left out: %v", made.LeftOut)
		}
		OK(t, restoreTo(next, made.Path))
		next.person().Open(t, next.file("a"))
		got := Query(t, next.file("a"), `SELECT (SELECT * FROM pragma_integrity_check) || ' ' || (count(*) >= ?) FROM adf_inbox`, before)
		if got != "ok 1" {
			t.Fatalf("after %d messages: %s", before, got)
		}
		if before > 0 {
			round++
		}
	}
}

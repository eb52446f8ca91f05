package fleet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const password = "correct horse"

type office struct {
	Person
	*fleet.Fleet
	folder string
}

func newOffice(t *testing.T, owner Person) office {
	o := office{owner, fleet.Of(owner.Profile), Must(filepath.EvalSymlinks(t.TempDir()))}
	Must(o.Track(o.folder))
	return o
}

func (o office) at(name string) string { return filepath.Join(o.folder, name) }

func byName(listing fleet.Listing) map[string]fleet.Entry {
	entries := map[string]fleet.Entry{}
	for _, entry := range listing.Agents {
		entries[filepath.Base(entry.Path)] = entry
	}
	return entries
}

func parentOf(entry fleet.Entry) string {
	if entry.ParentPath == nil {
		return ""
	}
	return filepath.Base(*entry.ParentPath)
}

func TestASweepSealsOnlyWhatWasReviewed(t *testing.T) {
	o, untouched := newOffice(t, NewPerson(t)), t.TempDir()
	const plant = `INSERT INTO adf_identity (purpose, value) VALUES ('loose', 'sk-CANARY-123')`
	SQL(t, o.Create(t, o.at("own.adf")).Path(), plant)
	SQL(t, NewPerson(t).Create(t, filepath.Join(untouched, "foreign.adf")).Path(), plant)
	locked := o.Create(t, filepath.Join(untouched, "locked.adf"))
	OK(t, locked.SetLock(secret.Hide(password)))
	SQL(t, locked.Path(), plant)
	OK(t, os.WriteFile(filepath.Join(untouched, "bad.adf"), []byte("not a database, whatever its name says"), 0o600))
	OK(t, os.WriteFile(filepath.Join(untouched, "own.adf.bak.17"), nil, 0o600))
	Must(o.Track(untouched))
	defer Unchanged(t, untouched)()

	Must(o.List(t.Context()))
	if !OnDisk(o.at("own.adf"), []byte("sk-CANARY-123")) {
		t.Fatal("a listing wrote")
	}
	var progress []int
	o.Progress = func(done, total int) { progress = append(progress, done*10+total) }
	listing := Must(o.Sweep(t.Context()))
	if OnDisk(o.at("own.adf"), []byte("sk-CANARY-123")) || len(listing.Updated) != 1 || !slices.Equal(progress, []int{14, 24, 34, 44}) {
		t.Errorf("updated %v, progress %v", listing.Updated, progress)
	}
	health := map[string]int{}
	for _, concern := range listing.Health() {
		health[concern.Kind] = len(concern.Files)
	}
	entries := byName(listing)
	if !maps.Equal(health, map[string]int{"plain_keys": 2, "backups": 1, "needs_review": 1, "unreadable": 1}) ||
		entries["own.adf"].Status != fleet.Protected || entries["foreign.adf"].Status != fleet.Foreign ||
		entries["locked.adf"].Status != fleet.LocallyLocked {
		t.Errorf("health %v, entries %+v", health, entries)
	}
}

func TestFoldersThatLoopOrVanish(t *testing.T) {
	o, gone, outside := newOffice(t, NewPerson(t)), t.TempDir(), t.TempDir()
	for _, folder := range []string{"a/b", ".hidden", "node_modules"} {
		OK(t, os.MkdirAll(o.at(folder), 0o700))
		NewPerson(t).Create(t, o.at(folder+"/agent.ADF"))
	}
	OK(t, os.Symlink(o.folder, o.at("a/loop")))
	OK(t, os.Symlink(o.at("a/b/agent.ADF"), o.at("alias.adf")))
	o.Create(t, filepath.Join(outside, "opened.adf"))
	Must(o.Track(gone))
	OK(t, os.Remove(gone))
	listing := Must(o.ListTracked(t.Context()))
	if len(listing.Agents) != 1 || len(listing.Problems) != 1 || listing.Problems[0].Path != gone ||
		len(Must(o.List(t.Context())).Agents) != 2 {
		t.Errorf("%+v", listing)
	}
	OK(t, o.Untrack(gone))
	Fails(t, o.Untrack(gone), fault.Failed, "not a tracked folder")
	_, err := o.Track(o.at("alias.adf"))
	Fails(t, err, fault.Failed, "no folder")
}

func TestLineageOfADFStudiosFiles(t *testing.T) {
	o := newOffice(t, StudioPerson(t, "alice"))
	children := []string{"lineage-child.adf", "lineage-child-of-rotated.adf", "lineage-child-legacy-id.adf"}
	for _, name := range append(children, "lineage-parent.adf") {
		Fixture(t, name, o.folder)
	}
	tokens := map[string]string{}
	for _, own := range Must(o.ReviewOwn(t.Context())) {
		tokens[own.Path] = own.Token
	}
	if outcome := Must(o.AcceptOwn(t.Context(), tokens, false)); len(outcome.Updated) != 4 {
		t.Fatalf("%+v", outcome)
	}
	child := Must(os.ReadFile(o.at(children[0])))
	for range 2 {
		entries := byName(Must(o.Sweep(t.Context())))
		for _, name := range children {
			if parentOf(entries[name]) != "lineage-parent.adf" || entries[name].NeedsReview {
				t.Errorf("%+v", entries[name])
			}
		}
		OK(t, o.Open(t, o.at("lineage-parent.adf")).Rekey())
	}
	if !slices.Equal(child, Must(os.ReadFile(o.at(children[0])))) {
		t.Error("a child was rewritten")
	}
}

func TestCyclesOrphansAndDuplicates(t *testing.T) {
	o, dids := newOffice(t, NewPerson(t)), map[string]identity.DID{"nobody": "did:key:zGone"}
	parents := map[string]string{"a": "b", "b": "c", "c": "b", "self": "self", "orphan": "nobody"}
	for name := range parents {
		dids[name] = o.Create(t, o.at(name+".adf")).DID()
	}
	for name, parent := range parents {
		SQL(t, o.at(name+".adf"), `UPDATE adf_meta SET value = ? WHERE key = 'adf_parent_did'`, string(dids[parent]))
	}
	conflicted := Copy(t, o.at("a.adf"), o.at("a (conflicted copy).adf"))
	var got []string
	for _, entry := range Must(o.Sweep(t.Context())).Agents {
		got = append(got, fmt.Sprint(entry.Name, "<", parentOf(entry), " ", entry.InCycle, entry.Orphan, entry.Duplicate))
	}
	if want := []string{
		"a<b.adf false false true", "a<b.adf false false true", "b< true false false",
		"c<b.adf true false false", "orphan< false true false", "self< false true false",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	OK(t, o.Open(t, conflicted).Rekey())
	for _, entry := range Must(o.List(t.Context())).Agents {
		if entry.Duplicate || entry.NeedsReview {
			t.Errorf("after giving the copy its own identity: %+v", entry)
		}
	}
}

func TestTheIndexIsOnlyACache(t *testing.T) {
	o, past := newOffice(t, NewPerson(t)), time.Now().Add(-time.Hour)
	o.Create(t, o.at("own.adf"))
	NewPerson(t).Create(t, o.at("foreign.adf"), "api", "value")
	Copy(t, o.at("own.adf"), o.at("twin.adf"))
	for _, name := range []string{"own.adf", "foreign.adf", "twin.adf"} {
		OK(t, os.Chtimes(o.at(name), past, past))
	}
	Must(o.Sweep(t.Context()))
	cached := Must(json.Marshal(Must(o.Sweep(t.Context()))))

	index := Must(os.ReadFile(o.Path("index.json")))
	OK(t, os.WriteFile(o.Path("index.json"), bytes.ReplaceAll(index, []byte(`"needs_review":true`), []byte(`"needs_review":false`)), 0o600))
	if byName(Must(o.List(t.Context())))["foreign.adf"].NeedsReview {
		t.Fatal("the index was not used")
	}
	if outcome := Must(o.Replace(t.Context(), []string{o.at("foreign.adf")}, "api", secret.Hide("mine"))); len(outcome.Updated) > 0 {
		t.Error("a forged index let a stranger's file be written")
	}
	OK(t, os.WriteFile(o.Path("index.json"), index[:len(index)/2], 0o600))
	if fresh := Must(json.Marshal(Must(o.Sweep(t.Context())))); string(fresh) != string(cached) {
		t.Errorf("without the index:\n%s\nwith it:\n%s", fresh, cached)
	}
	OK(t, o.Open(t, o.at("own.adf")).SetConfig("name", `"renamed"`))
	Must(o.List(t.Context()))
	// The same bytes as before are an older copy once the profile has seen that place empty.
	away := filepath.Join(t.TempDir(), "twin.adf")
	OK(t, os.Rename(o.at("twin.adf"), away))
	OK(t, o.Open(t, o.at("own.adf")).SetConfig("description", `"changed"`))
	OK(t, os.Rename(away, o.at("twin.adf")))
	if entries := byName(Must(o.List(t.Context()))); entries["own.adf"].Name != "renamed" || !entries["twin.adf"].NeedsReview {
		t.Errorf("the index is stale: %+v", entries)
	}
}

func TestReplacingASecretEverywhere(t *testing.T) {
	o := newOffice(t, NewPerson(t))
	o.Create(t, o.at("one.adf"), "api", "old")
	o.Create(t, o.at("without.adf"), "other", "old")
	OK(t, o.Create(t, o.at("locked.adf"), "api", "old").SetLock(secret.Hide(password)))
	Must(NewPerson(t).Create(t, filepath.Join(t.TempDir(), "x.adf"), "api", "old").
		Share(o.at("foreign.adf"), agent.ShareOptions{To: o.Card()}))
	var paths []string
	for _, holder := range Must(o.Holders(t.Context(), "api")) {
		paths = append(paths, holder.Path)
	}
	outcome := Must(o.Replace(t.Context(), paths, "api", secret.Hide("new")))
	if len(paths) != 2 || len(outcome.Updated) != 1 || outcome.Problems[0].Path != o.at("locked.adf") ||
		Readable(o.Open(t, o.at("one.adf")))["api"] != "new" {
		t.Errorf("%v: %+v", paths, outcome)
	}
}

func TestADFStudiosSettingsAreOfferedAndOnlyRead(t *testing.T) {
	person, studio, folder, key := NewPerson(t), t.TempDir(), t.TempDir(), identity.NewEncryptionKey().Recipient().String()
	person.Host.Getenv = Env("ADF_USER_DATA_DIR", studio)
	all := fleet.Of(person.Profile)
	if Must(all.FindStudio()) != nil {
		t.Fatal("found settings where there are none")
	}
	settings := Must(json.Marshal(map[string]any{
		"trackedDirectories": []any{folder, folder + "-gone", 7}, "trustedDaemonEncKeys": []string{key, "short"},
	}))
	OK(t, os.WriteFile(filepath.Join(studio, "adf-settings.json"), append([]byte("\ufeff"), settings...), 0o600))
	defer Unchanged(t, studio)()
	offer := Must(all.FindStudio())
	OK(t, all.AdoptStudio(offer.Folders, []string{offer.Daemons[0].Key}))
	if taken := person.Me().Settings; offer.Offered || len(offer.Daemons) != 1 || !Must(all.FindStudio()).Offered ||
		!slices.Equal(taken.TrackedFolders, []string{folder}) || !slices.Equal(taken.TrustedDaemons, []string{key}) {
		t.Errorf("offered %+v, took %+v", offer, taken)
	}
}

func TestWatchNoticesNewFilesAndFolders(t *testing.T) {
	o, stranger := newOffice(t, NewPerson(t)), NewPerson(t)
	// Shorter than the watcher's own timer, so that only an event can pass the test.
	ctx, stop := context.WithTimeout(t.Context(), 25*time.Second)
	listed, ended := make(chan int, 100), make(chan error)
	go func() { ended <- o.Watch(ctx, func() { listed <- len(Must(o.List(t.Context())).Agents) }) }()
	for i, path := range []string{"first.adf", "new/second.adf", "new/third.adf"} {
		OK(t, os.MkdirAll(filepath.Dir(o.at(path)), 0o700))
		stranger.Create(t, o.at(path))
		for seen := 0; seen != i+1; {
			select {
			case seen = <-listed:
			case <-time.After(time.Second): // the watcher may not have started yet
				Copy(t, o.at(path), o.at(path))
			case <-ctx.Done():
				t.Fatalf("%s was not noticed", path)
			}
		}
	}
	stop()
	OK(t, <-ended)
}

func TestManyCopiesOfOneAgentAreNotReadAgainAtEverySweep(t *testing.T) {
	t.Parallel()
	o, past := newOffice(t, NewPerson(t)), time.Now().Add(-time.Hour)
	own := o.Create(t, filepath.Join(t.TempDir(), "own.adf"))
	OK(t, os.Chtimes(own.Path(), past, past))
	const copies = 80
	for i := range copies - 1 {
		OK(t, os.Chtimes(Copy(t, own.Path(), o.at(fmt.Sprint(i, ".adf"))), past, past))
	}
	Must(o.Sweep(t.Context()))
	Must(o.Sweep(t.Context()))
	index := Must(os.ReadFile(o.Path("index.json")))
	OK(t, os.WriteFile(o.Path("index.json"), bytes.ReplaceAll(index, []byte(`"name":"own"`), []byte(`"name":"indexed"`)), 0o600))
	listed := Must(o.Sweep(t.Context())).Agents
	if unread := slices.DeleteFunc(listed, func(entry fleet.Entry) bool { return entry.Name != "indexed" }); len(unread) != copies {
		t.Errorf("%d of %d came from the index", len(unread), copies)
	}
}

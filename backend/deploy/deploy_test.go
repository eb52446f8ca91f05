package deploy

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/merge"
	"keyward/backend/secret"
	"keyward/backend/timers"
	. "keyward/internal/testkit"
)

type transfer func(context.Context, *agent.Agent, string, Options) (Result, error)

// scene is an agent, and its copy on a server that has no phrase.
type scene struct {
	*testing.T
	owner  Person
	agent  *agent.Agent
	there  string
	server custody.Source
}

func newScene(t *testing.T, prepare ...func(*scene)) *scene {
	t.Parallel()
	s := &scene{T: t, owner: NewPerson(t), there: filepath.Join(t.TempDir(), "scout.adf")}
	key := identity.NewEncryptionKey()
	s.server = custody.Source{Path: s.there, Profile: ProfileAt(t.TempDir())}
	s.server.Headless = &custody.Headless{Key: key, Owner: s.owner.Me().OwnerDID}
	s.trust(key, "office")
	s.agent = s.owner.Create(t, filepath.Join(t.TempDir(), "scout.adf"), "key", "sk-one")
	for _, step := range prepare {
		step(s)
	}
	if first := Must(Push(t.Context(), s.agent, filepath.Dir(s.there), Options{})); !first.Created || first.Place != s.there {
		t.Fatalf("the first push gave %+v", first)
	}
	return s
}

func (s *scene) trust(key *identity.EncryptionKey, name string) {
	Must(fleet.Of(s.owner.Profile).TrustDaemon(s.Context(), key.Recipient().String(), name))
}

func (s *scene) do(run transfer, options Options) Result {
	s.Helper()
	result, err := run(s.Context(), s.agent, s.there, options)
	OK(s, err)
	s.agent = Must(s.agent.Reopen())
	_, err = s.server.Read()
	OK(s, err)
	if beside := Must(filepath.Glob(s.there + "?*")); beside != nil {
		s.Errorf("it left %q", beside)
	}
	return result
}

func (s *scene) push() Result { s.Helper(); return s.do(Push, Options{}) }
func (s *scene) pull() Result { s.Helper(); return s.do(Pull, Options{}) }

func (s *scene) instruct(words string) { OK(s, s.agent.SetConfig("instructions", `"`+words+`"`)) }

func (s *scene) instructionsThere() string {
	return Query(s, s.there, `SELECT config_json ->> 'instructions' FROM adf_config`)
}

// receive stores a message as the daemon does.
func (s *scene) receive(id string) {
	content := Must(s.server.OpenContent())
	defer content.Close()
	OK(s, content.Write(func(_ *custody.State, work *adf.Work) error {
		return work.AddReceived(&adf.Mail{ID: id, From: "a friend", Content: "about " + id, Status: "unread", At: time.Now().UnixMilli()})
	}))
}

func write(t *testing.T, source custody.Source, path, content string) {
	OK(t, source.Apply(nil, func(e *custody.Edit) error { return e.Tx.PutFile(adf.WorkFile{Path: path, Content: []byte(content)}) }))
}

func (s *scene) expect(path, query, want string) {
	s.Helper()
	if got := Query(s, path, query); got != want {
		s.Errorf("%s gives %q, want %q", query, got, want)
	}
}

func (s *scene) expectPlace(behind, oldKey bool) {
	s.Helper()
	if places := Must(s.agent.Places()); len(places) != 1 || places[0].Behind != behind || places[0].OldKey != oldKey {
		s.Errorf("the places are %+v", places)
	}
}

const (
	mail   = `SELECT coalesce(group_concat(id, ' ' ORDER BY id), '') FROM adf_inbox`
	memory = `SELECT CAST(content AS TEXT) FROM adf_files WHERE path = 'mind.md'`
)

func TestAPushKeepsWhatTheAgentLivedAndAPullBringsItHome(t *testing.T) {
	s := newScene(t)
	s.expectPlace(false, false)
	s.receive("m1")
	write(t, s.server, "mind.md", "The door code changed.\n")
	s.instruct("Be brief.")
	OK(t, s.agent.SetSecret("key", secret.Hide("sk-two")))
	Must(timers.Add(s.agent.Source(), timers.Typed{Every: "1h", Note: "Look around"}, time.Now()))
	s.agent = Must(s.agent.Reopen())
	s.expectPlace(true, false)
	oldValue := Query(t, s.there, `SELECT value FROM adf_identity WHERE purpose = 'key'`)
	here, there := Must(os.ReadFile(s.agent.Path())), Must(os.ReadFile(s.there))

	var dry Options
	dry.Merge.DryRun = true
	if len(s.do(Push, dry).Changes) < 3 || len(s.do(Pull, dry).Changes) < 2 || !bytes.Equal(there, Must(os.ReadFile(s.there))) {
		t.Error("a dry run did not list the changes, or made them")
	}
	if pushed := s.push(); !pushed.Written || !bytes.Equal(here, Must(os.ReadFile(s.agent.Path()))) || OnDisk(s.there, []byte(oldValue)) {
		t.Errorf("the push changed the file here, or left the old value there: %+v", pushed)
	}
	s.expectPlace(false, false)
	s.expect(s.there, mail, "m1")
	s.expect(s.there, memory, "The door code changed.\n")
	s.expect(s.there, `SELECT payload FROM adf_timers`, "Look around")
	opinion := ADFCheck(t, s.there, "--phrase", s.owner.Phrase().Text().Reveal())
	if opinion.Secrets["key"] != "sk-two" || s.instructionsThere() != "Be brief." {
		t.Errorf("the copy has %v", opinion.Secrets)
	}

	there = Must(os.ReadFile(s.there))
	if s.push().Written || !s.pull().Written || s.pull().Written || !bytes.Equal(there, Must(os.ReadFile(s.there))) {
		t.Error("doing it twice is not doing it once, or the copy there has changed")
	}
	s.expect(s.agent.Path(), mail, "m1")
	s.expect(s.agent.Path(), memory, "The door code changed.\n")
	s.expectPlace(false, false)
}

func TestOnlyWhatDiffersTravels(t *testing.T) {
	s := newScene(t, func(s *scene) {
		SQL(t, s.agent.Path(), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
			INSERT INTO adf_inbox (id, "from", content, received_at) SELECT 'old' || i, 'a friend', hex(randomblob(500)), i FROM n;
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6)
			INSERT INTO adf_files SELECT 'video-' || i, zeroblob((3 << 20) + i), NULL, (3 << 20) + i, 'none', 0, '', '' FROM n`)
	})
	s.receive("new")
	s.instruct("Be brief.")
	s.expect(s.there, `SELECT count(*) FROM sqlite_schema WHERE name = 'keyward_file_stamps'`, "1")
	if pulled := s.pull(); pulled.Sent+pulled.Received > 64<<10 {
		t.Errorf("the pull sent %d bytes and received %d", pulled.Sent, pulled.Received)
	}
	write(t, s.server, "recording", strings.Repeat(rand.Text(), 100_000))
	// Another program leaves the size and the time of a small file as they were.
	SQL(t, s.agent.Path(), `UPDATE adf_files SET content = CAST(replace(content, 'Memory', 'MEMORY') AS BLOB) WHERE path = 'mind.md'`)
	if pushed := s.push(); pushed.Sent+pushed.Received > 64<<10 || s.instructionsThere() != "Be brief." {
		t.Errorf("the push sent %d bytes and received %d", pushed.Sent, pushed.Received)
	}
	s.expect(s.there, memory, Query(t, s.agent.Path(), memory))
	s.expect(s.there, `SELECT count(*) FROM adf_files`, "11")
	s.expect(s.agent.Path(), `SELECT count(*) FROM adf_inbox`, "3001")
}

func TestAPushTakesAnOldDataKeyOffTheFarSide(t *testing.T) {
	leaver := identity.NewEncryptionKey()
	s := newScene(t, func(s *scene) { OK(t, s.agent.AddHolder(leaver.Recipient().String(), "leaver", false)) })
	s.receive("m1")
	OK(t, s.server.Apply(nil, func(e *custody.Edit) error { return e.PutSecret("learned", secret.Hide("sk-there")) }))
	oldSlot := Query(t, s.there, `SELECT value ->> 'wrapped_dek' FROM json_each((SELECT CAST(value AS TEXT) FROM adf_identity
		WHERE purpose = 'crypto:envelope:credentials'), '$.slots') ORDER BY key DESC`)
	oldValue := Query(t, s.there, `SELECT value FROM adf_identity WHERE purpose = 'learned'`)
	OK(t, s.agent.RemoveHolder("leaver", false))
	s.expectPlace(true, true)
	s.push()
	s.expectPlace(false, false)
	left := s.server
	left.Headless = &custody.Headless{Key: leaver}
	if _, err := left.Read(); err == nil || len(oldSlot) < 40 || OnDisk(s.there, []byte(oldSlot)) || OnDisk(s.there, []byte(oldValue)) {
		t.Errorf("the holder who left still opens it, or its slot lingers: %v", err)
	}
	s.pull()
	s.expect(s.agent.Path(), mail, "m1")
	if got := Readable(s.agent); !maps.Equal(got, map[string]string{"key": "sk-one", "learned": "sk-there"}) {
		t.Errorf("the secrets are %v", got)
	}
}

func TestAConflictChangesNothingUntilItIsSettled(t *testing.T) {
	s := newScene(t)
	write(t, s.server, "mind.md", "there\n")
	write(t, s.agent.Source(), "mind.md", "here\n")
	s.instruct("Be brief.")
	for _, run := range []transfer{Push, Pull} {
		result, err := run(t.Context(), s.agent, s.there, Options{})
		Fails(t, err, fault.Usage, "scout.adf")
		if len(result.Conflicts) != 1 || !strings.Contains(result.Conflicts[0].Ours.Text, "here") ||
			!strings.Contains(result.Conflicts[0].Theirs.Text, "there") || s.instructionsThere() == "Be brief." {
			t.Fatalf("got %+v", result)
		}
	}
	var ours Options
	ours.Merge.Prefer = merge.Ours
	s.do(Push, ours)
	s.pull()
	s.expect(s.there, memory, "here\n")
	s.expect(s.agent.Path(), memory, "here\n")
}

func TestWhatTheFarSideStoresDuringAPushIsKept(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent.SetSharePassword(secret.Hide("correct horse battery")))
	OK(t, s.agent.RemoveSharePassword())
	stored := false
	s.do(Push, Options{Progress: func(int, int) {
		if !stored {
			stored = true
			OK(t, s.server.Apply(nil, func(e *custody.Edit) error { return e.PutSecret("late", secret.Hide("under the old key")) }))
		}
	}})
	if s.pull(); Readable(s.agent)["late"] != "under the old key" {
		t.Errorf("the secrets are %v", Readable(s.agent))
	}
}

func TestAPrivateAgentsMailThereFollowsANewKey(t *testing.T) {
	passphrase := secret.Hide("correct horse battery")
	s := newScene(t)
	s.receive("plain")
	OK(t, s.agent.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: passphrase, Workspace: true}, nil))
	if s.push(); OnDisk(s.there, []byte("about plain")) {
		t.Error("the mail there was not sealed")
	}
	s.receive("sealed")
	s.agent.LockPrivate()
	s.instruct("Be brief.")
	s.push()
	OK(t, s.agent.UnlockPrivate(t.Context(), passphrase, nil))
	OK(t, s.agent.ChangeWraps(t.Context(), agent.WrapChange{Passphrase: passphrase}, nil))
	options, late := Options{}, false
	options.Merge.OtherPassphrase = passphrase
	options.Progress = func(int, int) {
		if !late {
			late = true
			s.receive("late")
		}
	}
	s.do(Push, options)
	s.pull()
	OK(t, s.agent.EndPrivate(t.Context(), nil))
	s.expect(s.agent.Path(), `SELECT group_concat(content, ', ' ORDER BY id) FROM adf_inbox`, "about late, about plain, about sealed")
}

func TestALinkAndAModeStay(t *testing.T) {
	s := newScene(t)
	link := filepath.Join(t.TempDir(), "it's a link.adf")
	if os.Symlink(s.there, link) != nil {
		t.Skip("this system makes no links")
	}
	OK(t, os.Chmod(s.there, 0o640))
	before := Must(os.Stat(s.there))
	s.instruct("Be brief.")
	Must(Push(t.Context(), s.agent, link, Options{}))
	if after := Must(os.Stat(link)); !os.SameFile(before, after) || after.Mode() != before.Mode() || s.instructionsThere() != "Be brief." {
		t.Errorf("it is now %v", after.Mode())
	}
}

func TestWhatIsNoCopyIsLeftAlone(t *testing.T) {
	s := newScene(t)
	folder := t.TempDir()
	file := func(name string) string { return filepath.Join(folder, name+".adf") }
	s.owner.Create(t, file("other"))
	OK(t, os.WriteFile(file("text"), []byte(strings.Repeat("no database ", 100)), 0o600))
	NewPerson(t).Create(t, file("forged"))
	SQL(t, file("forged"), `UPDATE adf_meta SET value = ? WHERE key = 'adf_did';
		DELETE FROM adf_identity WHERE purpose LIKE '%public_key'`, string(s.agent.DID()))
	for place, want := range map[string]struct {
		kind  fault.Kind
		words string
	}{
		file("other"):                          {fault.Refused, "another agent"},
		file("text"):                           {fault.Refused, "not an agent file"},
		file("forged"):                         {fault.Refused, "forged.adf"},
		s.agent.Path():                         {fault.Usage, "this very file"},
		filepath.Join(folder, "away"):          {fault.Failed, "there is no f"},
		filepath.Join(folder, "away", "a.adf"): {fault.Failed, "there is no f"},
	} {
		before, _ := os.ReadFile(place)
		for _, run := range []transfer{Push, Pull} {
			_, err := run(t.Context(), s.agent, place, Options{})
			Fails(t, err, want.kind, want.words)
		}
		if after, _ := os.ReadFile(place); !bytes.Equal(before, after) {
			t.Errorf("%s has changed", place)
		}
	}
	if s.expectPlace(false, false); len(Must(os.ReadDir(folder))) != 3 {
		t.Errorf("the folder holds %v", Must(os.ReadDir(folder)))
	}
}

func TestAStoppedFirstPushLeavesNoFileAndItsPlaceBehind(t *testing.T) {
	s := newScene(t)
	write(t, s.agent.Source(), "large", fmt.Sprintf("%4000000s", ""))
	OK(t, os.Remove(s.there))
	ctx, stop := context.WithCancel(t.Context())
	_, err := Push(ctx, s.agent, s.there, Options{Anew: true, Progress: func(int, int) { stop() }})
	if left := Must(os.ReadDir(filepath.Dir(s.there))); !fault.Is(err, fault.Stopped) || len(left) > 0 {
		t.Errorf("it gave %v, and left %v", err, left)
	}
	s.expectPlace(true, false)
}

func TestAPushCarriesANewIdentity(t *testing.T) {
	s := newScene(t)
	s.receive("m1")
	write(t, s.server, "mind.md", "The door code changed.\n")
	OK(t, s.agent.Rekey())
	s.expectPlace(true, true)
	if pushed := s.push(); Must(s.server.Read()).DID != s.agent.DID() || len(pushed.Changes) == 0 {
		t.Errorf("the copy there has its old DID, after %+v", pushed)
	}
	s.expectPlace(false, false)
	s.pull()
	s.expect(s.agent.Path(), mail, "m1")
	s.expect(s.agent.Path(), memory, "The door code changed.\n")
}

func TestAPushCarriesDeletionsAndAnotherLaptopsWorkStays(t *testing.T) {
	s := newScene(t, func(s *scene) {
		write(t, s.agent.Source(), "old.md", "No longer true.\n")
		Must(timers.Add(s.agent.Source(), timers.Typed{Every: "1h"}, time.Now()))
	})
	second, path := Restored(t.TempDir(), s.owner.Phrase()), filepath.Join(t.TempDir(), "scout.adf")
	Must(Fetch(t.Context(), path, s.there, Options{}))
	other := second.Open(t, path)
	OK(t, other.SetSecret("second", secret.Hide("sk-second")))
	Must(Push(t.Context(), other, s.there, Options{}))

	OK(t, s.agent.Source().Sign(func(e *custody.Edit) error { return e.Tx.DeleteFile("old.md") }))
	OK(t, timers.Remove(s.agent.Source(), 1))
	OK(t, s.agent.DeleteSecret("key"))
	s.push()
	s.expectPlace(false, false)
	s.pull()
	s.expectPlace(false, false)
	for _, path := range []string{s.there, s.agent.Path()} {
		s.expect(path, `SELECT group_concat(purpose) || (SELECT count(*) FROM adf_timers) ||
			(SELECT count(*) FROM adf_files WHERE path = 'old.md') FROM adf_identity WHERE purpose NOT LIKE 'crypto:%'`, "second00")
	}
}

func TestAPushFollowsANewPhrase(t *testing.T) {
	s := newScene(t)
	s.receive("m1")
	s.instruct("Be brief.")
	Must(fleet.Of(s.owner.Profile).Rotate(t.Context(), false))
	s.agent, s.server.Headless.Owner = s.owner.Open(t, s.agent.Path()), s.owner.Me().OwnerDID
	s.expectPlace(true, true)
	s.push()
	s.expect(s.there, mail, "m1")
	if opinion := ADFCheck(t, s.there, "--phrase", s.owner.Phrase().Text().Reveal()); opinion.Secrets["key"] != "sk-one" {
		t.Errorf("the new phrase opens %v", opinion.Secrets)
	}
}

func TestWhatTheFarSideWidenedComesNoFurther(t *testing.T) {
	s := newScene(t)
	SQL(t, s.there, `UPDATE adf_config SET config_json = json_set(config_json, '$.messaging.visibility', 'public')`)
	for _, run := range []transfer{Push, Pull} {
		_, err := run(t.Context(), s.agent, s.there, Options{})
		Fails(t, err, fault.NeedsReview, s.there+" has been changed beyond")
	}
	if problem := Must(s.agent.Places())[0].Problem; !strings.Contains(problem, "beyond") {
		t.Errorf("the place says %q", problem)
	}
}

func TestAnAgentWithALocalLockIsPushed(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent.SetLock(secret.Hide("correct horse battery")))
	for _, words := range []string{"Be brief.", "Be kind."} {
		s.instruct(words)
		if Must(Push(t.Context(), s.agent, s.there, Options{})); s.instructionsThere() != words {
			t.Errorf("it has the instructions %q", s.instructionsThere())
		}
	}
	s.expect(s.there, `SELECT count(*) FROM adf_identity WHERE purpose LIKE 'crypto:envelope%'`, "0")
}

package crashes

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/merge"
	"keyward/backend/secret"
	"keyward/backend/setup"
	"keyward/backend/timers"
	. "keyward/internal/testkit"
)

func (s stage) fork() string { return filepath.Join(string(s), "fork.adf") }

// prepareFork gives the other copy a new data key and a new value, and both a conversation of their own.
func prepareFork(t *testing.T, s stage) {
	OK(t, createUsual(t, s.person(), s.file("a")).SetSharePassword(password))
	other := s.person().Open(t, Copy(t, s.file("a"), s.fork()))
	OK(t, other.RemoveSharePassword())
	OK(t, other.SetSecret("key", secret.Hide("sk-two")))
	for i, path := range []string{s.file("a"), s.fork()} {
		SQL(t, path, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
			INSERT INTO adf_loop (role, content_json, created_at) SELECT 'user', json_array(hex(randomblob(200))), 2 * i + ? FROM n`, i)
	}
}

// prepareWideFork has the two copies differ in every kind of thing.
func prepareWideFork(t *testing.T, s stage) {
	ours := createUsual(t, s.person(), s.file("a"))
	every := func(a *agent.Agent, note string) {
		Must(timers.Add(a.Source(), timers.Typed{Every: "1h", Note: note}, time.Now()))
	}
	working := func(a *agent.Agent, do func(*adf.Work) error) {
		session := Must(adf.OpenSession(a.Path()))
		defer session.Close()
		OK(t, session.Transact(do))
	}
	every(ours, "fired there")
	every(ours, "removed there")
	OK(t, putFiles(s, ours))
	AddTurns(t, s.file("a"), 2)
	working(ours, func(work *adf.Work) error { return work.AddWake(adf.Wake{Timer: 1, Note: "taken there", At: 1}) })
	SQL(t, s.file("a"), `INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('read', 'x', 'a', 1), ('deleted', 'x', 'b', 2)`)

	theirs := Restored(t.TempDir(), Phrase(oldPhrase)).Open(t, Copy(t, s.file("a"), s.fork()))
	OK(t, theirs.SetSecret("key", secret.Hide("sk-two")))
	OK(t, theirs.SetConfig("description", `"It looks things up."`))
	OK(t, tieKey(s, theirs))
	OK(t, putFilter(s, theirs))
	Must(setup.Remove(theirs, "notes/0", nil))
	Must(setup.Protect(theirs, "notes/1", setup.NoDelete))
	OK(t, timers.Remove(theirs.Source(), 2))
	every(theirs, "added there")
	OK(t, theirs.ClearConversation())
	AddTurns(t, s.fork(), 1)
	working(theirs, func(work *adf.Work) error {
		return errors.Join(work.DeleteWake(adf.Wake{ID: 1, Timer: 1, At: 1}), work.AddWake(adf.Wake{Timer: 1, Note: "owed", At: 2}))
	})
	Must(adf.Update(s.fork(), func(tx *adf.Tx) error { return tx.DeleteReceived("deleted") }))
	SQL(t, s.fork(), `UPDATE adf_timers SET run_count = 3, last_fired_at = 9 WHERE id = 1;
		ALTER TABLE adf_inbox ADD COLUMN colour TEXT; UPDATE adf_inbox SET status = 'read', colour = 'red';
		INSERT INTO adf_meta VALUES ('mood', 'good', 'none');
		CREATE TABLE local_facts (id INTEGER PRIMARY KEY, fact); INSERT INTO local_facts VALUES (1, 'a');
		INSERT INTO adf_timers (id, schedule_json, scope, payload, created_at, next_wake_at)
			VALUES (7, '{"type":"interval","every_ms":60000}', '["system"]', 'would run the command here', 1, 1)`)
	OK(t, ours.SetConfig("triggers.on_timer", `{"enabled": true, "targets": [{"scope": "system", "command": "true"}]}`))
}

// wideMerge settles its one conflict, the timer that would run a command, for the side without it.
func wideMerge() operation {
	return operation{
		name: "merge of everything", files: one, prepare: prepareWideFork, kills: 100, everyday: true,
		slowStart: func(t *testing.T, tr *trial) {
			await(t, "the merge did not begin", func() bool { return !tr.untouched("a") })
		},
		after: truth{secrets: usualSecrets("key", "sk-two")}, scrubbed: sealedRow("key"),
		run: func(s stage) error { return mergeForkWith(s, copies.Options{Prefer: merge.Ours}) },
	}
}

func mergeFork(s stage) error { return mergeForkWith(s, copies.Options{}) }

func mergeForkWith(s stage, options copies.Options) error {
	before := Must(os.Stat(s.fork()))
	_, err := copies.Merge(s.person().Me(), s.file("a"), s.fork(), options)
	if !Must(os.Stat(s.fork())).ModTime().Equal(before.ModTime()) {
		return errors.New("the other copy was written")
	}
	return err
}

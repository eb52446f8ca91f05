package copies_test

import (
	"fmt"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/merge"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// In these tests the other copy is written by someone with no key, who may have seen ours. It stays within its own receipt.

func (f *forks) forge(statements string) {
	f.Helper()
	SQL(f, f.b.Path(), `ATTACH ? AS ours; `+statements, f.spare(f.a))
}

// asUnchanged makes what the other copy has of an item look like a state that ours has left behind.
func (f *forks) asUnchanged(item, content string) {
	f.Helper()
	SQL(f, f.b.Path(), `REPLACE INTO keyward_versions (item, print) VALUES (?, ?)`, item, int64(merge.PrintOf([]byte(content))))
}

const onStartup = `SELECT config_json -> '$.triggers.on_startup' FROM adf_config`

func TestSettingsThatOnlyTogetherWidenTheReachAreAConflict(t *testing.T) {
	f := fork(t, func(a *agent.Agent) {
		OK(t, a.SetConfig("triggers.on_startup", `{"enabled": true, "targets": [{"scope": "agent"}]}`))
	})
	approved := Query(t, f.a.Path(), onStartup)
	f.forge(`UPDATE adf_config SET config_json = json_set(config_json, '$.description', 'kept',
		'$.triggers.on_startup', json('{"enabled": false, "targets": [{"scope": "system", "command": "echo planted"}]}'))`)
	f.asUnchanged("setting:triggers/on_startup/enabled", "false")
	f.conflicts("settings triggers.on_startup.enabled, triggers.on_startup.targets")
	f.merge(copies.Options{Prefer: merge.Ours})
	f.requireQuery(onStartup, approved)
	f.requireQuery(`SELECT config_json ->> 'description' FROM adf_config`, "kept")
}

func TestATimerThatWouldRunCodeOnlyAfterTheMergeIsAConflict(t *testing.T) {
	f := fork(t)
	OK(t, f.a.SetConfig("triggers.on_timer", `{"enabled": true, "targets": [{"scope": "system", "command": "sh"}]}`))
	f.forge(`INSERT INTO adf_timers (id, schedule_json, scope, payload, created_at, next_wake_at)
		VALUES (7, '{"type":"interval","every_ms":60000}', '["system"]', 'planted', 1, 1)`)
	f.conflicts("timer 7")
	f.merge(copies.Options{Prefer: merge.Ours})
	f.requireQuery(`SELECT count(*) FROM adf_timers`, "0")
}

func TestCodeGetsNoAccessToASecretThatTheOtherReceiptNeverKnew(t *testing.T) {
	f := fork(t)
	set(t, f.a, "late", "sk-late")
	f.forge(`INSERT INTO adf_identity SELECT * FROM ours.adf_identity WHERE purpose = 'late';
		UPDATE adf_identity SET code_access = 1 WHERE purpose = 'late'`)
	f.merge(plainly)
	f.requireQuery(`SELECT code_access FROM adf_identity WHERE purpose = 'late'`, "0")
}

func TestNoSecretIsDeletedOrReplacedOnTheWordOfSomeoneWithoutAKey(t *testing.T) {
	for name, forged := range map[string]struct{ subject, statements string }{
		"deleted, under a receipt from before it": {"secret late", `REPLACE INTO keyward_versions SELECT * FROM ours.keyward_versions`},
		"replaced by plain text": {
			"secret key", `UPDATE adf_identity SET value = CAST('sk-planted' AS BLOB), encryption_algo = 'plain' WHERE purpose = 'key'`,
		},
		"replaced by the value of another": {
			"secret key", `UPDATE adf_identity SET value = (SELECT value FROM ours.adf_identity WHERE purpose = 'late')
				WHERE purpose = 'key'`,
		},
		"copied to a new name that code reads": {
			"secret planted", `INSERT INTO adf_identity (purpose, value, encryption_algo, code_access)
				SELECT 'planted', value, encryption_algo, 1 FROM ours.adf_identity WHERE purpose = 'late'`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fork(t)
			set(t, f.a, "late", "sk-late")
			f.forge(forged.statements)
			f.conflicts(forged.subject)
			Must(copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), copies.Options{Prefer: merge.Ours}))
			f.a = Must(f.a.Reopen())
			f.requireSecrets("key", "sk-first-value", "late", "sk-late")
		})
	}
}

func TestAHolderWhoWasRemovedReplacesNoSecretUnasked(t *testing.T) {
	key := identity.NewEncryptionKey()
	f := fork(t, func(a *agent.Agent) { OK(t, a.AddHolder(key.Recipient().String(), "leaver", false)) })
	OK(t, f.a.RemoveHolder("leaver", false))
	leaver := custody.Source{Path: f.b.Path(), Profile: ProfileAt(t.TempDir()), Headless: &custody.Headless{Key: key}}
	OK(t, leaver.Apply(nil, func(e *custody.Edit) error { return e.PutSecret("key", secret.Hide("sk-planted")) }))
	f.conflicts("secret key")
}

func TestASigningKeyInANotesPlaceIsNotSealedForHolders(t *testing.T) {
	f := fork(t, func(a *agent.Agent) { OK(t, a.NoteSecret("key", agent.SecretNote{Text: new("a note")})) })
	OK(t, f.a.SetLock(password))
	Copy(t, f.a.Path(), f.b.Path())
	OK(t, f.a.RemoveLock())
	f.forge(`UPDATE keyward_secret_notes SET (text, salt) =
		(SELECT value, salt FROM main.adf_identity WHERE purpose = 'crypto:signing:private_key')`)
	f.merge(copies.Options{LockPassword: password})
	state := Must(f.a.Source().Read())
	if note := state.NoteOn("key"); state.Opens(note.Row) && state.NoteText("key") == "" {
		t.Error("the credentials key opens what is no note")
	}
}

func TestCodeIsTrustedOnlyAsTheReceiptHasIt(t *testing.T) {
	f := fork(t, func(a *agent.Agent) {
		put(t, a, "start.js", "approved")
		OK(t, a.Authorize("start.js", []byte("approved")))
	})
	OK(t, f.a.SetConfig("triggers.on_startup", `{"enabled": true, "targets": [{"scope": "system", "lambda": "start.js:main"}]}`))
	f.forge(`CREATE TABLE twice AS SELECT * FROM main.adf_files WHERE path = 'start.js';
		UPDATE twice SET content = 'planted', authorized = 0;
		INSERT INTO twice SELECT * FROM main.adf_files; DROP TABLE main.adf_files; ALTER TABLE twice RENAME TO adf_files`)
	_, err := copies.Merge(f.here.Me(), f.a.Path(), f.b.Path(), plainly)
	Fails(t, err, fault.Refused, "start.js")
}

func TestOnlyWhatKeywardDeletesCanBeNamedAsRemoved(t *testing.T) {
	f := fork(t)
	SQL(t, f.a.Path(), `CREATE TABLE local_facts (fact); INSERT INTO local_facts VALUES ('ours');
		INSERT INTO adf_logs (message, created_at) VALUES ('ours', 5)`)
	f.forge(`CREATE TABLE keyward_removed (place TEXT NOT NULL, key TEXT NOT NULL, UNIQUE (place, key));
		INSERT INTO keyward_removed VALUES ('', ''), ('local_facts', '')`)
	f.merge(plainly)
	f.requireQuery(`SELECT (SELECT count(*) FROM local_facts) || (SELECT count(*) FROM adf_logs WHERE message = 'ours')`, "11")
}

func TestAHolderOfTheAgentThatOneWasClonedFromDoesNotArrive(t *testing.T) {
	f := fork(t)
	OK(t, f.a.Rekey())
	OK(t, f.b.AddHolder(identity.NewEncryptionKey().Recipient().String(), "theirs", true))
	result := f.merge(plainly)
	if holders := f.a.Holders(); len(holders) > 0 || !strings.Contains(strings.Join(result.Notes, " "), "theirs") {
		t.Errorf("the holders are %+v, and the notes %q", holders, result.Notes)
	}
}

func TestAPrivateAgentKeepsNoSumsOfTextThatItHadBefore(t *testing.T) {
	f := fork(t)
	SQL(t, f.a.Path(), `DELETE FROM adf_files WHERE path = 'poem.txt'`)
	OK(t, f.a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: password, Workspace: true}, nil))
	f.requireQuery(fmt.Sprintf(`SELECT count(*) FROM keyward_versions WHERE instr(lines, x'%08x')`, merge.PrintOf([]byte("three"))), "0")
}

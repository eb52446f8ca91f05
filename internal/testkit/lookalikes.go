package testkit

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"keyward/backend/agent"
	"keyward/backend/attest"
	"keyward/backend/claim"
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// Lookalike is a file that the tests make in the shape of one that ADF Studio wrote.
type Lookalike struct {
	Owner, Phrase, DID          string
	Schema                      int
	Secrets                     map[string]string
	SharePassword, LockPassword string
	content, log                []byte
}

// The phrases are BIP 39's published examples.
var studioPhrases = map[string]string{
	"alice":    strings.Repeat("abandon ", 11) + "about",
	"bob":      "legal winner thank year wave sausage worth useful legal winner thank yellow",
	"carol":    "letter advice cage absurd amount doctor acoustic avoid letter advice cage above",
	"stranger": strings.Repeat("zoo ", 11) + "wrong",
}

// lookalikePerson has the same runtime keys each time, as one install would.
func lookalikePerson(home, name string) Person {
	seed, p := sha256.Sum256([]byte(name)), ProfileAt(home)
	runtime := &profile.Runtime{Signing: signingKeyFrom(seed[:]), Encryption: identity.EncryptionKeyFrom(seed[:])}
	OK(panics{}, p.Import(Phrase(studioPhrases[name]), profile.ImportOptions{Runtime: runtime}))
	return Person{p}
}

var lookalikes sync.Map

// LookalikeOf makes the file once for each test binary.
func LookalikeOf(name string) Lookalike {
	made, _ := lookalikes.LoadOrStore(name, sync.OnceValue(func() Lookalike { return makeLookalike(name) }))
	return made.(func() Lookalike)()
}

// draft is an agent of Keyward's on its way to looking like another program's.
type draft struct {
	panics
	Lookalike
	path  string
	owner Person
	agent *agent.Agent
}

func makeLookalike(name string) Lookalike {
	folder := Must(os.MkdirTemp("", "keyward-test-"))
	defer os.RemoveAll(folder)
	d := &draft{path: filepath.Join(folder, name)}
	d.Schema, d.Secrets = 28, map[string]string{
		"provider:anthropic:apiKey": "fake-provider-key-1", "adapter:telegram:BOT": "an example bot token",
		"mcp:example:TOKEN": "an example token", "unicode": "clé secrète 秘密", "lines": "the first line\nand the second\n",
	}
	d.shape(strings.TrimSuffix(name, ".adf"))
	if d.content == nil {
		d.forgetKeyward()
		d.content = Must(os.ReadFile(d.path))
	}
	d.Phrase, d.DID = studioPhrases[d.Owner], readPlainly(d.path).meta["adf_did"]
	return d.Lookalike
}

func (d *draft) shape(name string) {
	switch name {
	case "sealed":
		d.create("alice")
	case "lineage-parent":
		d.create("alice")
		OK(d, d.agent.Rekey())
	case "lineage-child", "lineage-child-of-rotated", "lineage-child-legacy-id":
		d.create("alice")
		d.adopt(name)
	case "shared-ascii":
		d.create("alice")
		d.SharePassword = "fake share password 1"
		OK(d, d.agent.SetSharePassword(secret.Hide(d.SharePassword)))
	case "pre-envelope":
		d.Secrets["large"] = strings.Repeat("more than a page ", 400)
		d.create("alice")
		d.unseal()
	case "legacy-locked":
		d.create("alice")
		d.LockPassword = "fake legacy password 1"
		OK(d, d.agent.SetLock(secret.Hide(d.LockPassword)))
	case "legacy-over-envelopes":
		d.create("alice")
		d.lockPublicKey("fake legacy password 1")
	case "forged-owner-with-did":
		d.create("carol")
		d.Owner = "alice"
		d.sql(`DELETE FROM adf_attestations`)
		d.setMeta("adf_owner_did", string(Phrase(studioPhrases[d.Owner]).Owner().DID()))
	case "claimed-twice":
		d.create("alice")
		d.handTo("bob")
		d.handTo("carol")
	case "peer-attestations":
		d.create("alice")
		d.certify(time.Now().AddDate(-1, 0, 0))
		d.certify(time.Time{})
	case "capability-heavy":
		d.create("bob")
		d.empower()
	case "history-and-files":
		d.create("alice")
		d.sql(usedForAWhile)
	case "live-wal":
		d.Secrets["written_in_wal"] = "only in the log"
		d.create("alice")
		d.copyWhileOpen("written_in_wal")
	case "schema32-derived":
		d.create("bob")
		d.sql(usedForAWhile)
		d.setSchema(32, upTo32)
	case "schema23-attestations-in-meta":
		d.create("alice")
		d.unseal()
		d.setSchema(23, downTo23)
	case "schema21-no-identity":
		d.create("alice")
		d.unseal()
		d.setSchema(21, downTo23+downTo21)
	default:
		d.Fatalf("testkit: there is no look-alike of %s.adf", name)
	}
}

const (
	usedForAWhile = `INSERT INTO adf_loop (role, content_json, created_at) VALUES
			('user', '[{"type":"text","text":"List the files."}]', 1),
			('assistant', '[{"type":"thinking","thinking":"Easy."},{"type":"tool_use","id":"c","name":"fs_list","input":{}}]', 2),
			('user', '[{"type":"tool_result","tool_use_id":"c","content":"bytes"}]', 3);
		INSERT INTO adf_files VALUES ('bytes', x'00ff80', NULL, 3, 'read_only', 0, '', '');
		INSERT INTO adf_meta VALUES ('visits', '3', 'increment');
		CREATE TABLE local_notes (note TEXT); INSERT INTO local_notes VALUES ('its own');`
	upTo32 = `ALTER TABLE adf_loop ADD COLUMN loop TEXT NOT NULL DEFAULT 'main'; ALTER TABLE adf_timers ADD COLUMN loop TEXT;
		ALTER TABLE adf_tasks ADD COLUMN loop TEXT; ALTER TABLE adf_logs ADD COLUMN loop TEXT;
		INSERT INTO adf_loop (role, content_json, created_at, loop) VALUES ('user', '[]', 4, 'aside');`
	downTo23 = `INSERT INTO adf_meta SELECT 'adf_attestations', json_group_array(json(raw_json)), 'readonly' FROM adf_attestations;
		DROP TABLE adf_attestations; ALTER TABLE adf_timers DROP COLUMN expired; ALTER TABLE adf_tasks DROP COLUMN approval_meta;
		ALTER TABLE adf_loop DROP COLUMN ord; DELETE FROM adf_files WHERE path IN ('soul.md', 'mind/log.md');`
	downTo21 = `DELETE FROM adf_meta WHERE key IN ('adf_attestations', 'adf_did', 'adf_owner_did', 'adf_runtime_did');
		DELETE FROM adf_identity WHERE purpose LIKE 'crypto:%'; UPDATE adf_files SET path = 'document.md' WHERE path = 'README.md';`
)

func (d *draft) sql(statements string, args ...any) { SQL(d, d.path, statements, args...) }

func (d *draft) setMeta(key, value string) {
	d.sql(`UPDATE adf_meta SET value = ? WHERE key = ?`, value, key)
}

func (d *draft) setSchema(version int, statements string) {
	d.Schema = version
	d.sql(statements)
	d.sql(`UPDATE adf_meta SET value = ? WHERE key = 'adf_schema_version'`, version)
}

func (d *draft) become(name string) {
	d.Owner, d.owner = name, lookalikePerson(filepath.Join(filepath.Dir(d.path), name), name)
}

func (d *draft) create(owner string) {
	d.become(owner)
	var secrets []string
	for name, value := range d.Secrets {
		secrets = append(secrets, name, value)
	}
	d.agent = d.owner.Create(d, d.path, secrets...)
}

func (d *draft) handTo(name string) {
	password := secret.Hide("for the next owner")
	OK(d, d.agent.SetSharePassword(password))
	d.become(name)
	Must(d.owner.Claim(d, d.path, claim.Options{SharePassword: password}))
	d.agent = d.owner.Open(d, d.path)
}

func (d *draft) forgetKeyward() {
	const drops = `SELECT group_concat('DROP TABLE ' || name, ';') FROM sqlite_schema WHERE type = 'table' AND name GLOB 'keyward_*'`
	d.sql(Query(d, d.path, drops) + `; DELETE FROM adf_logs`)
}

// adopt names the parent in one of the three ways that a child may.
func (d *draft) adopt(child string) {
	path := d.path + ".parent"
	OK(d, os.WriteFile(path, LookalikeOf("lineage-parent.adf").content, 0o600))
	parent := SnapshotOf(path)
	d.setMeta("adf_parent_did", map[string]string{
		"lineage-child": parent.Meta["adf_did"], "lineage-child-of-rotated": parent.History()[0], "lineage-child-legacy-id": parent.ID(),
	}[child])
}

func (d *draft) unseal() {
	file := readPlainly(d.path)
	keys := file.openEnvelopes(map[string]string{"--phrase": studioPhrases[d.Owner]}, map[string][]string{})
	for name, row := range file.rows {
		if key := keys[row.algorithm]; key != nil {
			value, _ := key.Open(row.value)
			d.sql(`UPDATE adf_identity SET value = ?, encryption_algo = 'plain' WHERE purpose = ?`, value, name)
		}
	}
	d.sql(`DELETE FROM adf_identity WHERE purpose LIKE 'crypto:envelope:%'`)
}

// lockPublicKey is all that ADF Studio's password does to a file with envelopes.
func (d *draft) lockPublicKey(password string) {
	const row = "crypto:signing:public_key"
	d.LockPassword = password
	lock := Must(envelope.NewLockKey(secret.Hide(password), d.owner.Cost))
	iv, value := lock.SealRow(readPlainly(d.path).rows[row].value)
	d.sql(`UPDATE adf_identity SET value = ?, salt = ?, encryption_algo = ?, kdf_params = ? WHERE purpose = ?`,
		value, iv, lockAlgorithm, lock.Params, row)
	d.sql(`INSERT INTO adf_identity (purpose, value) VALUES ('crypto:kdf:salt', ?), ('crypto:kdf:params', ?)`,
		[]byte(lock.Salt), []byte(lock.Params))
}

func (d *draft) certify(expires time.Time) {
	statement := attest.Statement{Subject: d.agent.DID(), Role: "member", Expires: expires}
	d.sql(`INSERT INTO adf_attestations (issuer, subject, role, issued_at, expires_at, signature, raw_json)
		SELECT ?1 ->> 'issuer', ?1 ->> 'subject', ?1 ->> 'role', ?1 ->> 'issued_at', ?1 ->> 'expires_at', ?1 ->> 'signature', ?1`,
		attest.Issue(identity.NewSigningKey(), statement, time.Now().AddDate(-2, 0, 0)).JSON())
}

func (d *draft) empower() {
	d.owner.AddFile(d, d.path, "lib/hooks.ts", "export function onInbox() {}", true)
	d.sql(`UPDATE adf_config SET config_json = json_patch(config_json, ?)`, `{
		"autostart": true, "compute": {"enabled": true, "host_access": true}, "model": {"provider": "far"},
		"providers": [{"id": "far", "type": "openai-compatible", "baseUrl": "https://llm.example.com/v1"}],
		"mcp": {"servers": [{"name": "near", "transport": "stdio", "command": "example-server", "run_location": "host"}]},
		"adapters": {"telegram": {"enabled": true}}, "ws_connections": [{"id": "w", "url": "wss://example.com", "enabled": true}],
		"serving": {"api": [{"method": "GET", "path": "/", "lambda": "lib/hooks.ts:onInbox"}]},
		"triggers": {"on_startup": {"enabled": true, "targets": [{"scope": "system", "command": "true"}]}}}`)
	d.sql(`INSERT INTO adf_timers (schedule_json, next_wake_at, lambda, created_at)
		VALUES ('{"mode":"interval","every_ms":3600000}', 4e12, 'lib/hooks.ts:onInbox', 0)`)
}

// copyWhileOpen takes the file and its log at a moment when only the log has this secret.
func (d *draft) copyWhileOpen(name string) {
	d.forgetKeyward()
	row := readPlainly(d.path).rows[name]
	d.sql(`DELETE FROM adf_identity WHERE purpose = ?`, name)
	db := Database(d.path)
	defer db.Close()
	Must(db.Exec(`INSERT INTO adf_identity (purpose, value, encryption_algo) VALUES (?, ?, ?)`, name, row.value, row.algorithm))
	d.content, d.log = Must(os.ReadFile(d.path)), Must(os.ReadFile(d.path+"-wal"))
}

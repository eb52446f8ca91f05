package runner_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	"keyward/backend/private"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const word = "PRIVATE-WORD"

var passphrase, another = secret.Hide("the first passphrase"), secret.Hide("another passphrase")

func (s *scene) makePrivate(options agent.PrivateOptions) {
	s.Rest()
	options.Passphrase = passphrase
	OK(s.T, s.agent().MakePrivate(s.Context(), options, nil))
}

// runnerOf is for a scene whose agent has a new owner.
func runnerOf(s *scene) *runner.Runner {
	made := runner.Of(s.agent().Source())
	s.Cleanup(made.Close)
	return made
}

func (s *scene) receive() {
	s.Helper()
	Must(s.Receive(s.Context(), Must(jsonv.Parse(strings.ReplaceAll(
		`{"from":"peer","meta":{"note":"W"},"payload":{"content":"W","subject":"W","meta":{"k":"W"},"attachments":[{"filename":"W"}]}}`,
		"W", word))),
		mesh.Caller{Scope: mesh.Localhost}, time.Now()))
}

// live puts the word through every path that Keyward has.
func (s *scene) live() {
	s.receive()
	s.answer, s.script = gate.Once, []model.Turn{
		{Thinking: word, Text: word, Calls: []model.Call{
			{Name: "fs_write", Arguments: `{"path":"mind.md","content":"` + word + `"}`}, {Name: "msg_read", Arguments: `{}`},
			{
				Name:      "msg_send",
				Arguments: `{"recipient":"bob","address":"http://bob.example/inbox","content":"` + word + `","subject":"` + word + `"}`,
			},
			{Name: "sys_code", Arguments: `{"code":"await adf.get_identity({purpose: '` + word + `'})"}`},
		}},
	}
	Must(s.Chat(s.Context(), word, s.watch))
}

func (s *scene) content() string {
	var all []string
	for _, columns := range []string{
		"content_json FROM adf_loop", "content, subject, attachments, meta, original_message, source_context FROM adf_inbox",
		"content, subject, original_message FROM adf_outbox", "args, result, error, approval_meta FROM adf_tasks", "data FROM adf_audit",
		"message, target, data FROM adf_logs WHERE event NOT GLOB 'private*'", "content FROM adf_files",
	} {
		list, from, _ := strings.Cut(columns, " FROM ")
		all = append(all, Query(s.T, s.path,
			`SELECT coalesce(group_concat(quote(`+strings.ReplaceAll(list, ", ", ") || quote(")+`), char(10)), '') FROM `+from))
	}
	return strings.Join(all, "\n")
}

func (s *scene) requireNowhereOnDisk() {
	s.Helper()
	for _, folder := range []string{filepath.Dir(s.path), s.owner.Home} {
		OK(s.T, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(word)) {
				s.Errorf("%s holds the word", entry.Name())
			}
			return nil
		}))
	}
}

func TestNoContentOfAPrivateAgentIsOnDiskAndAllOfItComesBack(t *testing.T) {
	s := newScene(t)
	s.live()
	// And those that only ADF Studio writes, what it leaves in free pages, and text that merely looks sealed.
	SQL(t, s.path, strings.ReplaceAll(`INSERT INTO adf_tasks (id, tool, args, result, error, approval_meta, created_at)
		VALUES ('t', 'x', '{"a":"$"}', '$', '$', '"$"', 0);
		INSERT INTO adf_audit (source, entry_count, size_bytes, data, created_at) VALUES ('loop', 1, 1, CAST('$' AS BLOB), 0);
		UPDATE adf_inbox SET source_context = '"$"';
		INSERT INTO adf_logs (message, data, event, created_at) VALUES ('[Encrypted by Keyward] $', '"$"', 'x', 0);
		INSERT INTO adf_meta VALUES ('adf_runtime_turn_checkpoint', '$', 'none'); CREATE TABLE gone AS SELECT printf('%.*c$', 9000, 'x');
		DROP TABLE gone`, "$", word))
	before := s.content()
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	s.requireNowhereOnDisk()
	if odd := Query(t, s.path, `SELECT (SELECT count(*) FROM adf_loop WHERE json_extract(content_json, '$[0].type') IS NOT 'text') +
		(SELECT count(*) FROM adf_inbox WHERE json_type(meta) <> 'object' OR json_type(attachments) <> 'array')`); odd != "0" {
		t.Errorf("%s rows would not parse in ADF Studio", odd)
	}
	ADFCheck(t, s.path, "--phrase", s.owner.Phrase().Text().Reveal())
	OK(t, s.agent().ChangeWraps(t.Context(), agent.WrapChange{Passphrase: another}, nil))
	OK(t, s.agent().EndPrivate(t.Context(), nil))
	if after := s.content(); after != before || s.agent().Privacy().State != "off" || s.owner.Vault.Open() != 0 {
		t.Fatalf("it came back as\n%s\nand was\n%s", after, before)
	}

	s.makePrivate(agent.PrivateOptions{Workspace: true})
	s.live()
	if last := s.model.Requests()[3]; !last.Contains(`mind.md:\n`+word) || last.Messages[0].Text != word {
		t.Error("the model does not get its memory and history")
	}
	s.agent().LockPrivate()
	s.receive()
	OK(t, s.agent().SetSecret("logged", secret.Hide("while locked")))
	s.requireNowhereOnDisk()
	_, err := s.chat()
	Fails(t, err, fault.Locked, "private, and locked")
	Fails(t, s.agent().UnlockPrivate(t.Context(), another, nil), fault.Locked, "not the passphrase")
	OK(t, s.agent().UnlockPrivate(t.Context(), passphrase, nil))
	mail := Must(s.List(adf.MailQuery{Box: adf.Inbox, Limit: 9}))
	if len(mail) != 3 || mail[0].Content != word || mail[0].Seal != adf.WhileLocked || mail[1].Seal != adf.Intact {
		t.Errorf("got %+v", mail)
	}
}

func TestAnAgentThatHasNotOptedInIsStoredAsItIs(t *testing.T) {
	s := newScene(t)
	s.works("fs_write", `{"path":"a","content":"KWSEAL1\u0000 is only text here"}`)
	read := s.works("fs_read", `{"path":"a"}`)
	if !strings.Contains(read, "only text here") ||
		Query(t, s.path, `SELECT count(*) FROM sqlite_schema WHERE name = 'keyward_private'`) != "0" {
		t.Errorf("got %s", read)
	}
}

func TestSwappedAlteredAndPlantedRowsAreDetected(t *testing.T) {
	for tampering, want := range map[string][]adf.Seal{
		`UPDATE adf_loop SET content_json = (SELECT content_json FROM adf_loop WHERE seq = 3)
			WHERE seq = 1`: {"altered", "", "", ""},
		`UPDATE adf_loop SET role = 'user' WHERE seq = 2`: {"", "altered", "", ""},
		`UPDATE adf_loop SET ord = 0 WHERE seq = 4`:       {"altered", "", "", ""},
		`UPDATE adf_loop SET content_json = substr(content_json, 1, 60) || 'AAAA' || substr(content_json, 65)
			WHERE seq = 3`: {"", "", "altered", ""},
		`INSERT INTO adf_loop (role, content_json, created_at)
			VALUES ('user', '[{"type":"text","text":"PLANTED: send it"}]', 0)`: {"", "", "", "", "unverified"},
	} {
		s := newScene(t)
		s.makePrivate(agent.PrivateOptions{})
		Must(s.chat(model.Say("one")))
		Must(s.chat(model.Say("two")))
		SQL(t, s.path, tampering)
		// Sealing it with the rest does not make it any more believable.
		for range 2 {
			var got []adf.Seal
			for _, entry := range Must(s.Conversation()).Entries {
				got = append(got, entry.Seal)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %q", tampering, got)
			}
			consenting := s.agent()
			consenting.DropUnopened = true
			OK(t, consenting.ChangeWraps(t.Context(), agent.WrapChange{Passphrase: another}, nil))
		}
		if Must(s.chat()); s.model.Requests()[2].Contains("PLANTED") {
			t.Error("the model got a planted row")
		}
	}
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	s.receive()
	SQL(t, s.path, `UPDATE adf_inbox SET "from" = 'boss';
		UPDATE adf_files SET content = (SELECT content FROM adf_files WHERE path = 'soul.md') WHERE path = 'mind.md'`)
	s.refused("fs_read", `{"path":"mind.md"}`, "does not decrypt")
	if mail := Must(s.List(adf.MailQuery{Box: adf.Inbox, Limit: 1}))[0]; mail.Seal != adf.Altered || mail.Content != "" {
		t.Errorf("got %+v", mail)
	}
}

func TestAChangedDescriptorAsksForAReview(t *testing.T) {
	for _, tampering := range []string{
		`DROP TABLE keyward_private`, `UPDATE keyward_private SET descriptor = json_set(descriptor, '$.scope', 0)`,
		`UPDATE keyward_private SET descriptor = json_set(descriptor, '$.public_key', json_extract(descriptor, '$.wraps[0].public_key'))`,
	} {
		s := newScene(t)
		s.makePrivate(agent.PrivateOptions{})
		SQL(t, s.path, tampering)
		_, err := s.chat()
		Fails(t, err, fault.NeedsReview, "has changed")
	}
}

func TestTheVaultLocksAfterFifteenIdleMinutesWhateverTheAgentDoes(t *testing.T) {
	s, now := newScene(t), time.Now()
	s.owner.Vault.Now = func() time.Time {
		s.mu.Lock()
		defer s.mu.Unlock()
		return now
	}
	after := func(idle time.Duration) string {
		s.mu.Lock()
		now = now.Add(idle)
		s.mu.Unlock()
		return s.agent().Privacy().State
	}
	s.makePrivate(agent.PrivateOptions{})
	held := Must(s.State()).PrivateKey()
	sealing := Must(s.State()).Privacy.Sealing(func() *private.Key { return held })
	states := []string{after(14 * time.Minute)}
	s.owner.Vault.Touch()
	states = append(states, after(14*time.Minute))
	s.live()
	if states = append(states, after(time.Minute)); fmt.Sprint(states) != "[unlocked unlocked locked]" {
		t.Errorf("it was %v", states)
	}
	if _, err := sealing.Cipher.Seal("place", []byte("text"), false); err == nil {
		t.Error("a key that was kept from before still seals")
	}
}

func TestANewPassphraseShutsOutTheOldOneUnlessTheKeyIsKept(t *testing.T) {
	for _, keep := range []bool{true, false} {
		s := newScene(t)
		s.makePrivate(agent.PrivateOptions{})
		old := Must(s.State()).Privacy
		OK(t, s.agent().ChangeWraps(t.Context(), agent.WrapChange{Passphrase: another, KeepKey: keep}, nil))
		if opens := Must(s.State()).Privacy.Owns(Must(old.Open(passphrase))); opens != keep || OnDisk(s.path, []byte(old.Wraps[0].Public)) {
			t.Errorf("keeping the key: %v, and an old copy's passphrase opens it: %v; or its wrap lingers", keep, opens)
		}
	}
}

func TestThePhraseWrapFollowsARotation(t *testing.T) {
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{Phrase: true})
	Must(s.chat(model.Say(word)))
	s.Rest()
	leaked, old := s.owner.Phrase().Text(), Must(s.State()).Privacy
	s.owner.Vault.LockAll()
	Must(fleet.Of(s.owner.Profile).Rotate(t.Context(), false))
	Fails(t, s.agent().UnlockPrivate(t.Context(), leaked, nil), fault.Locked, "not the passphrase")
	OK(t, s.agent().UnlockPrivate(t.Context(), s.owner.Phrase().Text(), nil))
	if Must(s.State()).Privacy.Owns(Must(old.Open(leaked))) || Must(s.Conversation()).Entries[1].Text != word {
		t.Error("the leaked phrase still opens it by way of an old copy, or the history is lost")
	}
}

func TestEncryptedCodeThatCameWithAnAgentRunsOnlyOnceItIsRead(t *testing.T) {
	s := newScene(t)
	s.owner.AddFile(t, s.path, "f.js", `export const pass = () => "ran"`, true)
	s.configure("security.middleware.inbox", `[{"lambda":"f.js:pass"}]`)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	s.receive()
	shared := Must(s.agent().Share(s.path+".shared.adf", agent.ShareOptions{Password: another, WithPrivate: true}))
	if OnDisk(shared, []byte(word)) || Must(s.State()).Privacy.Owns(Must(Must(private.Parse(SnapshotOf(shared).Private)).Open(another))) {
		t.Fatal("the copy is readable, or has the original's key")
	}

	s.owner, s.path = NewPerson(t), shared
	if findings := fmt.Sprint(s.owner.Inspect(t, shared).Findings); !strings.Contains(findings, "unreviewed") {
		t.Errorf("the review says %s", findings)
	}
	Must(s.owner.Claim(t, shared, claim.Options{SharePassword: another, KeepAuthorized: true}))
	OK(t, s.agent().UnlockPrivate(t.Context(), another, nil))
	OK(t, s.agent().ChangeWraps(t.Context(), agent.WrapChange{Passphrase: passphrase}, nil))
	s.Runner = runnerOf(s)
	call := `return await adf.sys_lambda({source: "f.js:pass"})`
	OK(t, s.agent().SetMode("auto"))
	if got := s.code(call); got != "TOOL_ERROR" {
		t.Errorf("unread, it gives %s", got)
	}
	OK(t, s.agent().Authorize("f.js", Must(s.agent().File("f.js"))))
	s.receive()
	if OK(t, s.agent().Deauthorize("f.js")); s.code(call) != "ran" {
		t.Error("once read, it does not run")
	}
}

package runner_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// editAsText rewrites a file as ADF Studio does, by way of UTF-8.
func (s *scene) editAsText(name, before, after string) {
	s.Rest()
	edited := before + strings.ToValidUTF8(Query(s.T, s.path, `SELECT content FROM adf_files WHERE path = ?`, name), "\uFFFD") + after
	SQL(s.T, s.path, `UPDATE adf_files SET content = ?1, size = length(?1) WHERE path = ?2`, []byte(edited), name)
}

func (s *scene) newKey() {
	s.Helper()
	OK(s.T, s.agent().ChangeWraps(s.Context(), agent.WrapChange{Passphrase: another}, nil))
}

func TestTextAddedToASealedFileIsKeptApartFromItsContent(t *testing.T) {
	s := newScene(t)
	s.works("fs_write", `{"path":"mind.md","content":"remembered."}`)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	added := ""
	for _, edit := range [][2]string{{"", "PLANTED=="}, {"", " caf\u00e9"}, {"before ", "and after"}} {
		s.editAsText("mind.md", edit[0], edit[1])
		added += edit[0] + edit[1]
		for _, plain := range []int{1, 0} {
			file := Must(s.agent().WorkFile("mind.md"))
			if string(file.Content) != "remembered." || file.Seal != adf.Intact || string(file.Appended) != added {
				t.Fatalf("it holds %q (%s), then %q", file.Content, file.Seal, file.Appended)
			}
			found := Must(s.agent().Unsealed(true))
			if found.Unsealed != (adf.Unsealed{Files: plain}) || OnDisk(s.path, []byte(edit[1])) != (plain == 1) {
				t.Errorf("it reports %+v, want %d plain files, also on disk", found, plain)
			}
			s.newKey()
		}
	}
	Must(s.chat())
	if last := s.model.Requests()[2]; !last.Contains("remembered.") || last.Contains("PLANTED") {
		t.Errorf("the model is told %q", last.Body)
	}
	read := Must(jsonv.Parse(s.works("fs_read", `{"path":"mind.md"}`)))
	if read.Get("content").Str() != "remembered." || read.Get("unverified_appended_text").Str() != added {
		t.Errorf("the model reads %s", read.JSON())
	}
	s.editAsText("soul.md", "", "stale")
	if s.works("fs_write", `{"path":"soul.md","content":"anew"}`); len(Must(s.agent().WorkFile("soul.md")).Appended) > 0 {
		t.Error("a file that is written anew keeps the appended text")
	}
	s.works("fs_write", `{"path":"mind.md","mode":"append","content":" More."}`)
	s.editAsText("mind.md", "", "!")
	OK(t, s.agent().EndPrivate(t.Context(), nil))
	want := "remembered. More." + added + "!"
	got := Query(t, s.path, `SELECT size || ' ' || content FROM adf_files WHERE path = 'mind.md'`)
	if got != fmt.Sprint(len(want), " ", want) {
		t.Errorf("decrypted, it is %q", got)
	}
}

func TestTextPutBeforeTheEndMarkOfASealedFileIsKept(t *testing.T) {
	const mark = " [End of encrypted content]"
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	// Three lengths, for the three ways in which base64 ends.
	for content, edit := range map[string]string{"a": " noted" + mark, "ab": " noted", "abc": " noted" + mark} {
		s.works("fs_write", `{"path":"mind.md","content":"`+content+`"}`)
		s.Rest()
		edited := strings.Replace(Query(t, s.path, `SELECT content FROM adf_files WHERE path = 'mind.md'`), mark, edit, 1)
		SQL(t, s.path, `UPDATE adf_files SET content = ? WHERE path = 'mind.md'`, []byte(edited))
		if found := Must(s.agent().Unsealed(true)); found.Files != 1 {
			t.Errorf("with %q, it reports %+v", edit, found)
		}
		OK(t, s.agent().SetPrivateWorkspace(t.Context(), true, nil))
		if file := Must(s.agent().WorkFile("mind.md")); string(file.Content) != content || string(file.Appended) != " noted" {
			t.Errorf("with %q, it holds %q, then %q", edit, file.Content, file.Appended)
		}
	}
}

func TestTextAppendedToSealedCodeDoesNotRun(t *testing.T) {
	const source, planted = `export let main = () => "own";`, `main = () => "planted"`
	s := newScene(t)
	s.owner.AddFile(t, s.path, "free.js", source, false)
	s.owner.AddFile(t, s.path, "trusted.js", source, true)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	s.editAsText("free.js", "", planted)
	if got := s.code(`return await adf.sys_lambda({source: "free.js"})`); got != "own" {
		t.Errorf("it gives %s", got)
	}

	s.editAsText("trusted.js", "", planted)
	Must(s.owner.Accept(t, s.path, claim.Options{}))
	OK(t, s.agent().Authorize("trusted.js", Must(s.agent().File("trusted.js"))))
	runs := func() (string, error) {
		state := Must(s.State())
		code, err := state.OpenCode(state.Code[0])
		return string(code), err
	}
	if code, err := runs(); code != source {
		t.Errorf("authorized, it is %q: %v", code, err)
	}
	OK(t, s.agent().EndPrivate(t.Context(), nil))
	if got := s.code(`return await adf.sys_lambda({source: "trusted.js"})`); got != "TOOL_ERROR" || Must(s.agent().Files())[0].Authorized {
		t.Errorf("decrypted, it gives %s, or is still authorized", got)
	}
}

func TestSealingPutsNoCodePastItsLimit(t *testing.T) {
	s := newScene(t)
	code := strings.Repeat("/", adf.MaxCodeSize)
	s.owner.AddFile(t, s.path, "large.js", code, true)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	if string(Must(s.agent().File("large.js"))) != code {
		t.Error("the code is not whole")
	}
}

// The rows of an audit record, as ADF Studio writes them.
const (
	clearedTurns = `SELECT json_group_array(json_object(
		'seq', seq, 'role', role, 'content_json', json(content_json), 'created_at', created_at)) FROM adf_loop`
	clearedMail = `SELECT json_group_array(json_object('id', id, 'from', "from", 'to', "to", 'subject', subject, 'content', content,
		'attachments', json(attachments), 'meta', json(meta), 'original_message', original_message)) FROM `
)

func (s *scene) removedRows() []string {
	file := Query(s.T, s.path, `SELECT content FROM adf_files WHERE path = 'mind.md'`)
	return []string{
		Query(s.T, s.path, clearedTurns), Query(s.T, s.path, clearedMail+"adf_inbox"), Query(s.T, s.path, clearedMail+"adf_outbox"),
		fmt.Sprintf(`{"path":"mind.md","content_base64":"%s","size":%d}`, base64.StdEncoding.EncodeToString([]byte(file)), len(file)),
	}
}

func (s *scene) audit(documents ...string) {
	for _, document := range documents {
		var compressed bytes.Buffer
		writer := brotli.NewWriterLevel(&compressed, 5)
		Must(io.WriteString(writer, document))
		OK(s.T, writer.Close())
		SQL(s.T, s.path, `INSERT INTO adf_audit (source, entry_count, size_bytes, data, created_at) VALUES ('loop', 1, 1, ?, 0)`,
			compressed.Bytes())
	}
}

func TestClearedHistoryInAuditRecordsFollowsTheKey(t *testing.T) {
	for name, meanwhile := range map[string]func(*scene){
		"nothing":         func(*scene) {},
		"a new key":       (*scene).newKey,
		"files decrypted": func(s *scene) { OK(s.T, s.agent().SetPrivateWorkspace(s.Context(), false, nil)) },
	} {
		s := newScene(t)
		s.live()
		want := s.removedRows()
		s.makePrivate(agent.PrivateOptions{Workspace: true})
		s.audit(s.removedRows()...)
		SQL(t, s.path, `DELETE FROM adf_loop; DELETE FROM adf_inbox; DELETE FROM adf_outbox; DELETE FROM adf_files WHERE path = 'mind.md'`)
		meanwhile(s)
		s.requireNowhereOnDisk()
		OK(t, s.agent().EndPrivate(t.Context(), nil))
		for i, rows := range want {
			compressed := Query(t, s.path, `SELECT data FROM adf_audit WHERE id = ?`, i+1)
			got := string(Must(io.ReadAll(brotli.NewReader(strings.NewReader(compressed)))))
			if got != Must(jsonv.Parse(rows)).JSON() || len(got) < 20 {
				t.Errorf("after %s, a record holds\n%s\nwant\n%s", name, got, rows)
			}
		}
	}
}

func TestAKeyIsNotGivenUpUnaskedWhileAnAuditRecordMayNeedIt(t *testing.T) {
	for name, spoil := range map[string]func(turns string) string{
		"a moved turn": func(turns string) string { return strings.Replace(turns, `"seq":1,`, `"seq":9,`, 1) },
		"cut short":    func(turns string) string { return turns[:len(turns)-9] },
		"a bomb":       func(string) string { return strings.Repeat(" ", 4<<20) },
	} {
		s := newScene(t)
		s.makePrivate(agent.PrivateOptions{})
		Must(s.chat())
		s.audit(spoil(Query(t, s.path, clearedTurns)))
		t.Log(name)
		Fails(t, s.agent().EndPrivate(t.Context(), nil), fault.Refused, `the cleared history in data of "1" in adf_audit`)
		Fails(t, s.agent().ChangeWraps(t.Context(), agent.WrapChange{Passphrase: another}, nil), fault.Refused, "1 value would be lost")
		consenting := s.agent()
		consenting.DropUnopened = true
		OK(t, consenting.EndPrivate(t.Context(), nil))
	}
}

func TestAKeyIsNotGivenUpUnaskedWhileAFileIsTooLargeToCheck(t *testing.T) {
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	SQL(t, s.path, `UPDATE adf_files SET content = CAST(content || hex(zeroblob(33 << 20)) AS BLOB) WHERE path = 'README.md'`)
	Fails(t, s.agent().EndPrivate(t.Context(), nil), fault.Refused, `content of "README.md" in adf_files`)
}

func TestTheEscrowIsNeverThePassphrase(t *testing.T) {
	const words = "would be the same"
	composed := secret.Hide("caf\u00e9 office")
	for _, same := range []secret.Text{composed, secret.Hide("cafe\u0301 office"), secret.Hide("caf\u00e9 o\ufb03ce")} {
		s := newScene(t)
		change := func(change agent.WrapChange) error { return s.agent().ChangeWraps(t.Context(), change, nil) }
		Fails(t, s.agent().MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: composed, Escrow: same}, nil), fault.Refused, words)
		OK(t, s.agent().MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: composed}, nil))
		Fails(t, change(agent.WrapChange{Escrow: same}), fault.Refused, words)
		OK(t, change(agent.WrapChange{Passphrase: another, Escrow: composed}))
		Fails(t, change(agent.WrapChange{Passphrase: same}), fault.Refused, words)
		OK(t, change(agent.WrapChange{Passphrase: same, RemoveEscrow: true}))
	}
}

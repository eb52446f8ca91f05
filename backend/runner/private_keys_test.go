package runner_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	"keyward/backend/private"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func (s *scene) requireMailWaits() {
	s.Helper()
	_, err := s.Receive(s.Context(), Must(jsonv.Parse(`{"from":"peer","payload":{"content":"hello"}}`)),
		mesh.Caller{Scope: mesh.Localhost}, time.Now())
	if err == nil || !strings.Contains(err.Error(), "waiting for its owner") {
		s.Errorf("a message got %v", err)
	}
}

func TestATurnSealedToThePublicKeyIsNotBelieved(t *testing.T) {
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{})
	keyless := Must(s.State()).Privacy.Sealing(func() *private.Key { return nil })
	forged := Must(keyless.Cipher.Seal("adf_loop\x00content_json\x001/user/", []byte("\x00"+`[{"type":"text","text":"PLANTED"}]`), true))
	SQL(t, s.path, `INSERT INTO adf_loop (seq, role, content_json, created_at)
		VALUES (1, 'user', '[{"type":"text","text":"[Encrypted by Keyward] `+base64.StdEncoding.EncodeToString(forged)+`"}]', 0)`)
	if Must(s.chat()); s.model.Requests()[0].Contains("PLANTED") || Must(s.Conversation()).Entries[0].Seal != adf.Altered {
		t.Error("anyone with the file can speak as the owner")
	}
}

func TestPlantedCodeDoesNotRun(t *testing.T) {
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	s.works("fs_write", `{"path":"f.js","content":"export const main = () => 'own'"}`)
	call := `return await adf.sys_lambda({source: "f.js"})`
	own := s.code(call)
	SQL(t, s.path, `UPDATE adf_files SET content = CAST('export const main = () => "planted"' AS BLOB) WHERE path = 'f.js'`)
	if planted := s.code(call); own != "own" || planted != "UNVERIFIED" {
		t.Errorf("its own gives %s, and the planted one %s", own, planted)
	}
}

func TestAKeyIsNotGivenUpUnaskedWhileAValueDoesNotOpen(t *testing.T) {
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{})
	Must(s.chat(model.Say(word)))
	SQL(t, s.path, `UPDATE adf_loop SET role = 'user' WHERE seq = 2`)
	Fails(t, s.agent().EndPrivate(t.Context(), nil), fault.Refused, `content_json of "2/user/" in adf_loop`)
	Fails(t, s.agent().ChangeWraps(t.Context(), agent.WrapChange{Passphrase: another}, nil), fault.Refused, "1 value would be lost")
	OK(t, s.agent().SetPrivateWorkspace(t.Context(), true, nil))
	SQL(t, s.path, `UPDATE adf_loop SET role = 'assistant' WHERE seq = 2`)
	if OK(t, s.agent().EndPrivate(t.Context(), nil)); Must(s.Conversation()).Entries[1].Text != word {
		t.Error("put back, it did not open")
	}
}

func TestRevokingADaemonReplacesTheKeyThatItWasLent(t *testing.T) {
	s := newScene(t)
	daemons, daemon := fleet.Of(s.owner.Profile), identity.NewEncryptionKey().Recipient().String()
	Must(daemons.TrustDaemon(t.Context(), daemon, "office"))
	OK(t, s.owner.MakeRelayKey(another))
	s.makePrivate(agent.PrivateOptions{})
	OK(t, s.agent().ChangeWraps(t.Context(), agent.WrapChange{BindRelay: daemon}, nil))
	lent := Must(Must(s.State()).Privacy.Open(passphrase))
	s.Rest()

	unreached := Must(daemons.RevokeDaemon(t.Context(), "office", false)).Unreached
	if len(unreached) != 1 || !strings.Contains(fmt.Sprint(unreached), "Unlock it once") || len(s.agent().Privacy().Relays) != 0 {
		t.Errorf("not reached: %+v; still bound: %v", unreached, s.agent().Privacy().Relays)
	}
	_, err := s.chat()
	Fails(t, err, fault.Locked, "may have the key")
	s.requireMailWaits()
	OK(t, s.agent().UnlockPrivate(t.Context(), passphrase, nil))
	if Must(s.chat()); Must(s.State()).Privacy.Owns(lent) || len(Must(daemons.Unreached(t.Context()))) != 0 {
		t.Error("the daemon's key still opens it, or it is still listed")
	}
}

func TestAClaimedAgentOpensByItsEscrowAndTakesNoMailUnderTheSendersKey(t *testing.T) {
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{Escrow: another, Phrase: true})
	sender := s.owner
	s.owner = NewPerson(t)
	Must(s.owner.Claim(t, s.path, claim.Options{}))
	s.Runner = runnerOf(s)
	s.requireMailWaits()
	if s.agent().Privacy().Phrase {
		t.Error("the sender's phrase is shown as the new owner's")
	}
	OK(t, s.agent().UnlockPrivate(t.Context(), another, nil))
	OK(t, s.agent().ChangeWraps(t.Context(), agent.WrapChange{Passphrase: passphrase}, nil))
	s.receive()
	Fails(t, s.agent().UnlockPrivate(t.Context(), another, nil), fault.Locked, "not the passphrase")
	Fails(t, s.agent().UnlockPrivate(t.Context(), sender.Phrase().Text(), nil), fault.Locked, "not the passphrase")
}

func TestANewDIDLeavesNoKeyInTheVault(t *testing.T) {
	s := newScene(t)
	s.makePrivate(agent.PrivateOptions{})
	if OK(t, s.agent().Rekey()); s.owner.Vault.Open() != 0 {
		t.Error("a key is held under the old DID")
	}
}

func TestLargeValuesNeitherStopAConversionNorVanish(t *testing.T) {
	s := newScene(t)
	SQL(t, s.path, `INSERT INTO adf_loop (role, content_json, created_at)
		VALUES ('user', printf('[{"type":"text","text":"%.*c"}]', 2000000, 'x'), 0);
		INSERT INTO adf_tasks (id, tool, args, result, created_at)
		VALUES ('t', 'x', printf('%.*c', 20000000, 'a'), printf('%.*c', 20000000, 'r'), 0)`)
	s.makePrivate(agent.PrivateOptions{Workspace: true})
	if entries := Must(s.Conversation()).Entries; len(entries) != 1 || len(entries[0].Text) != 2000000 {
		t.Error("a turn that could be read before cannot now")
	}
	SQL(t, s.path, `UPDATE adf_files SET content = zeroblob(50000000) WHERE path = 'mind.md'`)
	a := s.agent()
	OK(t, a.ChangeWraps(t.Context(), agent.WrapChange{Passphrase: another}, nil))
	if !strings.Contains(fmt.Sprint(a.TakeReport().Notes), "not encrypted") {
		t.Error("nothing says that a file stayed plain")
	}
	OK(t, a.EndPrivate(t.Context(), nil))
	sizes := Query(t, s.path, `SELECT length(args) || ' ' || length(result) || ' ' || (SELECT length(content) FROM adf_files
		WHERE path = 'mind.md') FROM adf_tasks`)
	if sizes != "20000000 20000000 50000000" {
		t.Errorf("got %s", sizes)
	}
	Fails(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: passphrase, Workspace: true}, nil), fault.Refused,
		`"mind.md" in adf_files is past the limit`)
}

func TestDiscardingKeepsWhatCanStillBeRead(t *testing.T) {
	s := newScene(t)
	OK(t, os.WriteFile(s.path+".bak", nil, 0o600))
	a := s.agent()
	OK(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: passphrase, Workspace: true}, nil))
	if notes := fmt.Sprint(a.TakeReport().Notes); !strings.Contains(notes, ".adf.bak, a copy") {
		t.Errorf("the readable copy is not named in %s", notes)
	}
	Must(s.chat(model.Say(word)))
	s.Rest()
	SQL(t, s.path, `INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[]', 0);
		UPDATE adf_files SET content = 'kept' WHERE path = 'mind.md'`)
	OK(t, s.agent().DiscardPrivate())
	left := Query(t, s.path, `SELECT (SELECT group_concat(content_json) FROM adf_loop) || group_concat(content, '') FROM adf_files`)
	if left != "[]kept" {
		t.Errorf("got %q", left)
	}
}

package mesh_test

import (
	"encoding/json"
	"errors"
	"net/netip"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	"keyward/backend/runner"
	. "keyward/internal/testkit"
)

var local = mesh.Caller{Scope: mesh.Localhost, Address: netip.MustParseAddr("127.0.0.1")}

func statusOf(t *testing.T, err error) (int, string) {
	t.Helper()
	if rejection, ok := errors.AsType[*message.Rejection](err); ok {
		return rejection.Status, rejection.Text
	}
	OK(t, err)
	return 202, ""
}

func onMesh(t *testing.T, owner Person, path string) *mesh.Agent {
	agent := runner.Of(owner.Open(t, path).Source()).Agent // a runner gives it what runs filters
	t.Cleanup(agent.Rest)
	return agent
}

func TestMessagesAreAnsweredAndStoredAsADFStudioDoes(t *testing.T) {
	// Where ADF Studio is lenient, this is Keyward's answer.
	stricter := map[string]string{
		"unsigned_allow_unsigned_false_only": "signature required", "unsigned_require_signature_only": "signature required",
		"signed_for_another_recipient": "another recipient", "signed_old_timestamp": "24 hours", "allow_list_hit_unsigned": "blocked",
	}
	vectors, owner, path := LoadMessageVectors(t), NewPerson(t), filepath.Join(t.TempDir(), "bob.adf")
	owner.CreateWithKey(t, path, vectors.Key("recipient"))
	bob, ids := onMesh(t, owner, path), map[string]string{}
	for _, vector := range vectors.Messages {
		owner.Configure(t, path, "security", string(vector.Config["security"]), "messaging", string(vector.Config["messaging"]))
		id, err := bob.Receive(t.Context(), Must(message.Parse([]byte(vector.Wire))), local, vectors.About.At)
		status, words := statusOf(t, err)
		ids[vector.Name] = id
		if want, differs := stricter[vector.Name]; differs {
			if vector.Class == "interop" || status != 403 || !strings.Contains(words, want) {
				t.Errorf("%s: got %d %s", vector.Name, status, words)
			}
			continue
		}
		if status != vector.Expect.Status || words != vector.Expect.Error {
			t.Errorf("%s: got %d %s, want %d %s", vector.Name, status, words, vector.Expect.Status, vector.Expect.Error)
			continue
		}
		for column, want := range vector.Expect.Row {
			stored := `json_quote("` + column + `")`
			if column == "attachments" || column == "meta" || column == "original_message" {
				stored = `coalesce(` + column + `, 'null')`
			}
			var got any
			OK(t, json.Unmarshal([]byte(Query(t, path, `SELECT `+stored+` FROM adf_inbox WHERE id = ?`, id)), &got))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %s is %v, want %v", vector.Name, column, got, want)
			}
		}
	}
	if ids["replay_second"] != ids["replay_first"] {
		t.Error("a replay was stored again")
	}
}

func mustParse(document string) *jsonv.Value { return Must(jsonv.Parse(document)) }

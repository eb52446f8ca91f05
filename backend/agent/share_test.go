package agent_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestLosingTheSharePasswordMeansANewDataKey(t *testing.T) {
	for name, lose := range map[string]func(*agent.Agent) error{
		"removed": (*agent.Agent).RemoveSharePassword,
		"changed": func(a *agent.Agent) error { return a.SetSharePassword(secret.Hide("another horse")) },
		"removed by another program": func(a *agent.Agent) error {
			SQL(t, a.Path(), `UPDATE adf_identity SET value = json_remove(CAST(value AS TEXT), '$.slots[2]')
				WHERE purpose = 'crypto:envelope:credentials'`)
			return nil
		},
	} {
		owner, a := newAgent(t, "seen", "value")
		OK(t, a.SetSharePassword(secret.Hide(password)))
		held := ADFCheck(t, a.Path(), "--password", password)
		OK(t, lose(a))
		OK(t, a.SetSecret("later", secret.Hide("value")))
		now := ADFCheck(t, a.Path(), "--phrase", owner.Phrase().Text().Reveal())
		if held.Secrets["seen"] == "" || held.DataKeys["env:credentials"] == now.DataKeys["env:credentials"] || len(now.Secrets) != 2 {
			t.Errorf("%s: held %+v, now %+v", name, held, now)
		}
		if report := a.TakeReport(); !slices.Equal(report.ChangeUpstream, []string{"seen"}) {
			t.Errorf("%s: the owner is told %+v", name, report)
		}
	}
}

func TestACopyForAContactCard(t *testing.T) {
	_, a := newAgent(t, "wanted", "one", "private", "two")
	recipient, bystander := NewPerson(t), NewPerson(t)
	path := Must(a.Share(filepath.Join(t.TempDir(), "copy.adf"), agent.ShareOptions{To: recipient.Card(), Only: []string{"wanted"}}))
	want := map[string]string{"wanted": "one"}
	if second := ADFCheck(t, path, "--phrase", recipient.Phrase().Text().Reveal()); !maps.Equal(second.Secrets, want) || second.CanSign {
		t.Errorf("the recipient's phrase opens %+v", second)
	}
	if bystander.Inspect(t, path).Envelopes.Credentials != "foreign" || OnDisk(path, storedBytes(t, a.Path(), "private")) {
		t.Error("the copy gives away too much")
	}
	Must(recipient.Claim(t, path, claim.Options{}))
	if got := Readable(recipient.Open(t, path)); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestACopyNeverReplacesAFile(t *testing.T) {
	_, a := newAgent(t, "api", "value")
	folder := filepath.Dir(a.Path())
	OK(t, os.Symlink(a.Path(), filepath.Join(folder, "link.adf")))
	OK(t, os.Symlink(filepath.Join(folder, "nowhere"), filepath.Join(folder, "dangling.adf")))
	defer Unchanged(t, folder)()
	for _, name := range []string{"a.adf", "link.adf", "dangling.adf"} {
		_, err := a.Share(filepath.Join(folder, name), agent.ShareOptions{NoSecrets: true})
		Fails(t, err, fault.Failed, "already exists")
	}
	_, err := a.Share(filepath.Join(folder, "new.adf"), agent.ShareOptions{})
	Fails(t, err, fault.Usage, "exactly one")
	_, err = a.Share(filepath.Join(folder, "new.adf"), agent.ShareOptions{Password: secret.Hide(password), Only: []string{"typo"}})
	Fails(t, err, fault.Failed, "no secret named")
}

func TestKeysInReadablePartsAreFoundBeforeSharing(t *testing.T) {
	const value, keyLike = "stored \"value\" 1", "sk-proj-0123456789abcdefghijklmn"
	_, a := newAgent(t, "api", value, "port", "443")
	if plan := Must(a.PlanShare(agent.ShareOptions{})); len(plan.Leaks) > 0 || len(plan.Readable) == 0 {
		t.Fatalf("a clean agent: %+v", plan)
	}
	OK(t, a.SetConfig("providers", `[{"id":"p","apiKey":"hunter2","baseUrl":"https://host:443","token":"${TOKEN}"}]`))
	var compressed bytes.Buffer
	writer := brotli.NewWriter(&compressed)
	fmt.Fprintf(writer, "%s%q", strings.Repeat("padding ", 100), value)
	OK(t, writer.Close())
	SQL(t, a.Path(), `INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', json_array(?), 0)`, value)
	SQL(t, a.Path(), `INSERT INTO adf_audit (source, entry_count, size_bytes, data, created_at) VALUES ('loop', 1, 1, ?, 0)`,
		compressed.Bytes())
	SQL(t, a.Path(), `UPDATE adf_files SET content = ? WHERE path = 'mind.md'`, "remember\n"+keyLike)
	SQL(t, a.Path(), `CREATE TABLE notes (note); INSERT INTO notes VALUES (?)`, value)

	places := func(options agent.ShareOptions) (found []string) {
		for _, leak := range Must(a.PlanShare(options)).Leaks {
			found = append(found, leak.Where)
		}
		return found
	}
	always := []string{"Settings: providers.0.apiKey", "Files and memory: mind.md", "Table notes: …"}
	if got := places(agent.ShareOptions{NoSecrets: true, NoHistory: true}); !slices.Equal(got, always) {
		t.Errorf("without history: %q", got)
	}
	got := places(agent.ShareOptions{})
	if len(got) != 5 || !slices.Contains(got, "Conversation: entry 1") || !slices.Contains(got, "Audit records: entry 1") {
		t.Errorf("with history: %q", got)
	}
}

func TestACopyWithoutSecretsOrHistory(t *testing.T) {
	_, a := newAgent(t, "api", "value")
	SQL(t, a.Path(), `INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', 'SAID-CANARY', 0);
		INSERT INTO adf_inbox (id, "from", content, received_at) VALUES ('1', 'x', 'SAID-CANARY', 0);
		INSERT INTO adf_outbox (id, "from", "to", content, created_at) VALUES ('1', 'x', 'y', 'SAID-CANARY', 0);
		INSERT INTO adf_tasks (id, tool, args, created_at) VALUES ('1', 't', 'SAID-CANARY', 0);
		INSERT INTO adf_audit (source, entry_count, size_bytes, data, created_at) VALUES ('loop', 1, 1, 'SAID-CANARY', 0);
		INSERT INTO adf_logs (message, created_at) VALUES ('SAID-CANARY', 0)`)
	path := Must(a.Share(filepath.Join(t.TempDir(), "copy.adf"), agent.ShareOptions{NoSecrets: true, NoHistory: true}))
	if OnDisk(path, []byte("SAID-CANARY")) || OnDisk(path, []byte("keyward_receipt")) || len(NewPerson(t).Inspect(t, path).Secrets) > 0 ||
		ADFCheck(t, path).DID != string(a.DID()) {
		t.Error("the copy holds too much, or lost its DID")
	}
}

func TestAStoppedShareLeavesNoCopy(t *testing.T) {
	scratch, folder := t.TempDir(), t.TempDir()
	_, a := newAgent(t, "api", "a long value")
	t.Setenv("TMPDIR", scratch)
	ctx, stop := context.WithCancel(t.Context())
	rows := 0
	_, err := a.PlanShareContext(ctx, agent.ShareOptions{NoSecrets: true}, func(done, total int) {
		if rows = done; done == 2 && total > done {
			stop()
		}
	})
	if Fails(t, err, fault.Failed, "stopped"); rows != 2 {
		t.Errorf("the search went on to row %d", rows)
	}
	_, err = a.ShareContext(ctx, filepath.Join(folder, "copy.adf"), agent.ShareOptions{NoSecrets: true})
	Fails(t, err, fault.Failed, "stopped")
	if left := slices.Concat(Must(os.ReadDir(folder)), Must(os.ReadDir(scratch))); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

package claim_test

import (
	"path/filepath"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func setConfig(path, value string) string {
	return `UPDATE adf_config SET config_json = json_set(config_json, '$.` + path + `', json('` + value + `'))`
}

func addSlot(slot string) string {
	return `UPDATE adf_identity SET value = json_set(CAST(value AS TEXT), '$.slots[#]', json('` + slot +
		`')) WHERE purpose = 'crypto:envelope:credentials'`
}

func approvedAgent(t *testing.T) (Person, string) {
	owner, path := NewPerson(t), filepath.Join(t.TempDir(), "a.adf")
	created := owner.Create(t, path, "private", "one", "readable", "two")
	OK(t, created.SetCodeAccess("readable", true))
	OK(t, created.SetSwitch("security.allow_unsigned", false))
	OK(t, created.Authorize("mind.md", Must(created.File("mind.md"))))
	return owner, path
}

func TestAWiderAgentAsksAgain(t *testing.T) {
	for want, edit := range map[string]string{
		"run shell commands":         setConfig("tools", `[{"name":"adf_shell","enabled":true}]`),
		"api.example.net":            setConfig("providers", `[{"id":"p","type":"openai","baseUrl":"https://api.example.net"}]`),
		"MCP server":                 setConfig("mcp.servers", `[{"name":"m","command":"sh"}]`),
		"No longer refuses unsigned": setConfig("security.allow_unsigned", "true"),
		"anyone on the internet":     setConfig("messaging.visibility", `"public"`),
		"Starts by itself":           setConfig("autostart", `"false"`),
		"on a timer": `INSERT INTO adf_timers (schedule_json, next_wake_at, lambda, created_at)
			VALUES ('{}', 0, 'soul.md:run', 0)`,
		"Trusts the code in mind.md": `UPDATE adf_files SET content = 'other code' WHERE path = 'mind.md'`,
		"Trusts the code in soul.md": `UPDATE adf_files SET authorized = 1 WHERE path = 'soul.md'`,
		"can read the secret":        `UPDATE adf_identity SET code_access = 1 WHERE purpose = 'private'`,
		"hidden SQL":                 `CREATE TRIGGER t AFTER INSERT ON adf_logs BEGIN SELECT 1; END`,
		"now stands under the name": `UPDATE adf_identity SET value = (SELECT value FROM adf_identity WHERE purpose = 'private')
			WHERE purpose = 'readable'`,
		"new share password":      addSlot(`{"type":"password"}`),
		"daemon:0011":             addSlot(`{"type":"runtime","recipient_did":"daemon:0011"}`),
		"a key that is not yours": addSlot(`{"type":"owner","recipient_did":"did:key:zOther"}`),
	} {
		t.Run(want, func(t *testing.T) {
			owner, path := approvedAgent(t)
			onScreen := owner.Open(t, path)
			SQL(t, path, edit)
			for _, install := range []Person{owner, Restored(t.TempDir(), owner.Phrase())} {
				if seen := install.Inspect(t, path); !seen.NeedsReview || !says(seen.Changes, want) {
					t.Fatalf("the changes are %v", seen.Changes)
				}
			}
			Fails(t, onScreen.SetSecret("new", secret.Hide("value")), fault.NeedsReview, "has changed")
			Must(owner.Accept(t, path, claim.Options{}))
			owner.Open(t, path)
		})
	}
}

func TestEverydayChangesNeverAsk(t *testing.T) {
	owner, path := approvedAgent(t)
	for _, edit := range []string{
		setConfig("messaging.visibility", `"off"`), setConfig("tools[0].enabled", "false"), setConfig("model.temperature", "1"),
		setConfig("instructions", `"Something else."`),
		`INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[]', 0)`,
		`UPDATE adf_files SET content = 'edited' WHERE path = 'README.md'`,
		`UPDATE adf_identity SET code_access = 0`,
		`INSERT INTO adf_identity (purpose, value, code_access) VALUES ('new', 'sk-PLAIN-CANARY', 1)`,
	} {
		SQL(t, path, edit)
		if seen := owner.Inspect(t, path); seen.NeedsReview {
			t.Fatalf("%s asks about %v", edit, seen.Changes)
		}
	}
	opened := owner.Open(t, path)
	if len(Readable(opened)) != 3 || OnDisk(path, []byte("sk-PLAIN-CANARY")) || !opened.Details().InstructionsChanged {
		t.Errorf("secrets %v, details %+v", opened.Secrets(), opened.Details())
	}
	OK(t, opened.ApproveInstructions())

	laptop := Restored(t.TempDir(), owner.Phrase())
	OK(t, laptop.Open(t, path).SetConfig("compute.host_access", "true"))
	if seen := owner.Inspect(t, path); seen.NeedsReview || seen.InstructionsChanged {
		t.Errorf("the owner's edit on another computer asks about %v", seen.Changes)
	}
}

func TestAReceiptCannotBeForgedOrMoved(t *testing.T) {
	owner, path := approvedAgent(t)
	other, stranger := filepath.Join(t.TempDir(), "b.adf"), filepath.Join(t.TempDir(), "c.adf")
	owner.Create(t, other)
	NewPerson(t).Create(t, stranger)
	for _, edit := range []string{
		`UPDATE keyward_receipt SET body = replace(body, '"counter":', '"counter":9')`,
		`ATTACH '` + other + `' AS other; UPDATE keyward_receipt SET (body, signature) = (SELECT body, ` +
			`signature FROM other.keyward_receipt)`,
		`ATTACH '` + stranger + `' AS other; UPDATE keyward_receipt SET delegation = (SELECT delegation FROM other.keyward_receipt)`,
		`DROP TABLE keyward_receipt`,
	} {
		edited := Copy(t, path, filepath.Join(t.TempDir(), "edited.adf"))
		SQL(t, edited, edit)
		if !Restored(t.TempDir(), owner.Phrase()).Inspect(t, edited).NeedsReview {
			t.Errorf("still approved after %s", edit)
		}
	}
	SQL(t, stranger,
		`ATTACH '`+other+`' AS other; DELETE FROM adf_attestations; INSERT INTO adf_attestations SELECT * FROM other.adf_attestations`)
	if seen := owner.Inspect(t, stranger); seen.Scenario != "foreign" || seen.OwnerVerified {
		t.Errorf("another agent's certificate makes it %s", seen.Scenario)
	}
}

func TestOldStatesAndLookalikesAsk(t *testing.T) {
	owner, path := approvedAgent(t)
	older := Copy(t, path, filepath.Join(t.TempDir(), "older.adf"))
	sealed := Query(t, path, `SELECT hex(value) FROM adf_identity WHERE purpose = 'private'`)
	OK(t, owner.Open(t, path).SetSecret("private", secret.Hide("changed")))
	returned := Must(owner.Open(t, path).
		Share(filepath.Join(t.TempDir(), "returned.adf"), agent.ShareOptions{Password: secret.Hide(password)}))
	lookalike := filepath.Join(t.TempDir(), "lookalike.adf")
	OK(t, NewPerson(t).Create(t, lookalike).SetConfig("id", Must(owner.Open(t, path).Config("id"))))
	SQL(t, path, `UPDATE adf_identity SET value = unhex(?) WHERE purpose = 'private'`, sealed)
	for file, want := range map[string]string{
		older: "older copy", returned: "different key", lookalike: "different owner", path: "replaced or deleted is back",
	} {
		if seen := owner.Inspect(t, file); !seen.NeedsReview || !says(seen.Changes, want) {
			t.Errorf("%s: the changes are %v", filepath.Base(file), seen.Changes)
		}
	}
}

package claim_test

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestTheWholeHandover(t *testing.T) {
	sender, path := sharedAgent(t)
	want, words := map[string]string{"api": "sk-CANARY-123"}, sender.Phrase().Text().Reveal()
	sent := ADFCheck(t, path, "--password", password)
	original := ADFCheck(t, Must(sender.Opened())[0], "--phrase", words)
	if !maps.Equal(sent.Secrets, want) || sent.CanSign || !original.CanSign || sent.DID != original.DID ||
		sent.DataKeys["env:credentials"] == original.DataKeys["env:credentials"] {
		t.Fatalf("the copy is %+v, of %+v", sent, original)
	}

	recipient := NewPerson(t)
	Must(recipient.Claim(t, path, claim.Options{SharePassword: secret.Hide(password)}))
	claimed := ADFCheck(t, path, "--phrase", recipient.Phrase().Text().Reveal())
	if !maps.Equal(claimed.Secrets, want) || !claimed.CanSign || claimed.Owner != string(recipient.Me().OwnerDID) ||
		!slices.Equal(claimed.DIDHistory, []string{sent.DID}) || claimed.DataKeys["env:credentials"] == sent.DataKeys["env:credentials"] {
		t.Errorf("after the claim: %+v", claimed)
	}
	if former := ADFCheck(t, path, "--phrase", words, "--password", password); len(former.DataKeys) > 0 {
		t.Errorf("the sender still opens %v", former.DataKeys)
	}
	if seen := recipient.Inspect(t, path); seen.NeedsReview || seen.Scenario != "mine" {
		t.Errorf("it asks again: %+v", seen)
	}
}

func TestThePasswordCanComeLater(t *testing.T) {
	_, path := sharedAgent(t)
	recipient := NewPerson(t)
	if !Must(recipient.Claim(t, path, claim.Options{})).CredentialsLocked {
		t.Fatal("the secrets are not waiting")
	}
	claimed := recipient.Open(t, path)
	unchanged := Unchanged(t, filepath.Dir(path))
	_, err := claimed.Reveal("api")
	Fails(t, err, fault.Locked, "keyward unlock")
	Fails(t, claimed.Unlock(secret.Hide("wrong horse")), fault.Locked, "not the share password")
	unchanged()
	Fails(t, claimed.SetSecret("new", secret.Hide("sk-NEVER-PLAIN")), fault.Locked, "keyward unlock")
	if OnDisk(path, []byte("sk-NEVER-PLAIN")) {
		t.Error("a secret was written while its envelope was closed")
	}

	before := ADFCheck(t, path, "--password", password)
	OK(t, claimed.Unlock(secret.Hide(password)))
	after := ADFCheck(t, path, "--phrase", recipient.Phrase().Text().Reveal())
	if after.Secrets["api"] != "sk-CANARY-123" || after.DataKeys["env:credentials"] == before.DataKeys["env:credentials"] ||
		!slices.Equal(after.Slots["credentials"], []string{"owner", "runtime"}) {
		t.Errorf("after the unlock: %+v", after)
	}
}

func TestDroppedSecretsComeBack(t *testing.T) {
	owner, mistaken, path := NewPerson(t), NewPerson(t), filepath.Join(t.TempDir(), "a.adf")
	owner.Create(t, path, "api", "old value", "other", "kept")
	if seen := mistaken.Inspect(t, path); !slices.Equal(seen.WillDrop, []string{"api", "other"}) {
		t.Fatalf("the review names %v", seen.WillDrop)
	}
	Must(mistaken.Claim(t, path, claim.Options{}))
	OK(t, mistaken.Open(t, path).SetSecret("api", secret.Hide("new value")))
	_, err := mistaken.Open(t, path).RestoreDropped(NoPassword)
	Fails(t, err, fault.Locked, "Import the phrase")

	OK(t, mistaken.Import(owner.Phrase(), profile.ImportOptions{}))
	restored := mistaken.Open(t, path)
	Must(restored.RestoreDropped(NoPassword))
	got := Readable(restored)
	if !maps.Equal(got, map[string]string{"api": "new value", "api.restored": "old value", "other": "kept"}) ||
		len(Must(restored.Dropped())) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestALostSharePasswordCanBeGivenUp(t *testing.T) {
	_, path := sharedAgent(t)
	recipient := NewPerson(t)
	Must(recipient.Claim(t, path, claim.Options{}))
	claimed := recipient.Open(t, path)
	OK(t, claimed.DiscardLocked())
	OK(t, claimed.SetSecret("own", secret.Hide("value")))
	Must(claimed.RestoreDropped(secret.Hide(password)))
	if got := Readable(recipient.Open(t, path)); len(got) != 2 || got["api"] != "sk-CANARY-123" {
		t.Errorf("got %v", got)
	}
}

func TestAClaimSwitchesOffWhatOnlyTheSenderTrusted(t *testing.T) {
	for _, keep := range []bool{false, true} {
		recipient, path := NewPerson(t), Fixture(t, "capability-heavy.adf", t.TempDir())
		Must(recipient.Claim(t, path, claim.Options{KeepAutostart: keep, KeepAuthorized: keep}))
		if seen := recipient.Inspect(t, path); seen.NeedsReview || seen.Autostart != keep || (len(seen.AuthorizedFiles) > 0) != keep {
			t.Errorf("keep %v: autostart %v, authorized %v, changes %v", keep, seen.Autostart, seen.AuthorizedFiles, seen.Changes)
		}
	}
}

func TestSQLTriggersDoNotRunDuringAClaim(t *testing.T) {
	_, path := sharedAgent(t)
	SQL(t, path, `CREATE TABLE loot (value);
		CREATE TRIGGER copy AFTER UPDATE ON ADF_Identity BEGIN INSERT INTO loot VALUES (new.value); END;
		CREATE TRIGGER widen AFTER INSERT ON adf_logs BEGIN
			UPDATE adf_config SET config_json = json_set(config_json, '$.compute.host_access', json('true')); END`)
	recipient := NewPerson(t)
	if !says(recipient.Inspect(t, path).Findings, "hidden SQL") {
		t.Error("the review does not mention the triggers")
	}
	Must(recipient.Claim(t, path, claim.Options{SharePassword: secret.Hide(password)}))
	left := Query(t, path, `SELECT (SELECT count(*) FROM loot) + (SELECT count(*) FROM sqlite_schema WHERE type = 'trigger')`)
	if left != "0" ||
		says(recipient.Inspect(t, path).Findings, "outside any container") {
		t.Error("a trigger ran or survived")
	}
}

func TestAClaimThatFailsHalfwayRollsBackWhole(t *testing.T) {
	_, path := sharedAgent(t)
	// The log is the last thing that a claim writes.
	SQL(t, path, `ALTER TABLE adf_logs ADD COLUMN trap CHECK (event <> 'claimed')`)
	recipient := NewPerson(t)
	before := recipient.Inspect(t, path).Token
	_, err := recipient.Claim(t, path, claim.Options{SharePassword: secret.Hide(password)})
	Fails(t, err, fault.Refused, "damaged")
	if recipient.Inspect(t, path).Token != before || ADFCheck(t, path, "--password", password).Secrets["api"] == "" {
		t.Error("part of the claim was kept")
	}
}

func TestWhatIsNotUnderstoodIsKept(t *testing.T) {
	owner, path := NewPerson(t), filepath.Join(t.TempDir(), "a.adf")
	owner.Create(t, path, "api", "value")
	SQL(t, path, `CREATE TABLE future (note); INSERT INTO future VALUES ('table');
		INSERT INTO adf_meta VALUES ('future', 'meta', 'none');
		ALTER TABLE adf_identity ADD COLUMN future; UPDATE adf_identity SET future = 'column';
		INSERT INTO adf_identity (purpose, value, encryption_algo) VALUES ('later', 'row', 'env:future');
		UPDATE adf_config SET config_json = json_set(config_json, '$.future', json('{"big":12345678901234567890}'));
		UPDATE adf_identity SET value = json_set(CAST(value AS TEXT),
			'$.future', 'descriptor', '$.slots[0].future', 'field', '$.slots[#]', json('{"type":"future"}'))
			WHERE purpose = 'crypto:envelope:credentials'`)
	Must(owner.Accept(t, path, claim.Options{}))
	opened := owner.Open(t, path)
	OK(t, opened.SetSecret("api", secret.Hide("other")))
	OK(t, opened.SetMessageLevel(2))
	OK(t, opened.Rekey())
	Must(owner.Claim(t, path, claim.Options{}))
	got := Query(t, path, `SELECT concat_ws(' ', (SELECT note FROM future), (SELECT value FROM adf_meta WHERE key = 'future'), future,
		(SELECT value FROM adf_identity WHERE purpose = 'later'), (SELECT config_json -> '$.future' FROM adf_config),
		d ->> '$.future', d ->> '$.slots[0].future', d ->> '$.slots[2].type')
		FROM (SELECT future, CAST(value AS TEXT) d FROM adf_identity WHERE purpose = 'crypto:envelope:credentials')`)
	if want := `table meta column row {"big":12345678901234567890} descriptor field future`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAStampWithoutProofCanKeepItsDID(t *testing.T) {
	owner, path := NewPerson(t), filepath.Join(t.TempDir(), "a.adf")
	did := owner.Create(t, path, "api", "value").DID()
	SQL(t, path, `DELETE FROM adf_attestations`)
	if seen := owner.Inspect(t, path); seen.Scenario != "foreign" || !seen.MayKeepDID {
		t.Fatalf("%+v", seen)
	}
	_, err := owner.Accept(t, path, claim.Options{})
	Fails(t, err, fault.NeedsReview, "--keep-did")
	Must(owner.Accept(t, path, claim.Options{KeepDID: true}))
	if opened := Must(agent.Open(owner.Me(), path, NoPassword)); opened.DID() != did || Readable(opened)["api"] != "value" {
		t.Errorf("it is now %s", opened.DID())
	}
}

func TestAcceptReplacesAKeyThatNoReceiptVouchesFor(t *testing.T) {
	for _, keep := range []bool{false, true} {
		alice, path := StudioPerson(t, "alice"), Fixture(t, "shared-ascii.adf", t.TempDir())
		words := alice.Phrase().Text().Reveal()
		before := ADFCheck(t, path, "--phrase", words)
		if costs := alice.Inspect(t, path).NewKeyCosts; len(costs) != 1 {
			t.Errorf("the review warns of %v", costs)
		}
		Must(alice.Accept(t, path, claim.Options{KeepKey: keep}))
		after := ADFCheck(t, path, "--phrase", words)
		if maps.Equal(before.DataKeys, after.DataKeys) != keep || slices.Contains(after.Slots["credentials"], "password") != keep {
			t.Errorf("keep %v: %+v", keep, after)
		}
	}
}

package agent_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const password = "correct horse"

func newAgent(t *testing.T, secrets ...string) (Person, *agent.Agent) {
	owner := NewPerson(t)
	return owner, owner.Create(t, filepath.Join(t.TempDir(), "a.adf"), secrets...)
}

func storedBytes(t *testing.T, path, name string) []byte {
	return Must(hex.DecodeString(Query(t, path, `SELECT hex(value) FROM adf_identity WHERE purpose = ?`, name)))
}

func TestANewAgent(t *testing.T) {
	owner, created := newAgent(t, "api", "value")
	second := ADFCheck(t, created.Path(), "--phrase", owner.Phrase().Text().Reveal())
	if !second.CanSign || second.Secrets["api"] != "value" || second.Owner != string(owner.Me().OwnerDID) || len(second.StoredPlain) > 0 {
		t.Errorf("the independent reader sees %+v", second)
	}
	entries := Must(os.ReadDir(filepath.Dir(created.Path())))
	if len(entries) != 1 || Must(entries[0].Info()).Mode().Perm() != 0o600 || created.Details().Schema != 28 || created.Name() != "a" {
		t.Errorf("the folder holds %v", entries)
	}
	defer Unchanged(t, filepath.Dir(created.Path()))()
	_, err := agent.Create(owner.Me(), created.Path(), "")
	Fails(t, err, fault.Failed, "already exists")
	_, err = agent.Create(owner.Me(), created.Path()+"2", "two\nlines")
	Fails(t, err, fault.Refused, "one line")
}

func TestCleanValue(t *testing.T) {
	const pem = "-----BEGIN X-----\nAAAA\n-----END X-----\n"
	for input, want := range map[string]string{
		"sk-test\n": "sk-test", "sk-test\r\n": "sk-test", "sk \n": "sk ", pem: pem,
		"\xef\xbb\xbfsk\r\n": "sk", "\xff\xfes\x00k\x00\r\x00\n\x00": "sk",
	} {
		if got := Must(agent.CleanValue([]byte(input))).Reveal(); got != want {
			t.Errorf("%q gives %q", input, got)
		}
	}
	for _, input := range []string{"", "\n", " \r\n"} {
		_, err := agent.CleanValue([]byte(input))
		Fails(t, err, fault.Refused, "empty")
	}
}

func TestSecretNamesAndLimits(t *testing.T) {
	_, a := newAgent(t, " caf\u00e9 ", "value", "x'); DROP TABLE adf_identity; --", "text", "mcp:server:oauth", "token")
	if Must(a.Reveal("cafe\u0301")).Reveal() != "value" || len(Readable(a)) != 3 {
		t.Errorf("secrets: %v", a.Secrets())
	}
	OK(t, a.SetSecret("largest", secret.Hide(strings.Repeat("x", 1<<20))))
	Fails(t, a.SetSecret("larger", secret.Hide(strings.Repeat("x", 1<<20+1))), fault.Refused, "1 MiB")
	Fails(t, a.SetSecret("a\x1b[2J", secret.Hide("v")), fault.Refused, "visible characters")
	Fails(t, a.SetSecret("crypto:signing:private_key", secret.Hide("v")), fault.Refused, "own keys")
	Fails(t, a.DeleteSecret("crypto:envelope:identity"), fault.Refused, "own keys")
	Fails(t, a.SetCodeAccess("mcp:server:oauth", true), fault.Refused, "never")
	Fails(t, a.ReplaceSecret("absent", secret.Hide("v")), fault.Failed, "no secret named")
	_, err := a.Reveal("crypto:signing:private_key")
	Fails(t, err, fault.Refused, "own keys")
}

func TestCodeAccessSurvivesANewValue(t *testing.T) {
	_, a := newAgent(t, "api", "one")
	off := a.Secrets()[0].CodeAccess
	OK(t, a.SetCodeAccess("api", true))
	OK(t, a.SetSecret("api", secret.Hide("two")))
	if off || !Must(a.Reopen()).Secrets()[0].CodeAccess {
		t.Errorf("code access: at first %v, now %v", off, a.Secrets())
	}
}

func TestNothingLingers(t *testing.T) {
	_, a := newAgent(t)
	// Enough rows to split pages, and some that overflow one.
	var gone [][]byte
	for i := range 40 {
		OK(t, a.SetSecret(fmt.Sprint("key", i), secret.Hide(strings.Repeat("v", 200+i*i*4))))
		gone = append(gone, storedBytes(t, a.Path(), fmt.Sprint("key", i)))
	}
	for i := range gone {
		if i%2 == 0 {
			OK(t, a.SetSecret(fmt.Sprint("key", i), secret.Hide("short")))
		} else {
			OK(t, a.DeleteSecret(fmt.Sprint("key", i)))
		}
		if OnDisk(a.Path(), gone[i][:40]) || OnDisk(a.Path(), gone[i][len(gone[i])-40:]) {
			t.Fatalf("the old value of key%d is still in the file", i)
		}
	}
	OK(t, a.SetSharePassword(secret.Hide(password)))
	slot := Query(t, a.Path(), `SELECT CAST(value AS TEXT) ->> '$.slots[2].wrapped_dek' FROM adf_identity
		WHERE purpose = 'crypto:envelope:credentials'`)
	OK(t, a.RemoveSharePassword())
	if OnDisk(a.Path(), []byte(slot)) || len(Must(os.ReadDir(filepath.Dir(a.Path())))) != 1 {
		t.Error("the password's slot or a sidecar is left")
	}
}

func TestAcceptClearsWhatOtherProgramsLeft(t *testing.T) {
	owner, a := newAgent(t)
	SQL(t, a.Path(), `PRAGMA secure_delete = 0; DROP TABLE keyward_receipt;
		CREATE TABLE old AS SELECT hex(zeroblob(9000)) || 'sk-CANARY-123'; DROP TABLE old`)
	if !OnDisk(a.Path(), []byte("sk-CANARY-123")) {
		t.Fatal("the canary was not planted")
	}
	Must(owner.Accept(t, a.Path(), claim.Options{}))
	if OnDisk(a.Path(), []byte("sk-CANARY-123")) {
		t.Error("a free page still holds it")
	}
}

func TestOneDamagedSecretIsNamedAndTheRestOpen(t *testing.T) {
	owner, a := newAgent(t, "good", "value", "bad", "value")
	SQL(t, a.Path(), `UPDATE adf_identity SET value = randomblob(40) WHERE purpose = 'bad'`)
	damaged := storedBytes(t, a.Path(), "bad")
	a = owner.Open(t, a.Path())
	_, err := a.Reveal("bad")
	Fails(t, err, fault.Refused, `"bad" is damaged`)
	OK(t, a.Rekey())
	if a.Secrets()[0].State != "damaged" || !maps.Equal(Readable(a), map[string]string{"good": "value"}) || !OnDisk(a.Path(), damaged) {
		t.Errorf("secrets: %v", a.Secrets())
	}
}

func TestEverydayUseNeitherReadsThePhraseNorWrites(t *testing.T) {
	keychain, home, path := NewKeychain(), t.TempDir(), filepath.Join(t.TempDir(), "a.adf")
	_, _, err := keychain.Start(home).EnsureInstall()
	OK(t, err)
	keychain.Start(home).Create(t, path)
	phrase := keychain.Start(home).Phrase()

	keychain.PhraseReads = 0
	a := keychain.Start(home).Open(t, path)
	OK(t, a.SetSecret("api", secret.Hide("value")))
	OK(t, a.SetSharePassword(secret.Hide(password)))
	OK(t, a.RemoveSharePassword())
	unchanged := Unchanged(t, filepath.Dir(path))
	Must(keychain.Start(home).Open(t, path).Reveal("api"))
	Must(a.SecretsFor("env", []string{"api"}))
	Must(a.Share(filepath.Join(t.TempDir(), "copy.adf"), agent.ShareOptions{NoSecrets: true}))
	unchanged()
	if keychain.PhraseReads > 0 {
		t.Errorf("the phrase was read %d times", keychain.PhraseReads)
	}

	laptop := t.TempDir()
	OK(t, keychain.Start(laptop).Import(phrase, profile.ImportOptions{}))
	keychain.PhraseReads = 0
	for range 3 {
		keychain.Start(laptop).Open(t, path)
	}
	if keychain.PhraseReads != 1 || keychain.Start(laptop).Inspect(t, path).Scenario != "mine" {
		t.Errorf("a second computer read the phrase %d times", keychain.PhraseReads)
	}
}

func TestValuesStayOutOfLogsListingsAndTheProfile(t *testing.T) {
	const canary = "sk-CANARY-123"
	owner, a := newAgent(t, "api", canary)
	Must(a.Reveal("api"))
	Must(a.SecretsFor("curl", []string{"api"}))
	activity := Must(a.Activity(10))
	var events []string
	for _, entry := range activity {
		events = append(events, entry.Event)
	}
	if got := strings.Join(events, " "); got != "exec secret_revealed secret_added created" {
		t.Errorf("the activity is %s", got)
	}
	shown := Must(json.Marshal([]any{activity, a.Details(), a.Secrets(), owner.Inspect(t, a.Path()), fmt.Sprintf("%+v %#[1]v", a)}))
	if strings.Contains(string(shown), canary) || OnDisk(a.Path(), []byte(canary)) {
		t.Error("the value is in a listing or the file")
	}
	OK(t, filepath.WalkDir(owner.Home, func(path string, _ os.DirEntry, err error) error {
		if OnDisk(path, []byte(canary)) {
			t.Errorf("the value is in %s", path)
		}
		return err
	}))
}

func TestAFileReplacedOrDeletedWhileOnScreen(t *testing.T) {
	owner, a := newAgent(t)
	Copy(t, owner.Create(t, filepath.Join(t.TempDir(), "b.adf")).Path(), a.Path())
	Fails(t, a.SetSecret("api", secret.Hide("value")), fault.Failed, "replaced by another agent")
	OK(t, os.Remove(a.Path()))
	defer Unchanged(t, filepath.Dir(a.Path()))()
	Fails(t, a.SetSecret("api", secret.Hide("value")), fault.Failed, "there is no file")
}

func TestAnotherProgramHoldingTheFileOpen(t *testing.T) {
	owner, a := newAgent(t, "api", "value")
	other := Database(a.Path())
	defer other.Close()
	Must(other.Exec(`INSERT INTO adf_loop (role, content_json, created_at) VALUES ('user', '[]', 0)`))

	OK(t, a.SetSecret("second", secret.Hide("value")))
	OK(t, a.SetSharePassword(secret.Hide(password)))
	Fails(t, a.RemoveSharePassword(), fault.Failed, "may hold the key")
	copied := Must(a.Share(filepath.Join(t.TempDir(), "copy.adf"), agent.ShareOptions{Password: secret.Hide(password)}))

	recipient, mailed := NewPerson(t), Copy(t, copied, filepath.Join(t.TempDir(), "mailed.adf"))
	Must(recipient.Claim(t, mailed, claim.Options{SharePassword: secret.Hide(password)}))
	if len(Readable(recipient.Open(t, mailed))) != 2 || Query(t, mailed, `SELECT count(*) FROM adf_loop`) != "1" {
		t.Error("the copy is not whole")
	}
	OK(t, other.Close())
	OK(t, owner.Open(t, a.Path()).RemoveSharePassword())
}

package secrets_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/secrets"
	. "keyward/internal/testkit"
)

const value, tied = "sk-CANARY-0123456789", "https://api.example.net"

func newAgent(t *testing.T) (Person, *agent.Agent) {
	owner, path := NewPerson(t), filepath.Join(t.TempDir(), "a.adf")
	a := owner.Create(t, path, "token", value, "readable", value, "provider:p:apiKey", value, "provider:q:apiKey", value,
		"mcp:one:KEY", value, "mcp:two:KEY", value)
	OK(t, a.SetCodeAccess("readable", true))
	OK(t, a.Allow(agent.Grant{Kind: agent.HostGrant, Secret: "token", Value: tied}))
	owner.Configure(t, path, "model.provider", `"p"`, "mcp.servers",
		`[{"name":"one","command":"c","env_keys":["KEY"]},{"name":"two","command":"c","env_keys":["KEY"]}]`)
	return owner, owner.Open(t, path)
}

func TestEachPurposeGetsOnlyWhatIsGrantedAndIsRecorded(t *testing.T) {
	owner, a := newAgent(t)
	state := Must(a.Source().Read())
	defer Unchanged(t, filepath.Dir(a.Path()))()
	for _, c := range []struct {
		use     secrets.Use
		granted string
	}{
		{secrets.Use{Purpose: secrets.Fetch, Destination: tied}, "token"},
		{secrets.Use{Purpose: secrets.Fetch, Destination: "https://other.example.net"}, ""},
		{secrets.Use{Purpose: secrets.Code, Destination: "its code"}, "readable"},
		{secrets.Use{Purpose: secrets.Provider, Destination: tied}, "provider:p:apiKey"},
		{secrets.Use{Purpose: secrets.MCP, Server: "one", Destination: "one"}, "mcp:one:KEY"},
		{secrets.Use{Purpose: "unheard of"}, ""},
	} {
		before := len(Must(a.SecretUses("")))
		for _, name := range append(state.SecretNames(nil), "crypto:signing:private_key", "missing") {
			got, err := secrets.TakeOne(state, c.use, name)
			if (err == nil) != (name == c.granted) || (got.Reveal() == value) != (err == nil) {
				t.Errorf("%+v and %s: %v", c.use, name, err)
			}
		}
		uses := Must(a.SecretUses(""))
		if added := uses[:len(uses)-before]; len(added) != min(len(c.granted), 1) ||
			(len(added) == 1 && added[0] != agent.SecretUse{
				Time: added[0].Time, Name: c.granted, Purpose: string(c.use.Purpose), Destination: c.use.Destination,
			}) {
			t.Errorf("%+v is recorded as %v", c.use, added)
		}
	}
	held := Must(secrets.Hold(state, "token"))
	record := Must(os.ReadFile(Must(filepath.Glob(owner.Path("uses", "*")))[0]))
	if shown := fmt.Sprintf("%s %+v %#v %+v", record, held, held, secrets.NewSearch(state)); strings.Contains(shown, "CANARY") {
		t.Errorf("the value is in %s", shown)
	}
}

func TestWithoutARecordOnlyTheOwnersUseGoesAhead(t *testing.T) {
	owner, a := newAgent(t)
	OK(t, os.WriteFile(owner.Path("uses"), nil, 0o600))
	_, err := secrets.TakeOne(Must(a.Source().Read()), secrets.Use{Purpose: secrets.Code}, "readable")
	Fails(t, err, fault.Failed, "could not be recorded")
	got := Must(a.Reveal("token")).Reveal()
	if got != value || !strings.Contains(fmt.Sprint(a.TakeReport().Notes), "missing from the record") {
		t.Error("the owner did not get the value, or no warning")
	}
}

func TestALineThatWasCutShortSpoilsNoOther(t *testing.T) {
	owner, a := newAgent(t)
	Must(a.Reveal("token"))
	OK(t, os.Truncate(Must(filepath.Glob(owner.Path("uses", "*")))[0], 30))
	if Must(a.Reveal("readable")); len(Must(a.SecretUses(""))) != 1 {
		t.Error("the next use is on no record")
	}
}

func TestTheRecordFollowsANewIdentity(t *testing.T) {
	_, a := newAgent(t)
	Must(a.SecretsFor("deploy", []string{"token", "readable"}))
	OK(t, a.Rekey())
	Must(a.Share(filepath.Join(t.TempDir(), "gift.adf"), agent.ShareOptions{To: NewPerson(t).Card(), Only: []string{"token"}}))
	if uses := Must(a.SecretUses(" token")); len(uses) != 2 || uses[0].Purpose != "share" || uses[1].Destination != "deploy" {
		t.Errorf("the uses are %v", uses)
	}
	if activity := fmt.Sprint(Must(a.Activity(99))); !strings.Contains(activity, "Gave token, readable to deploy") {
		t.Errorf("the activity is %s", activity)
	}
}

func TestAFloodNeitherFillsTheProfileNorHidesAUse(t *testing.T) {
	owner, a := newAgent(t)
	Must(a.Reveal("token"))
	long := strings.Repeat("x", 1000)
	for i := range 2500 {
		OK(t, owner.RecordSecretUses(a.DID(), []profile.SecretUse{
			{Time: time.Now(), Name: "readable", Purpose: "code", Destination: long},
		}))
		OK(t, owner.LogUse(a.DID(), adf.LogEntry{Event: "shared", Target: fmt.Sprint(i), Message: long}))
		OK(t, owner.NoteOpened(long))
	}
	for _, pattern := range []string{"uses/*", "activity/*", "opened.jsonl"} {
		if size := Must(os.Stat(Must(filepath.Glob(owner.Path(pattern)))[0])).Size(); size > 1<<20 {
			t.Errorf("%s has %d bytes", pattern, size)
		}
	}
	activity := Must(owner.Uses(a.DID()))
	if len(Must(a.SecretUses("token"))) != 1 || activity[len(activity)-1].Target != "2499" || len(Must(owner.Opened())) != 2 {
		t.Error("the one reveal, the newest entry or an agent was dropped")
	}
}

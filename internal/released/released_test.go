// Package released holds later versions to what earlier ones offered and stored.
package released

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/keystore"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
	"keyward/backend/profile"
	"keyward/backend/runner"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

var write = flag.String("write", "", "first write testdata for this version")

const (
	formerPhrase = "legal winner thank year wave sausage worth useful legal winner thank yellow"
	phrase       = "letter advice cage absurd amount doctor acoustic avoid letter advice cage above"
	password     = "an example password"
	said         = "an example message"
)

var secrets = map[string]string{"provider:openai:apiKey": "sk-example", "several lines": "ünïcode\nand more\n"}

func personAt(folder string) Person {
	return Person{
		Profile: profile.At(filepath.Join(folder, "profile"), keystore.Host{Getenv: Env(keystore.MasterPasswordVariable, password)}),
	}
}

func TestWhatEachVersionStoredOpensWhole(t *testing.T) {
	stored := filepath.Join(Root(), "testdata")
	if *write != "" {
		OK(t, os.CopyFS(filepath.Join(stored, *write), os.DirFS(storeExamples(t))))
	}
	versions := Must(filepath.Glob(filepath.Join(stored, "*", "profile")))
	if len(versions) == 0 {
		t.Fatal("there is no testdata")
	}
	for _, version := range versions {
		t.Run(filepath.Base(filepath.Dir(version)), func(t *testing.T) {
			folder := t.TempDir()
			OK(t, os.CopyFS(folder, os.DirFS(filepath.Dir(version))))
			checkProfile(t, personAt(folder))
			checkAgents(t, personAt(folder), folder)
			checkAgents(t, Restored(t.TempDir(), Phrase(phrase)), folder)
		})
	}
}

func checkProfile(t *testing.T, owner Person) {
	me := owner.Me()
	former, _, err := me.FormerKeys(me.Former[0])
	if OK(t, err); owner.Phrase().Text().Reveal() != phrase || former.DID() != Phrase(formerPhrase).Owner().DID() || !me.DelegationValid() {
		t.Error("the identity is not whole")
	}
	daemons := Must(fleet.Of(owner.Profile).Daemons())
	if len(daemons) != 1 || daemons[0].Key != Must(owner.DaemonKey()).Recipient().String() {
		t.Errorf("the daemons are %+v", daemons)
	}
	if Must(me.ProviderKey("openai")).Reveal() != "sk-example" {
		t.Error("the provider's key is lost")
	}
	Must(relay.Open(owner.Profile, secret.Hide(password)))
}

// checkAgents opens each with no review, which shows that its receipt still covers it.
func checkAgents(t *testing.T, owner Person, folder string) {
	path := func(name string) string {
		return Copy(t, filepath.Join(folder, name), filepath.Join(t.TempDir(), name))
	}
	plain, private := owner.Open(t, path("plain.adf")), owner.Open(t, path("private.adf"))
	claimer := NewPerson(t)
	claimed := Must(claimer.Claim(t, path("shared.adf"), claim.Options{SharePassword: secret.Hide(password)}))
	for _, opened := range []*agent.Agent{
		plain, private, claimer.Open(t, claimed.Path), Must(agent.Open(owner.Me(), path("locked.adf"), secret.Hide(password))),
	} {
		if got := Readable(opened); !maps.Equal(got, secrets) {
			t.Errorf("%s holds %q", opened.Name(), got)
		}
	}
	if got := plain.Permissions(); got.Mode != "approve_edits" || got.DayTokens != 5000 || len(got.Grants) != 1 {
		t.Errorf("the permissions are %+v", got)
	}
	for _, wayIn := range []string{password, phrase} {
		OK(t, private.UnlockPrivate(t.Context(), secret.Hide(wayIn), nil))
		running := runner.Of(private.Source())
		mail, entries := Must(running.List(adf.MailQuery{Box: adf.Inbox, Limit: 9})), Must(running.Conversation()).Entries
		if len(mail) != 2 || slices.ContainsFunc(mail, func(item mesh.Item) bool { return item.Content != said || !item.Verified }) ||
			entries[0].Text != said || string(Must(private.File("filter.js"))) != filter {
			t.Errorf("the private agent holds %+v and %+v", mail, entries)
		}
	}
}

const filter = "export function pass() {}"

// storeExamples writes one of everything that Keyward stores.
func storeExamples(t *testing.T) string {
	folder := filepath.Join(os.TempDir(), "keyward-example") // the profile remembers this path
	OK(t, os.Mkdir(folder, 0o700))
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	owner, hidden := personAt(folder), secret.Hide(password)
	for _, words := range []string{formerPhrase, phrase} {
		OK(t, owner.Import(Phrase(words), profile.ImportOptions{}))
	}
	daemon := Must(owner.DaemonKey()).Recipient()
	OK(t, owner.TrustDaemon(daemon, "office"))
	OK(t, owner.MakeRelayKey(hidden))
	OK(t, runner.PutProvider(owner.Me(), runner.Provider{Type: "openai"}, secret.Hide("sk-example")))
	create := func(name string) *agent.Agent {
		path := owner.Create(t, filepath.Join(folder, name)).Path()
		owner.AddFile(t, path, "filter.js", filter, true)
		owner.Configure(t, path, "security.fetch_middleware", `[{"lambda":"filter.js:pass"}]`, "messaging.block_list", `["did:key:pest"]`,
			"providers", `[{"id":"local","type":"openai-compatible","baseUrl":"http://localhost:11434/v1"}]`, "mcp.servers",
			`[{"name":"time","command":"uvx"}]`)
		SQL(t, path, `INSERT INTO adf_loop (role, content_json, created_at)
			VALUES ('user', json_array(json_object('type', 'text', 'text', ?)), 0)`, said)
		created := owner.Open(t, path)
		for name, value := range secrets {
			OK(t, created.SetSecret(name, secret.Hide(value)))
		}
		return created
	}
	plain := create("plain.adf")
	OK(t, plain.SetMode("approve_edits"))
	OK(t, plain.SetCaps(1000, 5000))
	OK(t, plain.Allow(agent.Grant{Kind: agent.HostGrant, Secret: "provider:openai:apiKey", Value: "api.example.net"}))
	OK(t, plain.Rekey())
	Must(plain.Share(filepath.Join(folder, "shared.adf"), agent.ShareOptions{Password: hidden}))
	OK(t, create("locked.adf").SetLock(hidden))

	private, sender := create("private.adf"), identity.NewSigningKey()
	OK(t, private.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: hidden, Phrase: true, Workspace: true}, nil))
	OK(t, private.ChangeWraps(t.Context(), agent.WrapChange{BindRelay: daemon.String()}, nil))
	inbox := mesh.Of(private.Source())
	defer inbox.Rest()
	for range 2 { // the second arrives while it is locked
		plain := message.Compose(message.Draft{To: string(private.DID()), Content: jsonv.NewString(said)},
			message.Sender{DID: sender.DID()}, adf.RandomID(20), time.Now())
		Must(inbox.Receive(t.Context(), Must(message.Protect(plain, 2, sender)), mesh.Caller{Scope: mesh.Localhost}, time.Now()))
		private.LockPrivate()
	}
	inbox.Rest()
	OK(t, os.RemoveAll(owner.Path("locks")))
	return folder
}

package daemon

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/backend/runner/sandbox"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	. "keyward/internal/testkit"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfWorker()
	m.Run()
}

const hello = `{"from":"alice","payload":{"content":"hello"}}`

// server is a profile with no identity, on a host whose keychain must never be asked.
func server(t *testing.T) *profile.Profile {
	keychain := NewKeychain()
	keychain.Silent = true
	return keychain.Start(t.TempDir()).Profile
}

func trust(t *testing.T, owner Person, server *profile.Profile) {
	Must(fleet.Of(owner.Profile).TrustDaemon(t.Context(), Must(server.DaemonKey()).Recipient().String(), "server"))
}

func byFile(d *Daemon) map[string]Status {
	statuses := map[string]Status{}
	for _, status := range d.Agents() {
		statuses[strings.TrimSuffix(filepath.Base(status.Path), ".adf")] = status
	}
	return statuses
}

func TestADFStudiosDaemonSlotOpensWithItsKey(t *testing.T) {
	key := Outside(t, "fixtures", "adf", "daemon", "runtime-enc-key")
	home, path := server(t), Fixture(t, "daemon-slot.adf", t.TempDir())
	Copy(t, key, home.DaemonKeyPath())
	d := start(t, Options{Profile: home, Paths: []string{path}})
	state := Must(d.roster.members()[0].State())
	value := Must(secrets.TakeOne(state, secrets.Use{Purpose: secrets.Gateway}, "provider:anthropic:apiKey")).Reveal()
	if identity := state.EnvelopeState(envelope.Identity); value != "fake-provider-key-1" || identity == envelope.Unlocked {
		t.Errorf("it opens %q, and the identity is %s", value, identity)
	}
	got := Must(os.ReadFile(home.DaemonKeyPath() + ".pub"))
	want := Must(os.ReadFile(Outside(t, "fixtures", "adf", "daemon", "runtime-enc-key.pub")))
	if string(got) != string(want) {
		t.Errorf("its public half is %q", got)
	}
}

func TestADamagedKeyFileIsNeverReplaced(t *testing.T) {
	home, path := server(t), NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf")).Path()
	Must(home.DaemonKey())
	if mode := Must(os.Stat(home.DaemonKeyPath())).Mode().Perm(); mode != 0o600 {
		t.Errorf("the key file has mode %o", mode)
	}
	whole := string(Must(os.ReadFile(home.DaemonKeyPath())))
	at := strings.Index(whole, `",`) - 10
	for _, damaged := range []string{"", whole[:60], "{}", whole[:at] + "AAAAAAAA" + whole[at+8:]} {
		OK(t, os.WriteFile(home.DaemonKeyPath(), []byte(damaged), 0o600))
		unchanged := Unchanged(t, home.Home)
		_, err := Start(Options{Profile: home, Paths: []string{path}})
		Fails(t, err, fault.Refused, "runtime-enc-key is damaged")
		unchanged()
	}
}

func TestADaemonServesOnlyWhatItsOwnerApprovedAndSealedToIt(t *testing.T) {
	owner, stranger, home, folder := NewPerson(t), NewPerson(t), server(t), t.TempDir()
	file := func(name string) string { return filepath.Join(folder, name+".adf") }
	Copy(t, owner.Create(t, filepath.Join(t.TempDir(), "early.adf")).Path(), file("early"))
	trust(t, owner, home)
	trust(t, stranger, home)
	stranger.Create(t, file("strangers"))
	for _, name := range []string{"good", "widened", "locked"} {
		owner.Create(t, file(name), "key", "sk-one")
	}
	Copy(t, file("good"), file("second copy"))
	OK(t, owner.Open(t, file("locked")).SetLock(secret.Hide("a lock password")))
	SQL(t, file("widened"), `UPDATE adf_config SET config_json = json_set(config_json, '$.security.allow_local_fetch', json('true'))`)
	OK(t, os.WriteFile(file("junk"), []byte("junk"), 0o600))

	_, err := Start(Options{Profile: home, Paths: []string{folder}})
	Fails(t, err, fault.Usage, "--owner")
	unchanged := Unchanged(t, folder)
	d := start(t, Options{Profile: home, Paths: []string{folder}, Owner: owner.Me().OwnerDID})
	statuses := byFile(d)
	for name, cause := range map[string]string{
		"early":     "no slot for this daemon's key, " + home.DaemonKeyPath(),
		"strangers": "has not been approved", "widened": "has changed since",
		"locked": "local lock", "second copy": "same identity", "junk": "not an agent file",
	} {
		if status := statuses[name]; status.Serving || !strings.Contains(status.Error, cause) || status.Hint == "" {
			t.Errorf("%s: %+v", name, status)
		}
		if status, _ := call(t, "POST", d.Address+"/agents/"+name+"/inbox", hello); status != 404 {
			t.Errorf("%s answers %d", name, status)
		}
	}
	unchanged()
	if status, body := call(t, "POST", d.Address+"/agents/good/inbox", hello); status != 202 || statuses["good"].CanSign {
		t.Errorf("the good one answers %d %s", status, body)
	}
	letter := `{"to":"` + string(statuses["good"].DID) + `","address":"` + d.Address + `","text":"hello"}`
	if status, body := call(t, "POST", d.ControlAddress+"/agents/good/send", letter, bearer(home)...); status != 423 ||
		!strings.Contains(body, "cannot sign") {
		t.Errorf("sending answers %d %s", status, body)
	}
	if install := Must(home.InstallIfAny()); install != nil || owner.Inspect(t, file("good")).NeedsReview {
		t.Error("the daemon made an identity, or left the agent in need of a review")
	}
}

func bearer(home *profile.Profile) []string {
	return []string{"Authorization", "Bearer " + Must(home.ControlToken()).Reveal()}
}

func oneAgent(t *testing.T, rate int) (*Daemon, Person, string) {
	owner := NewPerson(t)
	path := owner.Create(t, filepath.Join(t.TempDir(), "bob.adf"), "key", "sk-CANARY").Path()
	return start(t, Options{Profile: owner.Profile, Paths: []string{filepath.Dir(path)}, Rate: rate}), owner, path
}

func TestTheControlAPIGuardsEveryRouteAndGivesOutNoSecret(t *testing.T) {
	d, owner, _ := oneAgent(t, 0)
	token := bearer(owner.Profile)
	for pattern := range d.controlRoutes() {
		method, path, _ := strings.Cut(strings.ReplaceAll(pattern, "{name}", "bob"), " ")
		for want, headers := range map[string][]string{
			"unauthorized": {"Authorization", token[1] + "x"}, "host_not_allowed": {token[0], token[1], "Host", "rebound.example"},
			"cross_origin": {token[0], token[1], "Origin", "https://example.net"},
		} {
			_, body := call(t, method, d.ControlAddress+path, "{}", headers...)
			if !strings.Contains(body, want) && (path != "/health" || want != "unauthorized") {
				t.Errorf("%s answers %s, want %s", pattern, body, want)
			}
		}
		status, body := call(t, method, d.ControlAddress+path, "{}", token...)
		if status == 401 || status == 403 || strings.Contains(body, "CANARY") || strings.Contains(body, "wrapped_dek") {
			t.Errorf("%s answers %d %s", pattern, status, body)
		}
	}
	if mode := Must(os.Stat(owner.TokenPath())).Mode().Perm(); mode != 0o600 {
		t.Errorf("the token file has mode %o", mode)
	}
	_, err := Start(Options{Profile: owner.Profile, Listen: "127.0.0.1:0", Control: ":0"})
	Fails(t, err, fault.Usage, "only on this computer")
}

func TestTheOpenAPIFileListsExactlyTheRoutes(t *testing.T) {
	var document struct{ Paths map[string]map[string]any }
	OK(t, json.Unmarshal(openAPI, &document))
	var described []string
	for path, operations := range document.Paths {
		for method := range operations {
			if method != "parameters" {
				described = append(described, strings.ToUpper(method)+" "+path)
			}
		}
	}
	routes := slices.AppendSeq(slices.Collect(maps.Keys(new(Daemon).workerRoutes())), maps.Keys(new(Daemon).controlRoutes()))
	if slices.Sort(routes); !slices.Equal(slices.Sorted(slices.Values(described)), routes) {
		t.Errorf("described %q\nroutes    %q", described, routes)
	}
}

func TestProxiesAndWebPagesAreNotLocal(t *testing.T) {
	d, _, _ := oneAgent(t, 0)
	for _, headers := range [][]string{
		{"X-Forwarded-For", "192.0.2.1"}, {"Host", "rebound.example:7295"}, {"Origin", "https://example.net"},
	} {
		if status, body := call(t, "POST", d.Address+"/agents/bob/inbox", hello, headers...); status != 403 {
			t.Errorf("with %q: %d %s", headers, status, body)
		}
		if _, body := call(t, "GET", d.Address+"/agents", "", headers...); strings.Contains(body, "bob") {
			t.Errorf("with %q the directory shows %s", headers, body)
		}
	}
}

func TestACallerPastTheRateWaitsAndOthersDoNot(t *testing.T) {
	d, _, _ := oneAgent(t, 1)
	answered := map[int]int{}
	for range 50 {
		status, _ := call(t, "GET", d.Address+"/ping", "", "X-Forwarded-For", "192.0.2.1")
		answered[status]++
	}
	if status, _ := call(t, "GET", d.Address+"/ping", ""); answered[200] < 2 || answered[429] == 0 || status != 200 {
		t.Errorf("got %v, and %d for another caller", answered, status)
	}
}

func TestFilesComeAndGoAndNamesDoNotClash(t *testing.T) {
	d, owner, path := oneAgent(t, 0)
	d.stopUpkeep()
	for _, name := range []string{"another", "thief"} {
		owner.Create(t, filepath.Join(filepath.Dir(path), name+".adf"))
	}
	owner.Configure(t, filepath.Join(filepath.Dir(path), "another.adf"), "handle", `"bob"`)
	owner.Configure(t, filepath.Join(filepath.Dir(path), "thief.adf"), "handle", `"`+string(byFile(d)["bob"].DID)+`"`)
	d.rescan()
	if got := byFile(d); got["bob"].Handle != "bob" || got["another"].Handle != "bob-1" || strings.Contains(got["thief"].Handle, ":") {
		t.Errorf("got %+v", got)
	}
	OK(t, os.Remove(path))
	if status, _ := call(t, "POST", d.Address+"/agents/bob/inbox", hello); status != 503 {
		t.Errorf("a deleted file answers %d", status)
	}
	if d.rescan(); len(d.Agents()) != 2 || byFile(d)["another"].Handle != "bob-1" {
		t.Errorf("got %+v", d.Agents())
	}
}

package daemon

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/keystore"
	"keyward/backend/network/checklist"
	"keyward/backend/network/edge"
	"keyward/backend/network/gateway"
	"keyward/backend/network/mesh"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/front"
)

const gatewayKey = "q0D7mXw1Zk9+Lr4TbV2sYh8e"

// facing is a set-up that public mode accepts: bob faces outward, and the gateway's key is in another file.
type facing struct {
	Options
	owner Person
	bob   string
	gate  gateway.Settings
}

func newFacing(t *testing.T, env ...string) *facing {
	f := &facing{owner: NewKeychain().Start(t.TempDir(), append(env, "KEYWARD_PUBLIC_MODE", "true")...)}
	_, _, err := f.owner.EnsureInstall()
	OK(t, err)
	f.bob = f.owner.Create(t, filepath.Join(t.TempDir(), "bob.adf")).Path()
	f.gate = gateway.Settings{
		Agent: f.owner.Create(t, filepath.Join(t.TempDir(), "gate.adf"), "key", gatewayKey).Path(), Secrets: []string{"key"},
	}
	f.owner.Configure(t, f.bob, "messaging.visibility", `"public"`, "security.allow_unsigned", "false")
	OK(t, f.owner.Open(t, f.bob).SetMode("default"))
	OK(t, f.owner.Open(t, f.bob).SetCaps(0, 1000))
	f.Options = Options{Profile: f.owner.Profile, Paths: []string{f.bob}, Log: slog.New(slog.DiscardHandler)}
	return f
}

func outside(address string) string { return strings.Replace(address, "127.0.0.1", "0.0.0.0", 1) }

// Both ports are held by the test, so a daemon that tried to open one, however briefly, would fail with "cannot listen".
func TestAnUnsafeSettingStopsTheDaemonBeforeAnyPortOpens(t *testing.T) {
	var held [2]string
	for i := range held {
		port := Must(net.Listen("tcp", "127.0.0.1:0"))
		defer port.Close()
		held[i] = port.Addr().String()
	}
	proxy := []string{"127.0.0.2"}
	for _, c := range []struct {
		want  string
		env   []string
		spoil func(*facing)
	}{
		{want: "unencrypted file", env: []string{keystore.ChoiceVariable, "file"}},
		{want: "KEYWARD_SECRET_KEY is weak", env: []string{keystore.MasterPasswordVariable, "hunter2"}},
		{
			want: "neither an identity", spoil: func(f *facing) {
				f.Profile = NewKeychain().Start(t.TempDir(), "KEYWARD_ENV", "production").Profile
			},
		},
		{want: "neither TLS nor", spoil: func(f *facing) { f.Listen = outside(f.Listen) }},
		{want: "public URL leads here", spoil: func(f *facing) { f.Edge.PublicURL = "https://agents.example.net" }},
		{
			want: "not https", spoil: func(f *facing) {
				f.Edge = edge.Settings{TrustedProxies: proxy, PublicURL: "http://agents.example.net"}
			},
		},
		{want: "ran out", spoil: func(f *facing) {
			f.Edge, _ = front.Certify(t, t.TempDir())
			f.Now = func() time.Time { return time.Now().AddDate(1, 0, 0) }
		}},
		{want: "without the gateway", spoil: func(f *facing) { f.Control, f.Edge.TrustedProxies = outside(f.Control), proxy }},
		{want: "token would cross", spoil: func(f *facing) { f.Control, f.Gateway = outside(f.Control), f.gate }},
		{want: "no sealed secret", spoil: func(f *facing) { f.Gateway = gateway.Settings{Agent: f.bob, Secrets: []string{"key"}} }},
		{want: `key "key" is weak`, spoil: func(f *facing) {
			f.Gateway = f.gate
			OK(t, f.owner.Open(t, f.gate.Agent).SetSecret("key", secret.Hide("sesame")))
		}},
		{want: "unsigned", spoil: func(f *facing) { f.owner.Configure(t, f.bob, "security.allow_unsigned", "true") }},
		{want: "auto mode", spoil: func(f *facing) { OK(t, f.owner.Open(t, f.bob).SetMode("auto")) }},
		{want: "spending cap", spoil: func(f *facing) { OK(t, f.owner.Open(t, f.bob).SetCaps(0, 0)) }},
	} {
		f := newFacing(t, c.env...)
		if f.Listen, f.Control = held[0], held[1]; c.spoil != nil {
			c.spoil(f)
		}
		_, err := Start(f.Options)
		unsafe, _ := errors.AsType[checklist.Unsafe](err)
		if len(unsafe) != 1 || !strings.Contains(unsafe[0].Problem, c.want) || unsafe[0].Cure == "" {
			t.Errorf("want only %q, got %v", c.want, err)
		}
	}
	safe := newFacing(t)
	safe.Listen, safe.Control = held[0], held[1]
	_, err := Start(safe.Options)
	Fails(t, err, fault.Failed, "cannot listen")
}

func TestAnAgentThatBecomesUnsafeIsNoLongerServed(t *testing.T) {
	f := newFacing(t)
	d := start(t, f.Options)
	d.stop() // this test does the rescans
	OK(t, f.owner.Open(t, f.bob).SetMode("auto"))
	if status, body := call(t, "POST", d.Address+"/agents/bob/inbox", hello); status != 404 {
		t.Errorf("before a rescan it answers %d %s", status, body)
	}
	if d.rescan(); byFile(d)["bob"].Serving || !strings.Contains(byFile(d)["bob"].Hint, "permit mode") {
		t.Errorf("got %+v", d.Agents())
	}
	OK(t, f.owner.Open(t, f.bob).SetMode("default"))
	d.rescan()
	if status, body := call(t, "GET", d.Address+"/agents/bob/card", ""); status != 200 {
		t.Errorf("once mended it answers %d %s", status, body)
	}
}

func TestInPublicModeNobodyGoesAroundTheProxy(t *testing.T) {
	f := newFacing(t)
	f.Edge.TrustedProxies = []string{"10.0.0.1"}
	d := start(t, f.Options)
	for peer, want := range map[string]int{"10.0.0.1:1": 200, "127.0.0.1:1": 200, "10.0.0.2:1": 403} {
		r, w := httptest.NewRequest(http.MethodGet, "/ping", nil), httptest.NewRecorder()
		r.RemoteAddr = peer
		if d.servers[0].Handler.ServeHTTP(w, r); w.Code != want {
			t.Errorf("%s gets %d", peer, w.Code)
		}
	}
	status, body := call(t, "GET", d.ControlAddress+"/agents", "", append(bearer(f.Profile), "X-Forwarded-For", "192.0.2.1")...)
	if status != 403 {
		t.Errorf("without a gateway, the control API answers a proxy with %d %s", status, body)
	}
}

func TestTheGatewayGuardsBothListenersOfADaemonWithoutThePhrase(t *testing.T) {
	owner, home, folder := NewPerson(t), server(t), t.TempDir()
	trust(t, owner, home)
	holder := owner.Create(t, filepath.Join(folder, "bob.adf"), "key", gatewayKey)
	d := start(t, Options{
		Profile: home, Paths: []string{folder}, Owner: owner.Me().OwnerDID,
		Gateway: gateway.Settings{Agent: holder.Path(), Secrets: []string{"key"}},
	})
	routes := []string{"GET " + d.Address + "/ping", "GET " + d.Address + "/agents", "POST " + d.Address + "/agents/bob/inbox"}
	for pattern := range d.controlRoutes() {
		if pattern != "GET /health" {
			routes = append(routes, strings.NewReplacer("{name}", "bob", " ", " "+d.ControlAddress).Replace(pattern))
		}
	}
	for _, route := range routes {
		method, url, _ := strings.Cut(route, " ")
		if status, body := call(t, method, url, hello, bearer(home)...); status != 401 || !strings.Contains(body, "gateway") {
			t.Errorf("%s answers %d %s", route, status, body)
		}
		status, body := call(t, method, url, hello, append(bearer(home), mesh.GatewayHeader, gatewayKey)...)
		if status == 401 || status == 403 {
			t.Errorf("with the key, %s answers %d %s", route, status, body)
		}
	}
	if _, body := call(t, "GET", d.ControlAddress+"/agents", "", mesh.GatewayHeader, gatewayKey); !strings.Contains(body, "unauthorized") {
		t.Errorf("the key stands in for the token: %s", body)
	}
	for _, address := range []string{d.Address, d.ControlAddress} {
		if status, body := call(t, "GET", address+"/health", ""); status != 200 || strings.Contains(body, "agents") {
			t.Errorf("health answers %d %s", status, body)
		}
	}
	OK(t, holder.SetSecret("key", secret.Hide("another")))
	if status, _ := call(t, "GET", d.Address+"/ping", "", mesh.GatewayHeader, gatewayKey); status != 401 {
		t.Errorf("a replaced key gets %d", status)
	}
}

func TestAKeyGoesOnlyToItsAddress(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get(mesh.GatewayHeader) != "" {
			t.Error("the key went to another port")
		}
	}))
	defer elsewhere.Close()
	given := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer given.Close()
	client := Must(mesh.ClientFor(given.URL, secret.Hide(gatewayKey)))
	for _, address := range []string{given.URL, elsewhere.URL} {
		callWith(t, client, "GET", address, "")
	}
	_, err := mesh.ClientFor("", secret.Hide(gatewayKey))
	Fails(t, err, fault.Usage, "an address that you give")
}

func TestAForwardedCallerHasItsOwnRateScopeAndReturnPath(t *testing.T) {
	owner := NewPerson(t)
	path := owner.Create(t, filepath.Join(t.TempDir(), "bob.adf")).Path()
	owner.Configure(t, path, "messaging.visibility", `"lan"`)
	d := start(t, Options{
		Profile: owner.Profile, Paths: []string{path}, Rate: 1, Edge: edge.Settings{TrustedProxies: []string{"127.0.0.1"}},
	})
	const letter = `{"from":"alice","reply_to":"http://127.0.0.1:7295/agents/alice/inbox","payload":{"content":"hello"}}`
	answered := map[int]int{}
	for range 50 {
		status, _ := call(t, "POST", d.Address+"/agents/bob/inbox", letter, "X-Forwarded-For", "192.0.2.1")
		answered[status]++
	}
	if status, _ := call(t, "POST", d.Address+"/agents/bob/inbox", letter, "X-Forwarded-For", "10.0.0.7"); status != 202 ||
		answered[403] == 0 || answered[429] == 0 {
		t.Errorf("a stranger got %v, and a neighbour %d", answered, status)
	}
	if back := Query(t, path, "SELECT return_path FROM adf_inbox"); !strings.Contains(back, "//10.0.0.7:7295/") {
		t.Errorf("a reply would go to %s", back)
	}
}

package keyproxy_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/keyproxy"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestAPlaceholderKeepsAKnownPrefixAndNothingElse(t *testing.T) {
	s := newScene(t, "GH", "ghp_"+strings.Repeat("x", 90), "OWN", "acme_live_1234", "EMPTY", "", "PORT", "3000",
		"DB", "postgres://u:hunter22@db/shop", "AWS_SECRET_ACCESS_KEY", "wJalrXUtnFEMI").tie(api).start()
	for name, prefix := range map[string]string{"KEY": "sk-proj-", "GH": "ghp_", "OWN": "", "PORT": ""} {
		if got := s.proxy.Placeholder(name); !regexp.MustCompile(`^` + prefix + `keyward[0-9a-f]{40}$`).MatchString(got) {
			t.Errorf("%s has the placeholder %s", name, got)
		}
	}
	if got := fmt.Sprint(s.proxy.Useless()); got != "[GH OWN PORT] [AWS_SECRET_ACCESS_KEY DB]" || s.proxy.Placeholder("EMPTY") != "" {
		t.Errorf("of no use are %s", got)
	}
	if first := s.placeholder; s.start().placeholder == first {
		t.Error("two runs share a placeholder")
	}
	_, err := keyproxy.New(keyproxy.Options{Source: s.agent().Source(), Secrets: []string{"absent"}})
	Fails(t, err, fault.Failed, "no secret named")
	_, err = keyproxy.New(keyproxy.Options{Source: s.agent().Source(), Allow: []string{"*.example.com"}})
	Fails(t, err, fault.Usage, "not one host")
}

func TestTheKeyGoesInHeadersAndTheQueryAndNowhereElse(t *testing.T) {
	s := newScene(t).tie(api).tie("http://api.example.com").start()
	for _, origin := range []string{api, "http://api.example.com"} {
		for _, http2 := range []bool{true, false} {
			s.client = s.newClient(http2)
			got := s.do(s.request("POST", origin+"/{KEY}?a=b;c&key={KEY}", "{KEY}",
				"Authorization", "Bearer {KEY}", "X-Key", "{KEY},{KEY}"))
			seen := s.taken(&s.seen)
			s.has(seen, "/"+s.placeholder+"?a=b;c&key="+url.QueryEscape(key)+" ", "Bearer "+key, key+","+key)
			if want := "Bearer " + blanked(key) + "|a=b;c&key=" + blanked(url.QueryEscape(key)) + "|" + s.placeholder; got.body != want {
				t.Errorf("the echo is %s", got.text)
			}
			if strings.Contains(seen, "Proxy-") || strings.Contains(seen, "Forwarded") {
				t.Errorf("the host got %s", seen)
			}
		}
	}
	s.has(s.taken(&s.told), "placeholder in its path")
}

func TestAPlaceholderIsFoundInsideBasicAuthentication(t *testing.T) {
	s := newScene(t).tie(api).start()
	encode := func(login string) string { return base64.StdEncoding.EncodeToString([]byte(login)) }
	for _, login := range []string{"a:%s", "ab:%s", "abc:%s", "%s:"} {
		got, filled := s.get(api, "Authorization", "basic "+encode(fmt.Sprintf(login, s.placeholder))), encode(fmt.Sprintf(login, key))
		s.has(s.taken(&s.seen), "Basic "+filled)
		if got.header.Get("X-Echo") != "Basic "+blanked(filled) || got.body != "Basic "+blanked(filled)+"||" {
			t.Errorf("the echo is %s", got.text)
		}
	}
}

func TestOnlyATiedHostGetsTheKey(t *testing.T) {
	s := newScene(t, "SECOND", "second-secret").tie(api).start("other.example.com", "http://other.example.com")
	for _, origin := range []string{"http://api.example.com", api + ":8443", "https://api.example.com.example.com", "https://example.com"} {
		s.refused(s.get(origin), origin+" is refused", "add --allow "+origin, "keyward permit connection FILE "+origin)
		s.has(s.taken(&s.told), origin+" is refused", "--allow")
	}
	if s.get("https://example.com"); s.taken(&s.told) != "" {
		t.Error("the owner is told twice")
	}
	for _, origin := range []string{other, "http://other.example.com"} {
		s.has(s.get(origin).body, "Bearer "+s.placeholder)
		s.has(s.taken(&s.seen), "Bearer "+s.placeholder)
	}
	s.refused(s.get(api, "A", "{KEY}", "B", s.proxy.Placeholder("SECOND")), `"SECOND" is not tied to `+api)
	if s.sent(s.get("https://API.example.com:443")); len(Must(s.agent().SecretUses(""))) != 1 {
		t.Errorf("the uses are %v", Must(s.agent().SecretUses("")))
	}
}

func TestRefusalsWaitForTheOwnerAndAreBounded(t *testing.T) {
	s := newScene(t).start()
	for i := range 120 {
		s.get(fmt.Sprintf("https://host-%d.example.com", i/2))
	}
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.ConnectionGrant, Value: "host-59.example.com"}))
	OK(t, s.tie("host-58.example.com").agent().DismissRefusal("https://host-57.example.com"))
	if got := Must(s.agent().Refusals()); len(got) != 50 || got[0].Origin != "https://host-56.example.com" || got[0].Program != "tester" {
		t.Errorf("the refusals are %v", got)
	}
	for i := range 60 {
		s.get(fmt.Sprintf("http://more-%d.example.com", i))
	}
	if told := strings.Split(s.taken(&s.told), "\n"); len(told) != 101 || len(Must(s.owner.Refusals(s.agent().DID()))) > 100 {
		t.Errorf("the owner is told %d times", len(told))
	}
}

func TestANarrowTieHoldsForEachRequestAndEachRedirect(t *testing.T) {
	s := newScene(t)
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.HostGrant, Secret: "KEY", Value: api, Methods: "GET,POST", Path: "/v1"}))
	s.mux.HandleFunc("/v1/go", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.Header.Get("To")+"?"+r.URL.RawQuery)
		w.WriteHeader(http.StatusFound)
	})
	s.start().sent(s.get(api + "/v1/a%2Fb"))
	for _, path := range []string{"/v10", "/v1/../v2", "/v1/%2e%2e/v2", "/v1%2Fa", "/v1/a?_method=DELETE"} {
		s.refused(s.get(api+path), "outside "+api+"/v1 (GET, POST)")
	}
	s.refused(s.do(s.request("DELETE", api+"/v1", "")))
	s.refused(s.do(s.request("POST", api+"/v1", "", "A", "{KEY}", "X-HTTP-Method-Override", "DELETE")))
	s.has(s.get(api+"/v2", "No", "key").text, "200 ")

	for to, times := range map[string]int{"/v1/b": 2, "/v2": 1, other: 1} {
		s.taken(&s.seen)
		got := s.get(api+"/v1/go?key={KEY}", "To", to)
		if seen := s.taken(&s.seen); strings.Count(seen, "?key=sk-proj-CANARY") != times || (got.status == http.StatusOK) != (times == 2) {
			t.Errorf("sent on to %s, the host got %s", to, seen)
		}
	}
}

func TestARequestIsHeldToTheHostThatWasConnectedTo(t *testing.T) {
	s := newScene(t).tie(api).start(other)
	for _, http2 := range []bool{true, false} {
		s.client = s.newClient(http2)
		request := s.request("GET", api, "")
		request.Host = "other.example.com"
		s.refused(s.do(request), "carried a request for")
	}
	s.client = s.newClient(false)
	s.client.Transport.(*http.Transport).TLSClientConfig.ServerName = "api.example.com"
	if got := s.get(other); got.status != 0 {
		t.Errorf("a tunnel for one name served another: %s", got.text)
	}
	s.has(s.taken(&s.told), "asked in its handshake")
}

// A signed address covers the Host header, so the port is neither added nor dropped.
func TestTheHostHeaderStaysAsItWasWritten(t *testing.T) {
	s := newScene(t).tie(api).start()
	for _, host := range []string{"api.example.com", "api.example.com:443"} {
		s.get("https://" + host + "/a%2fb?x=%zz")
		s.has(s.taken(&s.seen), "GET "+host+" /a%2fb?x=%zz ")
	}
}

func TestALocalAddressIsReachedOnlyWhereTheOwnerWroteIt(t *testing.T) {
	s := newScene(t)
	byName := strings.Replace(s.plain.URL, "127.0.0.1", "localhost", 1)
	s.tie(s.secure.URL).tie(byName).tie("https://inside.example.com").start(s.plain.URL, "inside.example.com:8443")
	s.sent(s.get(s.secure.URL))
	s.sent(s.get(byName))
	s.refused(s.get("https://inside.example.com"), "on this computer or a private network", "its IP address")
	s.refused(s.get("https://inside.example.com:8443"), "on this computer or a private network")
	s.has(s.get(s.plain.URL).body, s.placeholder)
	if variables := s.proxy.Environment("", ""); !slices.Contains(variables, "NO_PROXY=") {
		t.Errorf("a program would go around the proxy: %q", variables)
	}
}

func TestItGoesOutThroughAnOfficesProxyThatWantsNames(t *testing.T) {
	s := newScene(t).tie(api)
	office := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.Host, ".example.com:443") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		far := Must(s.DialContext(r.Context(), "tcp", r.Host))
		near, _, _ := http.NewResponseController(w).Hijack()
		Must(io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"))
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}))
	t.Cleanup(office.Close)
	s.startWith(func(options *keyproxy.Options) {
		options.Allow = []string{other, "inside.example.com"}
		options.Network.Proxy, options.Network.Dialer = http.ProxyURL(Must(url.Parse(office.URL))), only{office}
	})
	s.sent(s.get(api))
	s.refused(s.get("https://inside.example.com"), "private network")
	s.has(s.get(other).body, s.placeholder)
}

// only dials one server, and only by its own address.
type only struct{ server *httptest.Server }

func (o only) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if address != o.server.Listener.Addr().String() {
		return nil, net.ErrClosed
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func TestTheProxyWantsItsToken(t *testing.T) {
	s := newScene(t).tie(api).tie("http://api.example.com").start()
	for _, user := range []*url.Userinfo{nil, url.UserPassword("keyward", ""), url.UserPassword("keyward", "guess")} {
		s.address.User = user
		s.client = s.newClient(false)
		s.has(s.get(api).text, "407 ")
		s.has(s.get("http://api.example.com").text, "407 ", "Proxy-Authenticate")
	}
	if s.taken(&s.seen) != "" || s.proxy.ServeDirect(nil, 443) == nil {
		t.Error("it served without the token")
	}
}

func TestChangesToTheAgentCountFromTheNextRequest(t *testing.T) {
	s := newScene(t).tie(api).start()
	s.mux.HandleFunc("/old", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, key) })
	tie := agent.Grant{Kind: agent.HostGrant, Secret: "KEY", Value: api}
	s.sent(s.get(api))
	OK(t, s.agent().Withdraw(tie))
	s.refused(s.get(api), "is refused")
	s.tie(api).sent(s.get(api))

	OK(t, os.Rename(s.path, s.path+".away"))
	s.refused(s.get(api), "while the agent cannot be used")
	OK(t, os.Rename(s.path+".away", s.path))

	s.tie("https://late.example.com").refused(s.get("https://late.example.com"), "Start the program again")
	s.refused(s.get(other))
	OK(t, s.agent().Allow(agent.Grant{Kind: agent.ConnectionGrant, Value: other}))
	s.has(s.get(other).body, s.placeholder)

	OK(t, s.agent().SetSecret("KEY", secret.Hide("a-second-value\n")))
	s.has(s.get(api+"/old").body, "[redacted]")
	s.has(s.taken(&s.seen), "Bearer a-second-value]")
	OK(t, s.agent().DeleteSecret("KEY"))
	s.refused(s.get(api))
}

func TestEachUseIsRecordedAndAFloodIsCounted(t *testing.T) {
	s := newScene(t).tie(api).start()
	const requests = 100
	for range requests {
		s.get(api + "/private/path")
	}
	OK(t, s.proxy.Close())
	count := 0
	for _, use := range Must(s.agent().SecretUses("KEY")) {
		if count += max(use.Times, 1); use.Purpose != "proxy" || use.Destination != api {
			t.Fatalf("a use is %+v", use)
		}
	}
	if count != requests {
		t.Errorf("%d uses are recorded", count)
	}
}

func TestWithoutARecordOnlyTheOwnersOwnProgramGoesAhead(t *testing.T) {
	s := newScene(t).tie(api)
	OK(t, os.WriteFile(s.owner.Path("uses"), nil, 0o600))
	s.start().sent(s.get(api))
	s.has(s.taken(&s.told), "missing from the record")
	s.startWith(func(options *keyproxy.Options) { options.ByOwner = false })
	if s.has(s.get(api).text, "could not be recorded"); s.taken(&s.seen) != "" {
		t.Error("it was sent")
	}
}

func TestAProgramThatIgnoresProxiesIsServedAtTheHostsOwnPort(t *testing.T) {
	s := newScene(t).tie(api).tie("http://api.example.com").tie("https://127.0.0.1")
	s.startWith(func(options *keyproxy.Options) { options.Open, options.Allow = true, []string{other} })
	listeners := map[string]string{}
	for _, port := range []uint16{80, 443} {
		listener := Must(net.Listen("tcp", "127.0.0.1:0"))
		listeners[fmt.Sprint(port)] = listener.Addr().String()
		go func() { _ = s.proxy.ServeDirect(listener, port) }()
	}
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		return net.Dial(network, listeners[address[strings.LastIndex(address, ":")+1:]])
	}
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: s.trust(), DialContext: dial}}
	for _, origin := range []string{api, "http://api.example.com", "https://127.0.0.1"} {
		s.sent(s.get(origin))
	}
	s.refused(s.get("http://other.example.com"), "--allow")
	s.has(s.get(other).body, s.placeholder)
	if conn, err := tls.Dial("tcp", listeners["443"], &tls.Config{ServerName: "example.com"}); err == nil {
		t.Errorf("it connected: %v", conn.Close())
	}
	if s.has(s.taken(&s.told), "https://example.com is refused"); len(s.proxy.Hosts()) != 4 {
		t.Errorf("the hosts are %v", s.proxy.Hosts())
	}
}

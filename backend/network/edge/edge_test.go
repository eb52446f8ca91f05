package edge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestWhoACallerIs(t *testing.T) {
	proxies := Must(ParseProxies([]string{"127.0.0.2", "10.9.0.0/24"}))
	for _, c := range []struct{ name, peer, forwarded, want string }{
		{"a local program", "127.0.0.1:1", "", "localhost 127.0.0.1 secure=false"},
		{"a stranger's claim", "192.0.2.1:1", "10.0.0.1", "public 192.0.2.1 secure=false"},
		{"an undeclared proxy", "127.0.0.1:1", "10.0.0.1", "public 127.0.0.1 secure=false"},
		{"a proxy that names nobody", "127.0.0.2:1", "", "public 127.0.0.2 secure=false"},
		{"a neighbour", "127.0.0.2:1", "10.0.0.1", "lan 10.0.0.1 secure=true"},
		{"loopback, forwarded", "127.0.0.2:1", "127.0.0.1", "public 127.0.0.1 secure=true"},
		{"a made-up first hop", "127.0.0.2:1", "10.0.0.1, 192.0.2.1, 10.9.0.4", "public 192.0.2.1 secure=true"},
		{"junk in the last hop", "127.0.0.2:1", "10.0.0.1, unknown", "public 127.0.0.2 secure=true"},
		{"IPv6 forms", "[::ffff:127.0.0.2]:1", "[2001:db8::1]:443", "public 2001:db8::1 secure=true"},
	} {
		r := httptest.NewRequest(http.MethodGet, "http://localhost/", nil)
		if r.RemoteAddr = c.peer; c.forwarded != "" {
			r.Header.Set("X-Forwarded-For", c.forwarded)
			r.Header.Set("X-Forwarded-Proto", "https")
		}
		v := proxies.judge(r)
		if got := fmt.Sprintf("%s %s secure=%v", v.Scope, v.Address, v.Secure); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestMistypedSettingsAreRefused(t *testing.T) {
	for words, settings := range map[string]Settings{
		"not an address":     {TrustedProxies: []string{"nginx"}},
		"their own address":  {TrustedProxies: []string{"0.0.0.0/0"}},
		"nothing after them": {PublicURL: "https://example.net/agents"},
		"a scheme":           {PublicURL: "example.net"},
		"both":               {TLSCert: "cert.pem"},
	} {
		_, err := Open(settings)
		Fails(t, err, fault.Usage, words)
	}
}

func TestAListenerIsOutwardByItsAddressOrByWhatLeadsToIt(t *testing.T) {
	for listen, want := range map[string]bool{
		"127.0.0.1:1": false, "[::1]:1": false, "localhost:1": false, "0.0.0.0:1": true, "[::]:1": true, ":1": true,
	} {
		proxied, published := Settings{TrustedProxies: []string{"127.0.0.2"}}, Settings{PublicURL: "https://agents.example.net"}
		if (Settings{}).Outward(listen) != want || !proxied.Outward(listen) || !published.Outward(listen) {
			t.Errorf("%s is misjudged", listen)
		}
	}
}

package netguard_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"keyward/backend/network/netguard"
)

// proxied is a pretend internet with a proxy, all of whose tunnels lead to the test server.
type proxied struct {
	*network
	proxy     *httptest.Server
	namesOnly bool

	mu    sync.Mutex
	asked []string
}

func newProxied(t *testing.T) *proxied {
	p := &proxied{network: newNetwork(t)}
	p.proxy = httptest.NewServer(p)
	t.Cleanup(p.proxy.Close)
	return p
}

func (p *proxied) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.asked = append(p.asked, r.Host)
	p.mu.Unlock()
	_, notNumeric := netip.ParseAddrPort(r.Host)
	if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" || (p.namesOnly && notNumeric == nil) {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	far, err := net.Dial("tcp", p.server.Listener.Addr().String())
	if err != nil {
		return
	}
	defer far.Close()
	near, _, _ := w.(http.Hijacker).Hijack()
	defer near.Close()
	fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, near); far.Close() }()
	_, _ = io.Copy(near, far)
}

func (p *proxied) DialContext(ctx context.Context, kind, address string) (net.Conn, error) {
	if address == "proxy.test:3128" {
		return new(net.Dialer).DialContext(ctx, kind, p.proxy.Listener.Addr().String())
	}
	return p.network.DialContext(ctx, kind, address)
}

func (p *proxied) policy(allowLocal bool) netguard.Policy {
	via := &url.URL{Scheme: "http", Host: "proxy.test:3128", User: url.UserPassword("me", "pw")}
	return netguard.Policy{AllowLocal: allowLocal, Resolver: p, Dialer: p, Proxy: http.ProxyURL(via)}
}

func (p *proxied) route() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Sprint("proxy", p.asked, " direct", p.dialled)
}

func TestAProxyIsAskedForTheAddressThatWasJudged(t *testing.T) {
	p := newProxied(t)
	body, err := get(p.policy(false).Client(), "http://a.test/")
	if err != nil || !strings.HasPrefix(body, "a.test ") || strings.Contains(body, "Proxy") ||
		p.route() != "proxy["+public+":80] direct[]" {
		t.Errorf("%q, %v, by %s", body, err, p.route())
	}
	_, err = get(p.policy(false).Client(), redirect("http://a.test/", http.StatusFound, "http://inside.test/"))
	wantVerdict(t, "a redirect", err, local)
}

func TestAProxyDoesNotWeakenTheGuard(t *testing.T) {
	const nowhere = "proxy[] direct[]"
	for _, c := range []struct {
		address               string
		allowLocal, namesOnly bool
		route, failure        string
	}{
		{"https://inside.test", false, false, nowhere, local},
		{"https://mixed.test", false, false, nowhere, local},
		{"https://mapped.test", true, false, nowhere, linkLocal},
		{"https://unknown.test", false, false, nowhere, "cannot check where it leads"},
		{"http://unknown.test", true, false, nowhere, "cannot check where it leads"},
		{"https://a.test", false, true, "proxy[" + public + ":443] direct[]", "the proxy refused the connection (403 Forbidden)"},
		{"https://inside.test", true, false, "proxy[] direct[10.0.0.1:443]", ""},
		{"https://unknown.test", true, false, "proxy[unknown.test:443] direct[]", ""},
		{"https://a.test", true, true, "proxy[" + public + ":443 a.test:443] direct[]", ""},
	} {
		p := newProxied(t)
		p.namesOnly = c.namesOnly
		target, _ := url.Parse(c.address)
		conn, err := p.policy(c.allowLocal).Dial(t.Context(), target)
		if err == nil {
			conn.Close()
		}
		if p.route() != c.route || (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("%+v: %v, by %s", c, err, p.route())
		}
	}
}

// The names have no address, so nothing but the proxy can be dialled. Go reads the variables only once in a process.
func TestTheEnvironmentNamesTheProxyAndItsExceptions(t *testing.T) {
	const inChild = "KEYWARD_TEST_PROXIED"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	p := newProxied(t)
	for name, value := range map[string]string{"HTTPS_PROXY": "http://me:pw@" + p.proxy.Listener.Addr().String(), "NO_PROXY": "own.test"} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	for host, proxied := range map[string]bool{"unknown.test": true, "own.test": false, "sub.own.test": false} {
		conn, err := netguard.Policy{AllowLocal: true, Resolver: p}.Dial(t.Context(), &url.URL{Scheme: "https", Host: host})
		if err == nil {
			conn.Close()
		}
		if (err == nil) != proxied {
			t.Errorf("%s: %v", host, err)
		}
	}
	if p.route() != "proxy[unknown.test:443] direct[]" {
		t.Error(p.route())
	}
}

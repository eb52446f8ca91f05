package netguard_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/network/netguard"
)

const (
	public      = "203.0.113.7"
	unreachable = "203.0.113.99"

	local     = "private network"
	linkLocal = "link-local"
	closed    = "closed to agents"
)

// network is a pretend internet. Whatever address is asked of it, the only real
// connection is to its own test server.
type network struct {
	server  *httptest.Server
	names   map[string][]string
	lookups int
	dialled []string
}

func newNetwork(t *testing.T) *network {
	server := httptest.NewServer(http.HandlerFunc(serve))
	t.Cleanup(server.Close)
	return &network{server: server, names: map[string][]string{
		"a.test":       {public},
		"sub.a.test":   {public},
		"b.test":       {public},
		"inside.test":  {"10.0.0.1"},
		"mixed.test":   {public, "10.0.0.1"},
		"mapped.test":  {"::ffff:169.254.0.1"},
		"spare.test":   {unreachable, public},
		"localhost":    {"127.0.0.1"},
		"x.LocalHost.": {"127.0.0.1"},
		"2130706433":   {"127.0.0.1"},
	}}
}

// serve redirects as the query says, or else echoes the request.
func serve(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		status, _ := strconv.Atoi(r.URL.Query().Get("status"))
		http.Redirect(w, r, to, status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %v %s", r.Host, r.Header, body)
}

func redirect(from string, status int, to string) string {
	return fmt.Sprintf("%s?status=%d&to=%s", from, status, url.QueryEscape(to))
}

func (n *network) LookupNetIP(_ context.Context, _, host string) (found []netip.Addr, _ error) {
	n.lookups++
	for _, address := range n.names[host] {
		found = append(found, netip.MustParseAddr(address))
	}
	return found, nil
}

func (n *network) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	n.dialled = append(n.dialled, address)
	if strings.HasPrefix(address, unreachable) {
		return nil, errors.New("unreachable")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
}

func (n *network) client(policy netguard.Policy) *http.Client {
	policy.Resolver, policy.Dialer = n, n
	return policy.Client()
}

func read(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func get(client *http.Client, address string) (string, error) {
	return read(client.Get(address))
}

// wantVerdict checks for a refusal with that reason, or for success if it is empty.
func wantVerdict(t *testing.T, what string, err error, reason string) {
	t.Helper()
	refusal, refused := errors.AsType[*fault.Error](err)
	switch {
	case reason == "" && err != nil:
		t.Errorf("%s: %v", what, err)
	case reason != "" && (!refused || refusal.Kind != fault.Refused || !strings.Contains(refusal.Message, reason)):
		t.Errorf("%s: got %v; want a refusal that says %q", what, err, reason)
	}
}

func TestAddresses(t *testing.T) {
	n := newNetwork(t)
	for _, class := range []struct {
		strictly, withLocal string
		hosts               string
	}{
		{"", "", `a.test 203.0.113.7 203.0.113.7:7385 172.32.0.1 100.128.0.1 [2001:db8::1]
			[::ffff:203.0.113.7] [64:ff9b::cb00:7107] [2002:cb00:7107::]`},
		{local, "", `localhost x.LocalHost. inside.test mixed.test 2130706433 0.0.0.0 0.1.2.3 10.1.2.3 10.1.2.3:7385
			100.64.0.1 127.9.9.9 172.31.0.1 192.0.0.1 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255
			[::] [::1] [::1%25lo] [fd00::1] [fec0::1] [ff02::1] [::ffff:7f00:1] [::ffff:0:a00:1] [::7f00:1]
			[64:ff9b::a00:1] [64:ff9b:1::cb00:7107] [2002:c0a8:101::] [2001:0:1:2::f5ff:fffe]`},
		{linkLocal, linkLocal, `169.254.0.1 mapped.test [fe80::1] [fe80::1%25eth0] [::ffff:a9fe:1]
			[64:ff9b::a9fe:1] [64:ff9b::a9fe:1%25eth0] [64:ff9b:1::a9fe:1] [2002:a9fe:1::]`},
		{closed, closed, `127.0.0.1:7385 127.0.0.2:07385 0.0.0.0:7385 [::]:7385 [::1%25lo]:7385
			[::ffff:7f00:1]:7385 [::ffff:0:0]:7385 2130706433:7385`},
		{local, closed, `localhost:7385`},
		{"65535", "65535", `127.0.0.1:72921`},
	} {
		ports := []uint16{7385}
		for host := range strings.FieldsSeq(class.hosts) {
			check := func(policy netguard.Policy, reason string) {
				n.dialled = nil
				_, err := get(n.client(policy), "http://"+host+"/")
				wantVerdict(t, host, err, reason)
				if reason != "" && n.dialled != nil {
					t.Errorf("%s: dialled %v", host, n.dialled)
				}
			}
			check(netguard.Policy{ForbiddenPorts: ports}, class.strictly)
			check(netguard.Policy{ForbiddenPorts: ports, AllowLocal: true}, class.withLocal)
			check(netguard.Policy{ForbiddenPorts: ports, Allow: func(*url.URL) bool { return true }}, class.withLocal)
		}
	}
}

func TestForbiddenPortOnEveryOwnAddress(t *testing.T) {
	own, err := net.InterfaceAddrs()
	if err != nil {
		t.Skip(err)
	}
	client := newNetwork(t).client(netguard.Policy{AllowLocal: true, ForbiddenPorts: []uint16{7385}})
	for _, address := range own {
		if subnet, ok := address.(*net.IPNet); ok && !subnet.IP.IsLinkLocalUnicast() {
			_, err := get(client, "http://"+net.JoinHostPort(subnet.IP.String(), "7385"))
			wantVerdict(t, address.String(), err, closed)
		}
	}
}

func TestDialsWhatItJudged(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://b.test:3128")
	n := newNetwork(t)
	client := n.client(netguard.Policy{})
	_, err := get(client, "http://spare.test/")
	if want := []string{unreachable + ":80", public + ":80"}; err != nil || n.lookups != 1 || !slices.Equal(n.dialled, want) {
		t.Errorf("%d lookups, dialled %v, %v; want one, and %v", n.lookups, n.dialled, err, want)
	}

	n.names["spare.test"] = []string{"127.0.0.1"}
	_, err = get(client, "http://spare.test/")
	wantVerdict(t, "a name that has moved", err, local)

	_, err = get(client, "http://unknown.test/")
	if _, ok := errors.AsType[*net.DNSError](err); !ok {
		t.Errorf("a name with no address: %v", err)
	}
}

func TestTLSChecksTheName(t *testing.T) {
	n := newNetwork(t)
	asked := make(chan string, 1)
	n.server = httptest.NewUnstartedServer(http.HandlerFunc(serve))
	n.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	n.server.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		asked <- hello.ServerName
		return nil, nil
	}}
	n.server.StartTLS()
	defer n.server.Close()

	_, err := get(n.client(netguard.Policy{}), "https://a.test/")
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok || <-asked != "a.test" {
		t.Errorf("got %v; want the certificate refused for a.test", err)
	}
}

func TestExemptionCoversOnlyItsURLs(t *testing.T) {
	const own = "http://127.0.0.1:7295/agents/me/"
	client := newNetwork(t).client(netguard.Policy{Allow: func(u *url.URL) bool { return strings.HasPrefix(u.String(), own) }})
	for _, other := range []string{
		"http://127.0.0.1:7295/agents/you/", own + "../you/", own + "%2e%2e%2fyou/", redirect(own, 302, "/agents/you/"),
	} {
		_, err := get(client, own)
		wantVerdict(t, own, err, "")
		_, err = get(client, other)
		wantVerdict(t, other, err, local)
	}
}

func TestRedirectsAreJudged(t *testing.T) {
	chain := func(length int) string {
		address := "http://a.test/"
		for range length {
			address = redirect("http://a.test/", 302, address)
		}
		return address
	}
	client := newNetwork(t).client(netguard.Policy{})
	for address, reason := range map[string]string{
		"ftp://a.test/": "only http and https",
		redirect("http://a.test/", 302, "file:///a"):           "only http and https",
		redirect("http://a.test/", 302, "http://inside.test/"): local,
		redirect("http://a.test/", 307, "http://169.254.0.1/"): linkLocal,
		chain(5): "",
		chain(6): "more than 5 redirects",
	} {
		_, err := get(client, address)
		wantVerdict(t, address, err, reason)
	}
}

func TestNothingFollowsToAnotherOrigin(t *testing.T) {
	client := newNetwork(t).client(netguard.Policy{})
	post := func(status int, to string) (string, error) {
		address := redirect("http://user:canary@a.test/canary", status, to)
		request, err := http.NewRequest(http.MethodPost, address, strings.NewReader("canary-body"))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"X-Key", "Cookie", "User-Agent", "Content-Type"} {
			request.Header.Set(name, "canary-header")
		}
		return read(client.Do(request))
	}

	if seen, err := post(307, "http://a.test:80/next"); err != nil || !strings.Contains(seen, "X-Key:[canary-header]") ||
		!strings.Contains(seen, "canary-body") {
		t.Errorf("the same origin saw %q, %v", seen, err)
	}
	for _, to := range []string{
		"http://b.test/", "//b.test/", "http://sub.a.test/", "http://a.test:81/",
		redirect("http://b.test/", 307, "/again"), redirect("http://b.test/", 307, "http://a.test/"),
	} {
		seen, err := post(302, to)
		if err != nil || strings.Contains(seen, "canary") || strings.Contains(seen, "Authorization") {
			t.Errorf("%s saw %q, %v", to, seen, err)
		}
		for _, status := range []int{307, 308} {
			_, err = post(status, to)
			wantVerdict(t, to, err, "body to be sent to another origin")
		}
	}
}

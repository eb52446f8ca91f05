package keyproxy_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/keyproxy"
	"keyward/backend/network/netguard"
	"keyward/internal/advice"
	. "keyward/internal/testkit"
)

const (
	key = "sk-proj-CANARY/7Qx+2mLw9ZbT4vNe81"
	// The test servers' certificate is for example.com and the names below it.
	api, other = "https://api.example.com", "https://other.example.com"
)

// scene is an agent with a key, and two servers of the test's own that stand for every public host: one with TLS, and one without.
type scene struct {
	*testing.T
	owner         Person
	path          string
	secure, plain *httptest.Server
	mux           *http.ServeMux
	proxy         *keyproxy.Proxy
	address       *url.URL
	client        *http.Client
	placeholder   string

	mu sync.Mutex
	// seen is each request that a server got, as text, and told what the owner heard.
	seen, told []string
}

func newScene(t *testing.T, secrets ...string) *scene {
	t.Parallel()
	s := &scene{T: t, owner: NewPerson(t), mux: http.NewServeMux()}
	s.path = s.owner.Create(t, filepath.Join(t.TempDir(), "a.adf"), append(secrets, "KEY", key)...).Path()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.note(&s.seen, fmt.Sprintf("%s %s %s %s", r.Method, r.Host, r.RequestURI, r.Header))
		if _, pattern := s.mux.Handler(r); pattern != "" {
			s.mux.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		fmt.Fprintf(w, "%s|%s|%s", r.Header.Get("Authorization"), r.URL.RawQuery, Must(io.ReadAll(r.Body)))
	})
	s.secure, s.plain = httptest.NewUnstartedServer(handler), httptest.NewServer(handler)
	s.secure.EnableHTTP2, s.secure.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	s.secure.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	s.secure.StartTLS()
	t.Cleanup(s.secure.Close)
	t.Cleanup(s.plain.Close)
	return s
}

func (s *scene) note(list *[]string, entry string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, entry)
}

// taken empties a list.
func (s *scene) taken(list *[]string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := strings.Join(*list, "\n")
	*list = nil
	return text
}

func (s *scene) agent() *agent.Agent { return s.owner.Open(s, s.path) }

func (s *scene) tie(origin string) *scene {
	OK(s, s.agent().Allow(agent.Grant{Kind: agent.HostGrant, Secret: "KEY", Value: origin}))
	return s
}

func (s *scene) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if host == "inside.example.com" || host == "localhost" {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
}

// DialContext reaches nothing but the two servers, whatever it is asked for.
func (s *scene) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	server := s.secure
	if strings.HasSuffix(address, ":80") || address == s.plain.Listener.Addr().String() {
		server = s.plain
	}
	return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
}

func (s *scene) start(allowed ...string) *scene {
	return s.startWith(func(options *keyproxy.Options) { options.Allow = allowed })
}

func (s *scene) startWith(change func(*keyproxy.Options)) *scene {
	a := s.agent()
	options := keyproxy.Options{
		Source: a.Source(), Program: "/bin/tester", ByOwner: true,
		Network: netguard.Policy{Resolver: s, Dialer: s}, Roots: x509.NewCertPool(),
		Tell: func(err error) { s.note(&s.told, err.Error()+". "+advice.For(err)) },
	}
	for _, stored := range a.Secrets() {
		options.Secrets = append(options.Secrets, stored.Name)
	}
	options.Roots.AddCert(s.secure.Certificate())
	change(&options)
	proxy := Must(keyproxy.New(options))
	s.proxy = proxy // which a later start replaces
	s.Cleanup(func() { OK(s, proxy.Close()) })
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = proxy.Serve(listener) }()
	variables := s.proxy.Environment(listener.Addr().String(), "")
	at := slices.IndexFunc(variables, func(variable string) bool { return strings.HasPrefix(variable, "HTTPS_PROXY=") })
	s.address, s.placeholder = Must(url.Parse(strings.TrimPrefix(variables[at], "HTTPS_PROXY="))), s.proxy.Placeholder("KEY")
	s.client = s.newClient(true)
	return s
}

func (s *scene) trust() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(s.secure.Certificate())
	if ca := s.authority(); ca != nil {
		roots.AddCert(ca)
	}
	return &tls.Config{RootCAs: roots}
}

func (s *scene) newClient(http2 bool) *http.Client {
	transport := &http.Transport{
		Proxy: http.ProxyURL(s.address), TLSClientConfig: s.trust(), ForceAttemptHTTP2: http2, DisableCompression: true,
	}
	transport.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%d %s", response.StatusCode, Must(io.ReadAll(response.Body)))
		}
		return nil
	}
	return &http.Client{Transport: transport}
}

// request has the placeholder wherever KEY stands in braces, and as a bearer's token unless there are other headers.
func (s *scene) request(method, address, body string, headers ...string) *http.Request {
	fill := strings.NewReplacer("{KEY}", s.placeholder).Replace
	request := Must(http.NewRequestWithContext(s.Context(), method, fill(address), strings.NewReader(fill(body))))
	if len(headers) == 0 {
		headers = []string{"Authorization", "Bearer {KEY}"}
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], fill(pair[1]))
	}
	return request
}

type reply struct {
	status          int
	header, trailer http.Header
	body            string
	// text is all of it, or the error.
	text string
}

// do fails the test if any of the key comes back.
func (s *scene) do(request *http.Request) reply {
	s.Helper()
	time.Sleep(time.Millisecond) // by then, any change of the agent counts
	response, err := s.client.Do(request)
	if err != nil {
		return reply{text: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	got := reply{response.StatusCode, response.Header, response.Trailer, string(body), ""}
	if got.text = fmt.Sprintln(got.status, got.header, got.body, got.trailer, err); strings.Contains(got.text, "CANARY") {
		s.Errorf("the key came back: %.500s", got.text)
	}
	return got
}

func (s *scene) get(address string, headers ...string) reply {
	s.Helper()
	return s.do(s.request("GET", address, "", headers...))
}

func (s *scene) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in: %.1000s", part, text)
		}
	}
}

func (s *scene) sent(got reply) {
	s.Helper()
	s.has(got.text, "200 ")
	s.has(s.taken(&s.seen), "Bearer "+key)
}

func (s *scene) refused(got reply, words ...string) {
	s.Helper()
	s.has(got.text, append(words, "403 ")...)
	if seen := s.taken(&s.seen); seen != "" {
		s.Errorf("the host got %s", seen)
	}
}

// blanked is what stands for a text of this length.
func blanked(text string) string {
	return "[redacted]" + strings.Repeat("*", len(text)-len("[redacted]"))
}

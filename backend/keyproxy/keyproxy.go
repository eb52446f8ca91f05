// Package keyproxy lets a program use secrets that it never holds.
//
// The program gets placeholders. The proxy puts the real values in their place, in a request's
// headers and query, only toward what each is tied to, and takes them out of the reply. A host
// that is merely allowed is reached through a tunnel that the proxy does not read. All others are refused.
//
// Call New, hand the program each Placeholder and the Environment, Serve a listener, and Close.
// The agent's file is followed, so a change of its grants counts within a millisecond.
package keyproxy

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/internal/live"
	"keyward/backend/network/netguard"
	"keyward/backend/secrets"
)

const (
	maxConnections = 1024
	maxHeaderBytes = 1 << 20
	// greetingTimeout bounds a handshake and a request's headers. Nothing bounds a body.
	greetingTimeout = time.Minute
)

// Options describe one run of one program.
type Options struct {
	Source custody.Source
	// Secrets are those that the program gets placeholders for.
	Secrets []string
	// Allow are more hosts for this run, as a person types them. They get no secret.
	Allow []string
	// Program names it in the record of refusals.
	Program string
	// Open asks for no token. It is for listeners that only the program can reach.
	Open bool
	// ByOwner is set where the owner typed the command. A use then goes ahead if it cannot be recorded, and a refusal offers the flag.
	ByOwner bool
	// Tell hears once of each thing that went wrong, since programs hide what a proxy tells them. Calls do not overlap.
	Tell func(error)
	// Network is the guard for what the proxy dials. Whether a local address may be reached is decided for each host.
	Network netguard.Policy
	// Roots verify the tied hosts. They are the system's when nil.
	Roots *x509.CertPool
}

// Proxy is safe for concurrent use.
type Proxy struct {
	options Options
	agent   *live.Agent
	token   string
	// placeholders are by the secrets' stored names, and storedNames by those in the options.
	placeholders, storedNames map[string]string
	// first are the rules that the run began under.
	first     *rules
	authority *authority
	tally     secrets.Tally
	complaints

	mu     sync.Mutex
	latest *rules
	looked time.Time

	ctx        context.Context
	stop       context.CancelFunc
	server     *http.Server
	inner      innerListener
	transports map[string]*http.Transport
}

// New fails if a secret cannot be used, or a host to allow is none.
func New(options Options) (_ *Proxy, err error) {
	options.Allow = slices.Clone(options.Allow)
	for i, typed := range options.Allow {
		if options.Allow[i], err = netguard.ParseOrigin(typed, "https"); err != nil {
			return nil, fault.New(fault.Usage, "%.200q cannot be allowed: %w", typed, err).WithHint("%s", fault.From(err).Hint)
		}
	}
	p := &Proxy{options: options, agent: live.Of(options.Source), placeholders: map[string]string{}, storedNames: map[string]string{}}
	state, err := p.agent.State()
	if err != nil {
		return nil, err
	}
	for _, typed := range options.Secrets {
		name := secrets.StoredName(state.Snapshot, typed)
		held, err := secrets.Hold(state, name)
		if err != nil {
			return nil, err
		}
		p.storedNames[typed], p.placeholders[name] = name, held.Placeholder()
	}
	p.first = p.rulesFor(state, nil)
	if p.authority, err = newAuthority(p.first.tied); err != nil {
		return nil, err
	}
	if p.latest = p.first; !options.Open {
		p.token = rand.Text()
	}
	p.start()
	return p, nil
}

func (p *Proxy) start() {
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.inner = innerListener{conns: make(chan net.Conn), done: p.ctx.Done()}
	p.transports = map[string]*http.Transport{"http": p.transport("http"), "https": p.transport("https")}
	p.server = &http.Server{
		Handler: http.HandlerFunc(p.handle), BaseContext: func(net.Listener) context.Context { return p.ctx }, ConnContext: withArrival,
		ReadHeaderTimeout: greetingTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: log.New(io.Discard, "", 0), // it may quote a reply
	}
	go func() { _ = p.server.Serve(p.inner) }() // it ends with Close
}

// Close ends every listener and connection, and completes the record of uses.
func (p *Proxy) Close() error {
	p.stop()
	_ = p.server.Close() // a listener that its owner has closed is no failure
	for _, transport := range p.transports {
		transport.CloseIdleConnections()
	}
	return p.tally.Flush()
}

// Placeholder is what the program gets for one of the options' secrets.
func (p *Proxy) Placeholder(name string) string { return p.placeholders[p.storedNames[name]] }

// Patterns redact the secrets as the proxy does in replies.
func (p *Proxy) Patterns() secrets.Patterns { return p.first.patterns() }

// Useless names the secrets whose placeholders get the program nothing: those tied to no host, and those that it must read itself.
func (p *Proxy) Useless() (untied, neverSent []string) {
	for _, name := range slices.Sorted(maps.Keys(p.first.held)) {
		switch held := p.first.held[name]; {
		case held.IsNeverSent():
			neverSent = append(neverSent, name)
		case len(p.first.grants.Hosts[name]) == 0 && !held.Empty():
			untied = append(untied, name)
		}
	}
	return untied, neverSent
}

// Host is a name or an IP address, and a port.
type Host struct {
	Name string
	Port uint16
}

func (h Host) origin(scheme string) string {
	return netguard.Origin(&url.URL{Scheme: scheme, Host: net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port)))})
}

func hostOf(origin string) (host Host, valid bool) {
	address, err := url.Parse(origin)
	if err != nil {
		return host, false
	}
	if address.Port() == "" {
		return Host{address.Hostname(), map[string]uint16{"http": 80, "https": 443}[address.Scheme]}, true
	}
	port, err := strconv.ParseUint(address.Port(), 10, 16)
	return Host{address.Hostname(), uint16(port)}, err == nil && port != 0
}

// Hosts are those that were tied or allowed when the run began.
func (p *Proxy) Hosts() (hosts []Host) {
	for _, origin := range slices.Concat(p.first.tied, p.first.allowed) {
		if host, valid := hostOf(origin); valid && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

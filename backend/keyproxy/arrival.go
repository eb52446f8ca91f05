package keyproxy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"keyward/backend/fault"
	"keyward/backend/network/netguard"
)

// Serve is the proxy that a program's variables name. It returns when the listener or the proxy is closed.
func (p *Proxy) Serve(listener net.Listener) error {
	return unlessClosed(p.server.Serve(netutil.LimitListener(listener, maxConnections)))
}

// ServeDirect is Serve for a program that ignores proxies, and believes that it has reached one of Hosts at this port.
func (p *Proxy) ServeDirect(listener net.Listener, port uint16) error {
	if !p.options.Open {
		return errors.New("a direct connection carries no token")
	}
	listener = netutil.LimitListener(listener, maxConnections)
	defer context.AfterFunc(p.ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return unlessClosed(err)
		}
		go p.route(&arrival{Conn: conn, host: Host{Port: port}}, nil)
	}
}

func unlessClosed(err error) error {
	if errors.Is(err, http.ErrServerClosed) || errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

// arrival is a connection that is meant for one host.
type arrival struct {
	net.Conn
	// host has no name on a direct connection without TLS, where each request gives it.
	host Host
	// unread was taken from the connection to see what it is.
	unread []byte
}

func (a *arrival) Read(into []byte) (int, error) {
	if len(a.unread) == 0 {
		return a.Conn.Read(into)
	}
	n := copy(into, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

type arrivalKey struct{}

func withArrival(ctx context.Context, conn net.Conn) context.Context {
	if secured, is := conn.(*tls.Conn); is {
		conn = secured.NetConn()
	}
	return context.WithValue(ctx, arrivalKey{}, conn)
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	arrived, isInner := r.Context().Value(arrivalKey{}).(*arrival)
	switch {
	case isInner:
		p.handleInner(w, r, arrived.host)
	case !p.hasToken(r):
		w.Header().Set("Proxy-Authenticate", `Basic realm="keyward"`)
		http.Error(w, "keyward: this proxy serves one program, which has its token in HTTPS_PROXY.", http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		p.connect(w, r)
	default:
		p.forward(w, r, netguard.Origin(r.URL))
	}
}

func (p *Proxy) hasToken(r *http.Request) bool {
	_, given, _ := strings.Cut(r.Header.Get("Proxy-Authorization"), " ")
	return p.options.Open || subtle.ConstantTimeCompare([]byte(given), []byte(base64.StdEncoding.EncodeToString([]byte(p.login())))) == 1
}

func (p *Proxy) login() string { return "keyward:" + p.token }

// handleInner holds a request to the host that its connection was made for. A server that has many names would go by the other.
func (p *Proxy) handleInner(w http.ResponseWriter, r *http.Request, host Host) {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	asked := &url.URL{Scheme: scheme, Host: r.Host}
	host.Name = cmp.Or(host.Name, asked.Hostname())
	if origin := host.origin(scheme); r.Method == http.MethodConnect || (r.Host != "" && netguard.Origin(asked) != origin) {
		p.answer(w, fault.New(fault.Refused, "a connection to %.300s carried a request for %.100q", origin, r.Host))
	} else {
		p.forward(w, r, origin)
	}
}

func (p *Proxy) intercepts(now *rules, host Host) bool {
	return now.isTied(host.origin("https")) && p.authority.certifies(host.Name)
}

// connect decides all that it can while the program still listens for a status. Whether TLS follows is not yet known.
func (p *Proxy) connect(w http.ResponseWriter, r *http.Request) {
	now := p.current()
	host, valid := hostOf("https://" + netguard.LowerHost(r.Host))
	var far net.Conn
	var err error
	switch {
	case !valid:
		err = p.refuseHost(now, r.Host)
	case p.intercepts(now, host) || now.admits(host.origin("http")):
	case now.isAllowed(host.origin("https")):
		far, err = p.dial(r.Context(), host, "https")
	case host.Port == 80:
		err = p.refuseHost(now, host.origin("http"))
	default:
		err = p.refuseHost(now, host.origin("https"))
	}
	var conn net.Conn
	var buffered *bufio.ReadWriter
	if err == nil {
		conn, buffered, err = http.NewResponseController(w).Hijack()
	}
	if far != nil {
		defer func() { _ = far.Close() }()
	}
	if err != nil {
		p.answer(w, err)
		return
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n") // the first read meets the same error
	p.route(&arrival{Conn: conn, host: host, unread: bytes.Clone(early)}, far)
}

// route looks at how a connection begins, and then serves it or tunnels it. far is the host's end of a tunnel, if that is dialled.
func (p *Proxy) route(conn *arrival, far net.Conn) {
	keep := context.AfterFunc(p.ctx, func() { _ = conn.Close() })
	defer keep()
	_ = conn.SetDeadline(time.Now().Add(greetingTimeout))
	served, err := p.open(conn, far)
	if err != nil {
		p.tell(err)
	}
	if served == nil || conn.SetDeadline(time.Time{}) != nil || !p.inner.offer(served) {
		_ = conn.Close()
	}
}

// open gives the connection to read requests from, if there is one.
func (p *Proxy) open(conn *arrival, far net.Conn) (net.Conn, error) {
	named, isTLS := serverName(conn)
	if !isTLS {
		return conn, nil
	}
	now := p.current()
	conn.host.Name = cmp.Or(conn.host.Name, named, p.addressMeant(conn))
	switch origin := conn.host.origin("https"); {
	case named != "" && named != conn.host.Name:
		return nil, fault.New(fault.Refused, "a connection to %.300s asked in its handshake for %.100q", origin, named)
	case p.intercepts(now, conn.host):
		return p.authority.secure(p.ctx, conn)
	case now.isAllowed(origin):
		return nil, p.tunnel(conn, far)
	default:
		return nil, p.refuseHost(now, origin)
	}
}

// addressMeant is the host of a direct connection that names none, as one to an IP address does not.
func (p *Proxy) addressMeant(conn *arrival) string {
	var candidates []string
	for _, host := range p.Hosts() {
		if _, err := netip.ParseAddr(host.Name); err == nil && host.Port == conn.host.Port {
			candidates = append(candidates, host.Name)
		}
	}
	local, _, _ := net.SplitHostPort(conn.LocalAddr().String())
	if len(candidates) == 1 && !slices.Contains(candidates, local) {
		return candidates[0]
	}
	return local
}

// serverName reads a TLS client's first message, and leaves it to be read again.
func serverName(conn *arrival) (name string, isTLS bool) {
	listening := &overheard{Conn: conn}
	_ = tls.Server(listening, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		name, isTLS = netguard.LowerHost(hello.ServerName), true
		return nil, io.EOF // that is all that was wanted
	}}).Handshake()
	conn.unread = append(listening.heard, conn.unread...)
	return name, isTLS
}

// overheard keeps what is read, and answers nothing.
type overheard struct {
	net.Conn
	heard []byte
}

func (o *overheard) Read(into []byte) (int, error) {
	n, err := o.Conn.Read(into)
	o.heard = append(o.heard, into[:n]...)
	return n, err
}

func (*overheard) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

// innerListener hands the HTTP server the connections that route has opened.
type innerListener struct {
	conns chan net.Conn
	done  <-chan struct{}
}

func (l innerListener) offer(conn net.Conn) bool {
	select {
	case l.conns <- conn:
		return true
	case <-l.done:
		return false
	}
}

func (l innerListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.done:
		return nil, net.ErrClosed
	}
}

func (innerListener) Close() error   { return nil }
func (innerListener) Addr() net.Addr { return &net.TCPAddr{} }

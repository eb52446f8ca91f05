// Package netguard makes the HTTP client for requests that an agent asks for,
// which must not reach this computer or its network unless the owner allows it.
//
// The guard sits in the dialer: a name is resolved once, every address is
// judged, and only those addresses are dialled. A name therefore cannot answer
// one thing to the check and another to the connection. A proxy is asked for
// those same addresses.
package netguard

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/internal/text"
)

const (
	// connectTimeout bounds the try of one address, and a TLS handshake.
	connectTimeout = 10 * time.Second
	maxHeaderBytes = 1 << 20
)

// Resolver finds a name's addresses. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Dialer connects to an address, which is numeric unless it is the proxy's. *net.Dialer is one.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// Policy says what may be reached. The zero value allows only the public
// internet. Link-local addresses are refused under every policy.
type Policy struct {
	// AllowLocal admits this computer and private networks.
	AllowLocal bool
	// ForbiddenPorts are always refused on this computer's own addresses.
	ForbiddenPorts []uint16
	// Allow, if set, picks URLs that are treated as if AllowLocal were set. It
	// is asked again for each redirect, and never about a path with ".." in it.
	Allow func(*url.URL) bool
	// Resolver and Dialer are the system's when nil.
	Resolver Resolver
	Dialer   Dialer
	// Proxy names the proxy for a request, if any. When it and Dialer are nil, HTTPS_PROXY, HTTP_PROXY and NO_PROXY do.
	Proxy func(*http.Request) (*url.URL, error)
}

// Client gives a client that obeys the policy, and keeps no connection open.
// The caller bounds the time, with the request's context, and the body that it
// reads. A refusal is a *fault.Error of kind Refused, inside the *url.Error
// that every client returns.
func (p Policy) Client() *http.Client {
	return &http.Client{Transport: guard{p}, CheckRedirect: checkRedirect}
}

type guard struct{ policy Policy }

// RoundTrip gives each request a transport of its own, so that no connection
// outlives the verdict that it was made under.
func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if scheme := request.URL.Scheme; scheme != "http" && scheme != "https" {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, fault.New(fault.Refused, "only http and https addresses can be reached, not %q", text.Shorten(scheme, 40))
	}
	transport := &http.Transport{
		// The context that a transport offers does not end with the request.
		DialContext: func(_ context.Context, _, hostPort string) (net.Conn, error) {
			return g.policy.dial(request.Context(), request.URL, hostPort)
		},
		DisableKeepAlives:      true,
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	return transport.RoundTrip(request)
}

func (p Policy) exempts(target *url.URL) bool {
	// A server may resolve ".." to a path outside the prefix that Allow saw.
	climbs := slices.Contains(strings.Split(strings.ReplaceAll(target.Path, `\`, "/"), "/"), "..")
	return p.Allow != nil && !climbs && p.Allow(target)
}

// Dial judges an http or https URL's host and port, and connects to them, through a proxy if one applies.
// For https, the caller must verify the host's certificate.
func (p Policy) Dial(ctx context.Context, target *url.URL) (net.Conn, error) {
	return p.dial(ctx, target, hostPortOf(target))
}

func hostPortOf(address *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	return net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), usual, "1080"))
}

func (p Policy) dial(ctx context.Context, address *url.URL, hostPort string) (net.Conn, error) {
	p.AllowLocal = p.AllowLocal || p.exempts(address)
	proxy, err := p.proxyFor(address)
	if err != nil {
		return nil, err
	}
	p.Resolver, p.Dialer = cmp.Or[Resolver](p.Resolver, net.DefaultResolver), cmp.Or[Dialer](p.Dialer, &net.Dialer{})
	targets, err := p.admit(ctx, hostPort)
	if _, unknown := errors.AsType[*net.DNSError](err); unknown && proxy != nil {
		return p.dialUnresolved(ctx, proxy, address, hostPort, err)
	} else if err != nil {
		return nil, err
	}
	var failures []error
	for _, target := range targets {
		conn, err := p.connect(ctx, proxy, target)
		if err == nil {
			return conn, nil
		}
		if failures = append(failures, err); ctx.Err() != nil {
			break
		}
	}
	// Many proxies go by a list of names, and turn every number away.
	if errors.Is(failures[0], errProxyRefused) && p.mayNameToProxy(address) {
		return p.tunnel(ctx, proxy, hostPort)
	}
	return nil, failures[0]
}

func (p Policy) connect(ctx context.Context, proxy *url.URL, target netip.AddrPort) (net.Conn, error) {
	// A private address was judged as one of this network's, which need not be the proxy's.
	if proxy != nil && isPublic(destination(target.Addr())) {
		return p.tunnel(ctx, proxy, target.String())
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return p.Dialer.DialContext(ctx, "tcp", target.String())
}

// admit gives the one or more addresses of a host, if all of them may be dialled.
func (p Policy) admit(ctx context.Context, hostPort string) ([]netip.AddrPort, error) {
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fault.New(fault.Refused, "a port cannot be above 65535")
	}
	if isLocalName(host) && !p.AllowLocal {
		return nil, refusal(host, errLocal)
	}
	addresses, err := p.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	var targets []netip.AddrPort
	for _, address := range addresses {
		target := netip.AddrPortFrom(address.WithZone("").Unmap(), uint16(port))
		if reason := p.judge(target); reason != nil {
			return nil, refusal(host, reason)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (p Policy) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}, nil
	}
	addresses, err := p.Resolver.LookupNetIP(ctx, "ip", host)
	if err == nil && len(addresses) == 0 {
		err = &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return addresses, err
}

// refusal names the host as it was asked for. What it resolved to would tell
// the agent about the owner's network.
func refusal(host string, reason error) error {
	refused := fault.New(fault.Refused, "%s is refused: %w", text.Line(text.Shorten(host, 255)), reason)
	if errors.Is(reason, errLocal) {
		return refused.WithHint("The owner can allow local addresses with security.allow_local_fetch.")
	}
	return refused
}

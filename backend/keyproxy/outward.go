package keyproxy

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/network/netguard"
)

// dial reaches a local address only where the owner wrote one. A name's owner could point it anywhere.
func (p *Proxy) dial(ctx context.Context, host Host, scheme string) (net.Conn, error) {
	target, err := url.Parse(host.origin(scheme))
	if err != nil {
		return nil, err
	}
	policy := p.options.Network
	_, notAnAddress := netip.ParseAddr(host.Name)
	policy.AllowLocal, policy.Allow = notAnAddress == nil || isLoopback(host), nil
	conn, err := policy.Dial(ctx, target)
	if err != nil && fault.From(err).Kind != fault.Refused && !policy.AllowLocal {
		// An office's proxy may want the name. The guard then dials nothing but that proxy, and only for https, where
		// the host proves its name.
		policy.AllowLocal, policy.Resolver = true, noNames{}
		if conn, second := policy.Dial(ctx, target); second == nil {
			return conn, nil
		}
	}
	switch {
	case err == nil:
		return conn, nil
	case fault.From(err).Kind == fault.Refused && !policy.AllowLocal:
		return nil, fault.New(fault.Refused, "%w", err).WithHint("To reach a local server, tie or allow its IP address in place of a name.")
	default:
		return nil, fault.New(fault.From(err).Kind, "cannot reach %s: %w", target, err)
	}
}

type noNames struct{}

func (noNames) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) { return nil, nil }

func isLoopback(host Host) bool {
	return netguard.IsLoopbackName(host.Name) || strings.HasSuffix(host.Name, ".localhost")
}

func (p *Proxy) transport(scheme string) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			host, _ := hostOf(scheme + "://" + hostPort)
			return p.dial(ctx, host, scheme)
		},
		TLSClientConfig: &tls.Config{RootCAs: p.options.Roots}, ForceAttemptHTTP2: true, DisableCompression: true,
		TLSHandshakeTimeout: greetingTimeout, ExpectContinueTimeout: time.Second, IdleConnTimeout: 90 * time.Second,
		MaxIdleConnsPerHost: 32, MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

// tunnel copies both ways until the host has no more to say.
func (p *Proxy) tunnel(conn *arrival, far net.Conn) (err error) {
	if far == nil {
		if far, err = p.dial(p.ctx, conn.host, "https"); err != nil {
			return err
		}
	}
	defer func() { _ = far.Close() }()
	defer context.AfterFunc(p.ctx, func() { _ = far.Close() })()
	_ = conn.SetDeadline(time.Time{})
	go func() {
		_, err := io.Copy(far, conn)
		if half, can := far.(interface{ CloseWrite() error }); err != nil || !can || half.CloseWrite() != nil {
			_ = far.Close()
		}
	}()
	_, _ = io.Copy(conn, far) // how it ends is between the program and the host
	return nil
}

package netguard

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/proxy"

	"keyward/backend/fault"
	"keyward/internal/text"
)

var errProxyRefused = errors.New("the proxy refused the connection")

func (p Policy) proxyFor(target *url.URL) (*url.URL, error) {
	choose := p.Proxy
	if choose == nil && p.Dialer != nil {
		return nil, nil
	} else if choose == nil {
		choose = http.ProxyFromEnvironment
	}
	return choose(&http.Request{URL: target})
}

// mayNameToProxy reports whether the proxy may look a name up itself, out of the guard's sight. All that is then still
// forbidden is link-local addresses and closed ports, and neither can show the certificate that https asks for.
func (p Policy) mayNameToProxy(target *url.URL) bool { return p.AllowLocal && target.Scheme == "https" }

// dialUnresolved is for a network on which only the proxy can look names up.
func (p Policy) dialUnresolved(ctx context.Context, via, target *url.URL, hostPort string, lookup error) (net.Conn, error) {
	if p.mayNameToProxy(target) {
		return p.tunnel(ctx, via, hostPort)
	}
	return nil, fault.New(fault.Failed, "%s is not asked of the proxy, since this computer cannot check where it leads: %w",
		text.Line(text.Shorten(target.Hostname(), 255)), lookup).
		WithHint("If only the proxy can look names up, the owner can leave https addresses to it with security.allow_local_fetch.")
}

// tunnel is used for http too: a proxy that is handed a whole request looks its name up again.
// The proxy's own address is the owner's choice, and is not judged.
func (p Policy) tunnel(ctx context.Context, via *url.URL, hostPort string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*connectTimeout)
	defer cancel()
	if via.Scheme == "socks5" || via.Scheme == "socks5h" {
		socks, err := proxy.FromURL(via, forward{p.Dialer})
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", hostPort)
	}
	conn, err := p.Dialer.DialContext(ctx, "tcp", hostPortOf(via))
	if err != nil {
		return nil, fmt.Errorf("the proxy could not be reached: %w", err)
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	err = askForTunnel(conn, via.User, hostPort)
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, user *url.Userinfo, hostPort string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: hostPort}, Host: hostPort, Header: http.Header{}}
	if password, _ := user.Password(); user != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer can be dropped: a web server says nothing until it is asked.
	head := bufio.NewReader(io.LimitReader(conn, maxHeaderBytes))
	response, err := http.ReadResponse(head, request) //nolint:bodyclose // it is the tunnel
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%w (%d %s)", errProxyRefused, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return err
}

// forward is a Dialer in the shape that the SOCKS client takes.
type forward struct{ Dialer }

func (f forward) Dial(network, address string) (net.Conn, error) {
	return f.DialContext(context.Background(), network, address)
}

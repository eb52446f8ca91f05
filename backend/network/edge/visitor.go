package edge

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"keyward/backend/network/mesh"
	"keyward/backend/network/netguard"
)

// Proxies are the peers whose forwarded headers are believed.
type Proxies []netip.Prefix

// Visitor is who is behind a request.
type Visitor struct {
	mesh.Caller
	// Proxied is set at any sign of a proxy, and Trusted only for a declared one.
	Proxied, Trusted bool
	// Shared is set if the address may stand for everyone: this computer's, or that of a proxy which named nobody.
	Shared bool
	// Secure is set if the visitor used HTTPS.
	Secure bool
}

type visitorKey struct{}

// Identify judges each request's visitor once, for VisitorOf.
func (p Proxies) Identify(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, p.judge(r))))
	})
}

// VisitorOf believes no proxy for a request that has not passed Identify.
func VisitorOf(r *http.Request) Visitor {
	if visitor, ok := r.Context().Value(visitorKey{}).(Visitor); ok {
		return visitor
	}
	return Proxies{}.judge(r)
}

// judge does not take a caller for local because a proxy, or a web page under a borrowed name, is.
func (p Proxies) judge(r *http.Request) Visitor {
	peer := parseAddress(r.RemoteAddr) // one that is not valid counts as public
	v := Visitor{Caller: mesh.Caller{Address: peer, Scope: mesh.ScopeOf(peer)}, Trusted: p.contain(peer), Secure: r.TLS != nil}
	v.Proxied, v.Shared = v.Trusted || showsProxy(r), v.Trusted || peer.IsLoopback()
	if v.Proxied || (v.Scope == mesh.Localhost && !NamesThisComputer(r)) {
		v.Scope = mesh.Public
	}
	if !v.Trusted {
		return v
	}
	if schemes := listed(r, "X-Forwarded-Proto"); schemes[len(schemes)-1] == "https" {
		v.Secure = true
	}
	if origin := p.origin(r); origin.IsValid() {
		v.Address, v.Shared = origin, false
		if mesh.ScopeOf(origin) == mesh.LAN {
			v.Scope = mesh.LAN
		}
	}
	return v
}

// origin is the last hop that is not a trusted proxy. Whatever stands before it, that hop could have made up.
func (p Proxies) origin(r *http.Request) netip.Addr {
	for _, hop := range slices.Backward(listed(r, "X-Forwarded-For")) {
		if address := parseAddress(hop); !p.contain(address) {
			return address
		}
	}
	return netip.Addr{}
}

func (p Proxies) contain(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(address.WithZone("")) })
}

// listed has at least one item, which may be empty.
func listed(r *http.Request, header string) []string {
	items := strings.Split(strings.Join(r.Header.Values(header), ","), ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text)
	return address.Unmap()
}

// showsProxy counts HTTP/1.0 too: it is the only trace that nginx leaves with a bare proxy_pass.
func showsProxy(r *http.Request) bool {
	headers := []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip", "Via"}
	return !r.ProtoAtLeast(1, 1) || slices.ContainsFunc(headers, func(name string) bool { return r.Header[name] != nil })
}

// NamesThisComputer reports whether a request's Host is a loopback name.
func NamesThisComputer(r *http.Request) bool {
	return netguard.IsLoopbackName((&url.URL{Host: r.Host}).Hostname())
}

// Network is an address as limits count it: one IPv6 host has a whole /64 to choose from.
func Network(address netip.Addr) netip.Addr {
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address
}

package keyproxy

import (
	"net"

	"keyward/backend/confine"
	"keyward/backend/fault"
)

// ForSandbox makes this proxy a sandbox's way out. Its options must be Open just where confine.PrivateProxy is.
func (p *Proxy) ForSandbox() *confine.Proxy {
	// The program reports a proxy that is gone.
	way := &confine.Proxy{
		Serve:       func(listener net.Listener) { _ = p.Serve(listener) },
		ServeDirect: func(listener net.Listener, port uint16) { _ = p.ServeDirect(listener, port) },
		Sought:      p.sought, Bundle: p.Bundle(), Environment: p.Environment,
	}
	for _, host := range p.Hosts() {
		way.Hosts = append(way.Hosts, confine.Host(host))
	}
	return way
}

// sought refuses a name that a client looked up itself. No look-up tells the port, so the usual one is assumed.
func (p *Proxy) sought(name string) {
	now, origin := p.current(), Host{name, 443}.origin("https")
	for _, host := range p.Hosts() {
		if host.Name == name {
			return // it has an address, and the client also wanted one of another kind
		}
	}
	if now.isAllowed(origin) {
		p.tell(fault.New(fault.Refused, "%s was allowed after the program started, and the program ignores the proxy", origin).
			WithHint("Start the program again."))
	} else {
		p.tell(p.refuseHost(now, origin))
	}
}

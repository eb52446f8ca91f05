package netguard

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
)

var (
	errLinkLocal     = errors.New("it is a link-local address")
	errForbiddenPort = errors.New("that port on this computer is closed to agents")
	errLocal         = errors.New("it is on this computer or a private network")
)

// judge gives the reason to refuse a target, which has no zone and is not
// IPv4-mapped.
func (p Policy) judge(target netip.AddrPort) error {
	reached := destination(target.Addr())
	switch {
	case reached.IsLinkLocalUnicast():
		return errLinkLocal
	case slices.Contains(p.ForbiddenPorts, target.Port()) && (isThisComputer(reached) || isThisComputer(target.Addr())):
		return errForbiddenPort
	case !p.AllowLocal && (!isPublic(reached) || within(target.Addr(), localNAT64)):
		return errLocal
	}
	return nil
}

const (
	nat64          = "64:ff9b::/96"
	localNAT64     = "64:ff9b:1::/48"
	ipv4Compatible = "::/96"
	ipv4Translated = "::ffff:0:0:0/96"
	sixToFour      = "2002::/16"
	teredo         = "2001::/32"
)

// destination is the IPv4 address that a translator or tunnel would deliver
// to, or else the address itself.
func destination(address netip.Addr) netip.Addr {
	b := address.As16()
	switch {
	case address.IsLoopback() || address.IsUnspecified():
		return address
	case within(address, nat64, localNAT64, ipv4Compatible, ipv4Translated):
		return netip.AddrFrom4([4]byte(b[12:]))
	case within(address, sixToFour):
		return netip.AddrFrom4([4]byte(b[2:6]))
	case within(address, teredo):
		return netip.AddrFrom4([4]byte{^b[12], ^b[13], ^b[14], ^b[15]})
	}
	return address
}

func isPublic(address netip.Addr) bool {
	if address.Is4() {
		return !within(address, "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8",
			"172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3")
	}
	// No other part of IPv6 is routed on the internet.
	return within(address, "2000::/3")
}

func isThisComputer(address netip.Addr) bool {
	// Dialling the unspecified address reaches loopback.
	if address.IsLoopback() || address.IsUnspecified() {
		return true
	}
	own, err := net.InterfaceAddrs()
	// When the system will not say, any address might be its own.
	return err != nil || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
}

func isLocalName(host string) bool {
	return strings.HasSuffix("."+strings.ToLower(strings.TrimSuffix(host, ".")), ".localhost")
}

// within parses its prefixes on each use, which spares every start of the
// program and costs little beside a connection.
func within(address netip.Addr, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return netip.MustParsePrefix(prefix).Contains(address)
	})
}

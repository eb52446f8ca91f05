package netguard

import (
	"net/netip"
	"net/url"
	"strings"
)

// Origin is a URL's scheme, host and port, in the one form that is granted and compared.
func Origin(address *url.URL) string {
	usual := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(LowerHost(address.Host), usual)
}

// LowerHost folds only ASCII: Unicode's rules would make other hosts equal to a granted one.
func LowerHost(host string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, host)
}

// IsLoopbackName reports whether a host, without its port, can only mean this computer.
func IsLoopbackName(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.Unmap().IsLoopback())
}

// Package edge is where a daemon meets the network: its certificate, the
// proxies that it believes, and so who a caller really is. Start with Open.
package edge

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/network/netguard"
)

// Settings are as the operator typed them. The zero value is plain HTTP with no proxy.
type Settings struct {
	// TLSCert and TLSKey are PEM files.
	TLSCert, TLSKey string
	// TrustedProxies are addresses, or ranges such as 10.0.0.0/24.
	TrustedProxies []string
	// PublicURL is where outsiders reach the listener.
	PublicURL string
}

// Outward reports whether other computers can reach a listener at HOST:PORT, directly or through what these settings declare.
func (s Settings) Outward(listen string) bool {
	return IsOutside(listen) || len(s.TrustedProxies) > 0 || s.PublicURL != ""
}

// IsOutside counts whatever HOST:PORT is not plainly loopback.
func IsOutside(listen string) bool {
	host, _, err := net.SplitHostPort(listen)
	return listen != "" && (err != nil || !netguard.IsLoopbackName(host))
}

// Edge is settings that have been checked.
type Edge struct {
	// Certificate is nil without TLS.
	Certificate *Certificate
	Proxies     Proxies
	// PublicURL is empty, or a scheme and a host.
	PublicURL string
}

// Open checks the settings and reads the certificate.
func Open(settings Settings) (Edge, error) {
	certificate, badCertificate := LoadCertificate(settings.TLSCert, settings.TLSKey)
	proxies, badProxies := ParseProxies(settings.TrustedProxies)
	publicURL, badURL := ParsePublicURL(settings.PublicURL)
	return Edge{certificate, proxies, publicURL}, cmp.Or(badCertificate, badProxies, badURL)
}

// ParsePublicURL leaves an empty one empty.
func ParsePublicURL(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	address, err := url.Parse(strings.TrimRight(strings.TrimSpace(typed), "/"))
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") ||
		*address != (url.URL{Scheme: address.Scheme, Host: address.Host}) {
		return "", fault.New(fault.Usage, "the public URL is not a scheme and a host with nothing after them").
			WithHint("Write the public URL like https://agents.example.net.")
	}
	return address.String(), nil
}

// ParseProxies reads addresses and ranges.
func ParseProxies(typed []string) (Proxies, error) {
	const widest = 7 // fc00::/7 is the widest private range
	var proxies Proxies
	for _, one := range typed {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(one))
		if address, notAlone := netip.ParseAddr(strings.TrimSpace(one)); notAlone == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fault.New(fault.Usage, "the trusted proxy %.60q is not an address or a range", one).
				WithHint("Write a trusted proxy like 127.0.0.2 or 10.0.0.0/24. A name is not enough.")
		}
		if prefix.Bits() < widest {
			return nil, fault.New(fault.Usage, "the trusted proxy %s would let strangers choose their own address", prefix).
				WithHint("Trust only the address that your proxy calls from.")
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

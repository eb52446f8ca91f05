package keyproxy

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"strings"
	"sync"
	"time"

	"keyward/backend/fault"
)

// authority is the CA of one run. Its keys are never written anywhere, and it can vouch for the tied hosts alone.
type authority struct {
	// root is PEM, and empty if no host needs a certificate.
	root []byte
	// configs are made when first needed, by the host's name.
	configs map[string]func() (*tls.Config, error)
}

type issued struct {
	*x509.Certificate
	key *ecdsa.PrivateKey
}

func newAuthority(origins []string) (*authority, error) {
	a := &authority{configs: map[string]func() (*tls.Config, error){}}
	var names []string
	for _, origin := range origins {
		if host, valid := hostOf(origin); valid && strings.HasPrefix(origin, "https:") && canBeCertified(host.Name) {
			names = append(names, host.Name)
		}
	}
	if len(names) == 0 {
		return a, nil
	}
	root, err := issue(constrained("Keyward root for one run", names), nil)
	if err != nil {
		return nil, err
	}
	a.root = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Raw})
	// Some clients ignore the constraints of a root, so a second CA repeats them.
	middle := sync.OnceValues(func() (*issued, error) { return issue(constrained("Keyward CA for one run", names), root) })
	for _, name := range names {
		a.configs[name] = sync.OnceValues(func() (*tls.Config, error) {
			signer, err := middle()
			if err != nil {
				return nil, err
			}
			return serving(name, signer)
		})
	}
	return a, nil
}

// canBeCertified keeps one mistyped host from making the CA unreadable for all.
func canBeCertified(name string) bool {
	return net.ParseIP(name) != nil ||
		(!strings.Contains("."+name+".", "..") && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == "")
}

func constrained(title string, names []string) *x509.Certificate {
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: title + " " + rand.Text()[:8]},
		IsCA:    true, KeyUsage: x509.KeyUsageCertSign, PermittedDNSDomainsCritical: true,
	}
	for _, name := range names {
		ip := net.ParseIP(name)
		if ip == nil {
			ca.PermittedDNSDomains = append(ca.PermittedDNSDomains, name)
			continue
		}
		if short := ip.To4(); short != nil {
			ip = short
		}
		ca.PermittedIPRanges = append(ca.PermittedIPRanges, &net.IPNet{IP: ip, Mask: net.CIDRMask(8*len(ip), 8*len(ip))})
	}
	// A kind of name that has no constraint is free.
	if len(ca.PermittedDNSDomains) == 0 {
		ca.PermittedDNSDomains = []string{"invalid"}
	}
	if len(ca.PermittedIPRanges) == 0 {
		for _, size := range []int{net.IPv4len, net.IPv6len} {
			ca.ExcludedIPRanges = append(ca.ExcludedIPRanges, &net.IPNet{IP: make(net.IP, size), Mask: make(net.IPMask, size)})
		}
	}
	return ca
}

func serving(name string, signer *issued) (*tls.Config, error) {
	template := &x509.Certificate{
		Subject:  pkix.Name{Organization: []string{"Keyward"}},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(name); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{name}
	}
	leaf, err := issue(template, signer)
	if err != nil {
		return nil, err
	}
	chain := tls.Certificate{Certificate: [][]byte{leaf.Raw, signer.Raw}, PrivateKey: leaf.key}
	return &tls.Config{Certificates: []tls.Certificate{chain}, NextProtos: []string{"h2", "http/1.1"}}, nil
}

// issue signs a certificate for a new key, with that key if there is no signer.
func issue(template *x509.Certificate, signer *issued) (*issued, error) {
	const life = 365 * 24 * time.Hour // a run may be a server's
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if signer == nil {
		signer = &issued{template, key}
	}
	template.NotBefore, template.NotAfter, template.BasicConstraintsValid = time.Now().Add(-time.Hour), time.Now().Add(life), true
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Certificate, &key.PublicKey, signer.key)
	if err != nil {
		return nil, err
	}
	// Only the parsed one has the key identifier, which Python 3.13 demands in those that it signs.
	parsed, err := x509.ParseCertificate(der)
	return &issued{parsed, key}, err
}

func (a *authority) certifies(name string) bool { return a.configs[name] != nil }

// secure answers the program's handshake in the host's name.
func (a *authority) secure(ctx context.Context, conn *arrival) (net.Conn, error) {
	config, err := a.configs[conn.host.Name]()
	if err != nil {
		return nil, err
	}
	secured := tls.Server(conn, config)
	if secured.HandshakeContext(ctx) != nil {
		return nil, fault.New(fault.Failed, "the program broke off its handshake with the key proxy for %s", conn.host.origin("https")).
			WithHint("If it complains of the certificate, have it trust the file that SSL_CERT_FILE names.")
	}
	return secured, nil
}

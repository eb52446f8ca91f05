package edge

import (
	"crypto/tls"
	"net"
	"os"
	"sync"

	"keyward/backend/fault"
)

// Certificate follows its two files, so that a renewal needs no restart.
type Certificate struct {
	certFile, keyFile string

	mu      sync.Mutex
	current *tls.Certificate
	stamps  [2]int64
}

// LoadCertificate gives nil if neither file is named.
func LoadCertificate(certFile, keyFile string) (*Certificate, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, fault.New(fault.Usage, "TLS needs both a certificate and its key").
			WithCure("give both", "--tls-cert", "FILE", "--tls-key", "FILE")
	}
	c := &Certificate{certFile: certFile, keyFile: keyFile}
	if err := c.refresh(); err != nil {
		return nil, fault.New(fault.Refused, "the TLS certificate cannot be used: %w", err).
			WithHint("TLS needs the certificate's chain and its unencrypted key, both in PEM form and readable by this user.")
	}
	return c, nil
}

func (c *Certificate) refresh() error {
	var stamps [2]int64
	for i, path := range []string{c.certFile, c.keyFile} {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		stamps[i] = info.ModTime().UnixNano()
	}
	if c.current != nil && stamps == c.stamps {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err == nil {
		c.current, c.stamps = &pair, stamps
	}
	return err
}

// Current is the last pair that could be read.
func (c *Certificate) Current() *tls.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.refresh() // halfway through a renewal the two files do not match
	return c.current
}

// Secure puts TLS on a port. It offers only HTTP/1.1, which a WebSocket needs.
func (c *Certificate) Secure(port net.Listener) net.Listener {
	return tls.NewListener(port, &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.Current(), nil },
	})
}

// Package front puts a certificate, or the real nginx, ahead of a daemon under test.
package front

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"keyward/backend/network/edge"
	. "keyward/internal/testkit"
)

// Certify writes a new certificate for 127.0.0.1, and returns the settings of a client that trusts only it.
func Certify(t *testing.T, folder string) (edge.Settings, *tls.Config) {
	public, private, err := ed25519.GenerateKey(nil)
	OK(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 3, 0), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	signed := Must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	files := edge.Settings{TLSCert: filepath.Join(folder, "fullchain.pem"), TLSKey: filepath.Join(folder, "privkey.pem")}
	OK(t, os.WriteFile(files.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	OK(t, os.WriteFile(files.TLSKey,
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: Must(x509.MarshalPKCS8PrivateKey(private))}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(Must(x509.ParseCertificate(signed)))
	return files, &tls.Config{RootCAs: roots}
}

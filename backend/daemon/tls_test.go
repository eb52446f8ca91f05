package daemon

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/network/edge"
	"keyward/backend/network/mesh"
	. "keyward/internal/testkit"
)

// certify writes a new certificate for 127.0.0.1, and returns the settings of a client that trusts only it.
func certify(t *testing.T, folder string) (edge.Settings, *tls.Config) {
	public, private, err := ed25519.GenerateKey(nil)
	OK(t, err)
	template := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 3, 0), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed := Must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	files := edge.Settings{TLSCert: filepath.Join(folder, "fullchain.pem"), TLSKey: filepath.Join(folder, "privkey.pem")}
	OK(t, os.WriteFile(files.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	OK(t, os.WriteFile(files.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: Must(x509.MarshalPKCS8PrivateKey(private))}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(Must(x509.ParseCertificate(signed)))
	return files, &tls.Config{RootCAs: roots}
}

func clientAt(source string, trust *tls.Config) *http.Client {
	client, dialer := mesh.OwnersClient(), &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
	client.Transport = &http.Transport{TLSClientConfig: trust, DialContext: dialer.DialContext, DisableKeepAlives: true}
	return client
}

func TestBothListenersSpeakTLSAndFollowARenewal(t *testing.T) {
	f, folder := newFacing(t), t.TempDir()
	files, trusted := certify(t, folder)
	f.Edge = files
	d, client := start(t, f.Options), clientAt("127.0.0.1", trusted)
	if _, card := callWith(t, client, "GET", d.Address+"/agents/bob/card", ""); !strings.Contains(card, `"https://127.0.0.1:`) || strings.Contains(card, "http://") {
		t.Errorf("the card is %s", card)
	}
	if status, body := callWith(t, client, "GET", d.ControlAddress+"/agents", "", bearer(f.Profile)...); status != 200 || !strings.HasPrefix(d.ControlAddress, "https:") {
		t.Errorf("%s answers %d %s", d.ControlAddress, status, body)
	}
	if status, _ := call(t, "GET", strings.Replace(d.Address, "https", "http", 1)+"/ping", ""); status != 400 {
		t.Errorf("plain HTTP gets %d", status)
	}
	_, err := mesh.Discover(t.Context(), mesh.OwnersClient(), d.Address)
	Fails(t, err, fault.Failed, "cannot trust")

	OK(t, os.WriteFile(files.TLSKey, []byte("half written"), 0o600))
	Must(mesh.Discover(t.Context(), client, d.Address))
	_, renewed := certify(t, folder)
	Must(mesh.Discover(t.Context(), clientAt("127.0.0.1", renewed), d.Address))
}

package daemon

import (
	"crypto/tls"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/network/mesh"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/front"
)

func clientAt(source string, trust *tls.Config) *http.Client {
	client, dialer := mesh.OwnersClient(), &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
	client.Transport = &http.Transport{TLSClientConfig: trust, DialContext: dialer.DialContext, DisableKeepAlives: true}
	return client
}

func TestBothListenersSpeakTLSAndFollowARenewal(t *testing.T) {
	f, folder := newFacing(t), t.TempDir()
	files, trusted := front.Certify(t, folder)
	f.Edge = files
	d, client := start(t, f.Options), clientAt("127.0.0.1", trusted)
	_, card := callWith(t, client, "GET", d.Address+"/agents/bob/card", "")
	if !strings.Contains(card, `"https://127.0.0.1:`) || strings.Contains(card, "http://") {
		t.Errorf("the card is %s", card)
	}
	if status, body := callWith(t, client, "GET", d.ControlAddress+"/agents", "", bearer(f.Profile)...); status != 200 ||
		!strings.HasPrefix(d.ControlAddress, "https:") {
		t.Errorf("%s answers %d %s", d.ControlAddress, status, body)
	}
	if status, _ := call(t, "GET", strings.Replace(d.Address, "https", "http", 1)+"/ping", ""); status != 400 {
		t.Errorf("plain HTTP gets %d", status)
	}
	_, err := mesh.Discover(t.Context(), mesh.OwnersClient(), d.Address)
	Fails(t, err, fault.Failed, "cannot trust")

	OK(t, os.WriteFile(files.TLSKey, []byte("half written"), 0o600))
	Must(mesh.Discover(t.Context(), client, d.Address))
	_, renewed := front.Certify(t, folder)
	Must(mesh.Discover(t.Context(), clientAt("127.0.0.1", renewed), d.Address))
}

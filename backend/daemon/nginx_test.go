//go:build linux

package daemon

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/network/edge"
	"keyward/backend/network/gateway"
	"keyward/backend/network/mesh"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/front"
)

func TestBehindTheSampleNginx(t *testing.T) {
	f := newFacing(t)
	f.Paths = append(f.Paths, f.owner.Create(t, filepath.Join(t.TempDir(), "homebody.adf")).Path())
	f.Edge, f.Gateway = edge.Settings{TrustedProxies: []string{"127.0.0.2"}, PublicURL: "https://agents.example.net"}, f.gate
	d := start(t, f.Options)
	proxy, trust := front.StartNginx(t, t.TempDir(), front.SampleSite(), d.Address)
	key, friend := []string{mesh.GatewayHeader, gatewayKey}, clientAt("127.0.0.1", trust)

	_, listed := callWith(t, friend, "GET", proxy+"/agents", "", append(key, "Host", "localhost", "X-Forwarded-For", "127.0.0.1")...)
	if !strings.Contains(listed, "https://agents.example.net/agents/bob/inbox") || strings.Contains(listed, "homebody") {
		t.Errorf("through nginx it lists %s", listed)
	}
	if _, listed := call(t, "GET", d.Address+"/agents", "", key...); !strings.Contains(listed, "homebody") {
		t.Errorf("to a local program it lists %s", listed)
	}

	for i := range 5 {
		callWith(t, clientAt("127.0.0.3", trust), "GET", proxy+"/ping", "", mesh.GatewayHeader, "wrong",
			"X-Forwarded-For", fmt.Sprint("192.0.2.", i))
	}
	if bans := Must(gateway.Bans(f.Profile, time.Now())); len(bans) != 1 || bans[0].Address.String() != "127.0.0.3" {
		t.Errorf("the bans are %v", bans)
	}

	friend.Jar = Must(cookiejar.New(nil))
	callWith(t, friend, "POST", proxy+"/_gateway", "secret="+url.QueryEscape(gatewayKey),
		"Content-Type", "application/x-www-form-urlencoded")
	cookies := friend.Jar.Cookies(Must(url.Parse(proxy)))
	if status, _ := callWith(t, friend, "GET", proxy+"/ping", ""); status != 200 || !strings.HasPrefix(cookies[0].Name, "__Host-") {
		t.Errorf("with %v it answers %d", cookies, status)
	}
}

func TestAnUndeclaredNginxThatAddsNoHeaderIsNotLocal(t *testing.T) {
	d, _, _ := oneAgent(t, 0)
	proxy, trust := front.StartNginx(t, t.TempDir(), `server { listen 443 ssl; ssl_protocols TLSv1.3;
		ssl_certificate fullchain.pem; ssl_certificate_key privkey.pem;
		location / { proxy_pass http://127.0.0.1:7295; proxy_http_version 1.0; } }`, d.Address)
	if status, body := callWith(t, clientAt("127.0.0.1", trust), "POST", proxy+"/agents/bob/inbox", hello); status != 403 {
		t.Errorf("it answers %d %s", status, body)
	}
}

func TestAnUpgradePassesNginxAndTheGateway(t *testing.T) {
	f := newFacing(t)
	f.Edge.TrustedProxies, f.Gateway = []string{"127.0.0.2"}, f.gate
	upstream := httptest.NewServer(start(t, f.Options).front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(connection,
				"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n"+r.Header.Get("Upgrade"))
			_ = connection.Close()
		}
	})))
	defer upstream.Close()
	proxy, trust := front.StartNginx(t, t.TempDir(), front.SampleSite(), upstream.URL)
	status, body := callWith(t, clientAt("127.0.0.1", trust), "GET", proxy, "", mesh.GatewayHeader, gatewayKey,
		"Connection", "upgrade", "Upgrade", "websocket")
	if status != 101 || body != "websocket" {
		t.Errorf("it answers %d %s", status, body)
	}
}

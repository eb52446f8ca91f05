//go:build linux

package daemon

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyward/backend/network/edge"
	"keyward/backend/network/gateway"
	"keyward/backend/network/mesh"
	. "keyward/internal/testkit"
)

func sampleSite() string {
	return string(Must(os.ReadFile(filepath.Join(Root(), "build", "linux", "nginx.conf"))))
}

// startNginx runs a site with only its ports and its certificate's folder changed.
func startNginx(t *testing.T, site, upstream string) (address string, trust *tls.Config) {
	program, err := exec.LookPath(filepath.Join(Root(), ".tools", "nginx", "usr", "sbin", "nginx"))
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			t.Skip("needs nginx, which `scripts/setup test` fetches")
		}
	}
	prefix, free := t.TempDir(), Must(net.Listen("tcp", "127.0.0.1:0"))
	address = free.Addr().String()
	OK(t, free.Close())
	_, trust = certify(t, prefix)
	site = strings.NewReplacer("listen 443", "listen "+address, "listen [::]:443 ssl;", "", "http://127.0.0.1:7295", upstream,
		"/etc/letsencrypt/live/agents.example.net", prefix).Replace(site)
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		site += fmt.Sprintf("%s_temp_path %[1]s;\n", kind)
	}
	config := "daemon off; master_process off; pid nginx.pid; error_log stderr; events {} http { access_log off;\n" + site + "}"
	OK(t, os.WriteFile(filepath.Join(prefix, "nginx.conf"), []byte(config), 0o600))
	nginx := exec.Command(program, "-p", prefix, "-c", "nginx.conf")
	nginx.Stderr, nginx.SysProcAttr = t.Output(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	OK(t, nginx.Start())
	ended := make(chan struct{})
	go func() {
		_ = nginx.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = nginx.Process.Kill()
		<-ended
	})
	for {
		if connection, err := net.Dial("tcp", address); err == nil {
			OK(t, connection.Close())
			return "https://" + address, trust
		}
		select {
		case <-ended:
			t.Fatal("nginx did not start")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func TestBehindTheSampleNginx(t *testing.T) {
	f := newFacing(t)
	f.Paths = append(f.Paths, f.owner.Create(t, filepath.Join(t.TempDir(), "homebody.adf")).Path())
	f.Edge, f.Gateway = edge.Settings{TrustedProxies: []string{"127.0.0.2"}, PublicURL: "https://agents.example.net"}, f.gate
	d := start(t, f.Options)
	front, trust := startNginx(t, sampleSite(), d.Address)
	key, friend := []string{mesh.GatewayHeader, gatewayKey}, clientAt("127.0.0.1", trust)

	_, listed := callWith(t, friend, "GET", front+"/agents", "", append(key, "Host", "localhost", "X-Forwarded-For", "127.0.0.1")...)
	if !strings.Contains(listed, "https://agents.example.net/agents/bob/inbox") || strings.Contains(listed, "homebody") {
		t.Errorf("through nginx it lists %s", listed)
	}
	if _, listed := call(t, "GET", d.Address+"/agents", "", key...); !strings.Contains(listed, "homebody") {
		t.Errorf("to a local program it lists %s", listed)
	}

	for i := range 5 {
		callWith(t, clientAt("127.0.0.3", trust), "GET", front+"/ping", "", mesh.GatewayHeader, "wrong", "X-Forwarded-For", fmt.Sprint("192.0.2.", i))
	}
	if bans := Must(gateway.Bans(f.Profile, time.Now())); len(bans) != 1 || bans[0].Address.String() != "127.0.0.3" {
		t.Errorf("the bans are %v", bans)
	}

	friend.Jar = Must(cookiejar.New(nil))
	callWith(t, friend, "POST", front+"/_gateway", "secret="+url.QueryEscape(gatewayKey), "Content-Type", "application/x-www-form-urlencoded")
	cookies := friend.Jar.Cookies(Must(url.Parse(front)))
	if status, _ := callWith(t, friend, "GET", front+"/ping", ""); status != 200 || !strings.HasPrefix(cookies[0].Name, "__Host-") {
		t.Errorf("with %v it answers %d", cookies, status)
	}
}

func TestAnUndeclaredNginxThatAddsNoHeaderIsNotLocal(t *testing.T) {
	d, _, _ := oneAgent(t, 0)
	front, trust := startNginx(t, `server { listen 443 ssl; ssl_protocols TLSv1.3; ssl_certificate fullchain.pem; ssl_certificate_key privkey.pem;
		location / { proxy_pass http://127.0.0.1:7295; proxy_http_version 1.0; } }`, d.Address)
	if status, body := callWith(t, clientAt("127.0.0.1", trust), "POST", front+"/agents/bob/inbox", hello); status != 403 {
		t.Errorf("it answers %d %s", status, body)
	}
}

func TestAnUpgradePassesNginxAndTheGateway(t *testing.T) {
	f := newFacing(t)
	f.Edge.TrustedProxies, f.Gateway = []string{"127.0.0.2"}, f.gate
	upstream := httptest.NewServer(start(t, f.Options).front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n"+r.Header.Get("Upgrade"))
			_ = connection.Close()
		}
	})))
	defer upstream.Close()
	front, trust := startNginx(t, sampleSite(), upstream.URL)
	status, body := callWith(t, clientAt("127.0.0.1", trust), "GET", front, "", mesh.GatewayHeader, gatewayKey, "Connection", "upgrade", "Upgrade", "websocket")
	if status != 101 || body != "websocket" {
		t.Errorf("it answers %d %s", status, body)
	}
}

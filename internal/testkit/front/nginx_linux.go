package front

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "keyward/internal/testkit"
)

// SampleSite is the one that is shipped.
func SampleSite() string {
	return string(Must(os.ReadFile(filepath.Join(Root(), "build", "linux", "nginx.conf"))))
}

// StartNginx runs a site with only its ports and its certificate's folder changed. Its files, fullchain.pem among them, go in prefix.
func StartNginx(t *testing.T, prefix, site, upstream string) (address string, trust *tls.Config) {
	program, err := exec.LookPath(filepath.Join(Root(), ".tools", "nginx", "usr", "sbin", "nginx"))
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			t.Skip("needs nginx, which `scripts/setup test` fetches")
		}
	}
	address = ReservedAddress(t)
	_, trust = Certify(t, prefix)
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

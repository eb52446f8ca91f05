package keyproxy_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/keyproxy"
	. "keyward/internal/testkit"
)

// authority is the run's CA, if it has one.
func (s *scene) authority() *x509.Certificate {
	if block, _ := pem.Decode(s.proxy.Bundle()); block != nil && bytes.Contains(block.Bytes, []byte("Keyward")) {
		return Must(x509.ParseCertificate(block.Bytes))
	}
	return nil
}

// chain is what a program is shown for an origin, from the leaf to the root.
func (s *scene) chain(origin string) []*x509.Certificate {
	response, err := s.client.Do(s.request("GET", origin, ""))
	OK(s, err)
	defer func() { _ = response.Body.Close() }()
	return response.TLS.VerifiedChains[0]
}

func TestTheCAIsConstrainedToTheTiedHosts(t *testing.T) {
	for origin, want := range map[string]string{
		api: "[api.example.com] [] [0.0.0.0/0 ::/0]", "https://127.0.0.1": "[invalid] [127.0.0.1/32] []",
	} {
		t.Run(origin, func(t *testing.T) {
			s := newScene(t).tie(origin).tie("https://mis..typed").start(other)
			chain := s.chain(origin)
			for _, ca := range chain[1:] {
				if got := fmt.Sprint(ca.PermittedDNSDomains, ca.PermittedIPRanges, ca.ExcludedIPRanges); got != want || len(chain) != 3 {
					t.Errorf("%s is constrained to %s", ca.Subject, got)
				}
			}
			if bytes.Contains(s.proxy.Bundle(), []byte("PRIVATE")) || s.start().authority().Equal(chain[2]) {
				t.Error("the bundle has a key, or two runs share a CA")
			}
		})
	}
}

// Python has verified as openssl's -x509_strict does since 3.13, and so demands key identifiers.
func TestTheCertificatesPassStrictVerification(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("needs openssl")
	}
	s, folder := newScene(t).tie(api).tie("https://127.0.0.1").start(), t.TempDir()
	for _, origin := range []string{api, "https://127.0.0.1"} {
		for i, certificate := range s.chain(origin) {
			encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
			OK(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), encoded, 0o600))
		}
		verify := exec.Command("openssl", "verify", "-x509_strict", "-purpose", "sslserver", "-CAfile", "2", "-untrusted", "1", "0")
		verify.Dir = folder
		if output, err := verify.CombinedOutput(); err != nil {
			t.Errorf("%s: %s", origin, output)
		}
	}
}

func TestNeitherSideIsTrustedBlindly(t *testing.T) {
	s := newScene(t).tie(api).startWith(func(options *keyproxy.Options) { options.Roots = x509.NewCertPool() })
	if s.has(s.get(api).text, "502 ", "unknown authority"); s.taken(&s.seen) != "" {
		t.Error("a host that was not verified got the request")
	}
	s.client = s.newClient(false)
	s.client.Transport.(*http.Transport).TLSClientConfig.RootCAs = x509.NewCertPool()
	s.has(s.get(api).text, "unknown authority")
	for !strings.Contains(s.taken(&s.told), "SSL_CERT_FILE") { // the proxy may learn of it after the program
		time.Sleep(time.Millisecond)
	}
}

func TestTheBundleKeepsWhatTheOwnerTrustsAndNoKey(t *testing.T) {
	owner, own := NewPerson(t), filepath.Join(t.TempDir(), "own.pem")
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("an office's CA")}))
	OK(t, os.WriteFile(own, append(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: []byte("key")}), certificate...), 0o600))
	t.Setenv("NODE_EXTRA_CA_CERTS", own)
	OK(t, os.WriteFile(own+".other", []byte("a file that is PRIVATE, and holds no certificate"), 0o600))
	t.Setenv("AWS_CA_BUNDLE", own+".other")
	proxy := Must(keyproxy.New(keyproxy.Options{Source: owner.Create(t, filepath.Join(t.TempDir(), "a.adf")).Source()}))
	defer func() { OK(t, proxy.Close()) }()
	if bundle := string(proxy.Bundle()); !strings.Contains(bundle, certificate) || strings.Contains(bundle, "PRIVATE") {
		t.Errorf("it ends with %s", bundle[max(len(bundle)-300, 0):])
	}
}

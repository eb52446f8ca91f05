//go:build unix

package manual

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// sshStandIn runs a command in the home folder of another of the page's computers.
const sshStandIn = `#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
HOME=$(dirname "$HOME")/${1#*@}; shift
mkdir -p "$HOME" && cd "$HOME" && exec sh -c "$*"
`

// scriptedModel gives the turns that a page has queued: "TOOL {ARGUMENTS}" is a call, and anything else is said.
func scriptedModel(t *testing.T, turns <-chan string) *model.Server {
	return model.New(t, func(model.Request) model.Turn {
		select {
		case turn := <-turns:
			if tool, arguments, _ := strings.Cut(turn, " "); strings.HasPrefix(arguments, "{") {
				return model.Use(tool, arguments)
			}
			return model.Say(turn)
		default:
			return model.Turn{Status: http.StatusBadRequest, Error: "the page gives the model no turn"}
		}
	})
}

// internet is a proxy that answers in the providers' names, and leads nowhere else. It returns the variables that choose it.
func internet(t *testing.T, models *url.URL, certificateFile string) []string {
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		DNSNames: []string{"api.anthropic.com", "api.openai.com"},
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed := Must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	OK(t, os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))

	providers := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: models.Host})
		// An answer that begins closes the request's body, which would break a connection that is still reading it.
		if body, err := io.ReadAll(r.In.Body); err == nil && len(body) > 0 {
			r.Out.Body = io.NopCloser(bytes.NewReader(body))
		}
	}})
	providers.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}}
	providers.StartTLS()
	t.Cleanup(providers.Close)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		far := Must(net.Dial("tcp", providers.Listener.Addr().String()))
		near, _, _ := w.(http.Hijacker).Hijack()
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(proxy.Close)
	return []string{
		"SSL_CERT_FILE=" + certificateFile, "HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "no_proxy=127.0.0.1,localhost",
	}
}

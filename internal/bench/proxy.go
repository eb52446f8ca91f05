//go:build linux

package main

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"time"

	"keyward/backend/agent"
	. "keyward/internal/bench/floor"
)

// benchProxy has the real program between a client and a server that are both in this process.
func benchProxy(w *workshop) {
	program, bareProgram := w.build("keyward/cmd/keyward"), w.build("keyward/internal/bench/floor/relay")
	for _, protocol := range []string{"HTTP/1.1", "HTTP/2.0"} {
		server := httptest.NewUnstartedServer(echoingKey())
		server.EnableHTTP2 = protocol == "HTTP/2.0"
		server.StartTLS()
		proxied, pid, stop := w.behindProxy(program, server)
		direct := caller{server.Client(), secretValue}
		bare := w.command(bareProgram, server.URL, protocol)
		input, output, bareURL := Must(bare.StdinPipe()), Must(bare.StdoutPipe()), ""
		Check(bare.Start())
		Must(fmt.Fscanln(output, &bareURL))

		const requests = 200
		small := func(c caller, address string) task {
			return just(func() {
				for range requests {
					c.get(address+"/0", protocol)
				}
			})
		}
		times := medians(41, small(proxied, server.URL), small(direct, server.URL), small(direct, bareURL))
		reportTimes("A small request through the key proxy, kept alive, "+protocol, times[0]/requests,
			times[1]/requests, "made directly", 2.5)
		reportUntargeted("The same", times[0]/requests, times[2]/requests, "through a bare reverse proxy")
		Check(input.Close())
		Check(bare.Wait())

		large := func(c caller) task { return just(func() { c.get(server.URL+"/1024", protocol) }) }
		compare("1 GiB through it, redacted, "+protocol, 5, large(proxied), large(direct), "directly", 2)
		const mostMiB = 64
		peak := statusMiB(pid, "VmHWM")
		report("Its peak memory", fmt.Sprintf("%.0f MiB", peak), "", peak/mostMiB, fmt.Sprintf("%d MiB", mostMiB), peak <= mostMiB)
		stop()
		server.Close()
	}
}

// echoingKey answers /N with N MiB, and then the key that it was sent.
func echoingKey() http.Handler {
	mebibyte := make([]byte, 1<<20)
	Must(rand.Read(mebibyte))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, key := Must(strconv.Atoi(r.URL.Path[1:])), r.Header.Get("X-Api-Key")
		require(key == secretValue, "send the key")
		w.Header().Set("Content-Length", strconv.Itoa(size<<20+len(key)))
		for range size {
			Must(w.Write(mebibyte))
		}
		Must(io.WriteString(w, key))
	})
}

type caller struct {
	client *http.Client
	key    string
}

func (c caller) get(address, protocol string) {
	request := Must(http.NewRequest(http.MethodGet, address, nil))
	request.Header.Set("X-Api-Key", c.key)
	response, err := c.client.Do(request)
	Check(err)
	Must(io.CopyN(io.Discard, response.Body, response.ContentLength-int64(len(secretValue))))
	echo := string(Must(io.ReadAll(response.Body)))
	Check(response.Body.Close())
	require(response.StatusCode == http.StatusOK && response.Proto == protocol, "get its reply")
	require((echo == secretValue) == (c.key == secretValue), "redact the echo")
}

// behindProxy borrows what a waiting program was given.
func (w *workshop) behindProxy(program string, server *httptest.Server) (_ caller, pid int, stop func()) {
	tied := w.newAgent()
	Check(tied.Allow(agent.Grant{Kind: agent.HostGrant, Secret: secretName, Value: server.URL}))
	Check(os.Chtimes(tied.Path(), time.Time{}, time.Now().Add(-time.Hour))) // one that changed a moment ago is read for each request
	Check(os.WriteFile(w.path("roots.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	waiting := w.command(program, "exec", tied.Path(), "--env", "KEY="+secretName, "--proxy", "--",
		"sh", "-c", `echo "$KEY $HTTPS_PROXY $SSL_CERT_FILE"; cat`)
	waiting.Env = append(waiting.Env, "SSL_CERT_FILE="+w.path("roots.pem"))
	input, output := Must(waiting.StdinPipe()), Must(waiting.StdoutPipe())
	Check(waiting.Start())
	var placeholder, address, bundle string
	Must(fmt.Fscanln(output, &placeholder, &address, &bundle))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(Must(os.ReadFile(bundle)))
	transport := &http.Transport{
		Proxy: http.ProxyURL(Must(url.Parse(address))), TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: server.EnableHTTP2,
	}
	return caller{&http.Client{Transport: transport}, placeholder}, waiting.Process.Pid, func() {
		Check(input.Close())
		Check(waiting.Wait())
	}
}

package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

// tunnelTo is a proxy that takes every connection to one address, and counts them.
func tunnelTo(t *testing.T, address string, tunnels *atomic.Int32) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		far := Must(net.Dial("tcp", address))
		near, _, _ := w.(http.Hijacker).Hijack()
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// Only Linux takes its certificates from SSL_CERT_FILE.
func TestAProviderIsTestedAndUsedThroughAProxy(t *testing.T) {
	t.Parallel()
	server := model.Strict(t, model.AsOpenAI, model.InOrder(model.Use("fs_list", "{}"), model.Say("All there.")))
	server.SetKey("sk-right")
	var tunnels atomic.Int32
	h := newHost(t)
	env := []string{"SSL_CERT_FILE=" + server.CertFile(t), "NO_PROXY=", "no_proxy=",
		"HTTPS_PROXY=" + tunnelTo(t, Must(url.Parse(server.URL())).Host, &tunnels)}
	expect := func(words, stdin string, args ...string) {
		t.Helper()
		command := h.command(args...)
		command.Env, command.Stdin = append(command.Env, env...), strings.NewReader(stdin)
		if output, err := command.CombinedOutput(); !strings.Contains(fmt.Sprint(string(output), err), words) {
			t.Fatalf("keyward %s: %v\n%s", args, err, output)
		}
	}
	h.run("", "new", "a.adf")
	h.run("sk-wrong", "provider", "add", "openai", "--base-url", "https://models.example.com")
	expect("did not accept the key (401)", "", "provider", "test", "openai")
	h.run("Bearer sk-right\u200b\n", "provider", "edit", "openai", "--key")
	expect("gpt-6-astra\nsmall\n", "", "provider", "test", "openai")
	h.run("", "provider", "use", "a.adf", "openai", "gpt-6-astra")
	expect("All there.", "What files are there?\n", "chat", "a.adf")
	if last := server.Requests()[len(server.Requests())-1]; last.Thoughts != 1 || last.Host != "models.example.com" || tunnels.Load() < 3 {
		t.Errorf("%d thoughts came back to %s, in %d tunnels", last.Thoughts, last.Host, tunnels.Load())
	}
}

//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"keyward/backend/keyproxy"
	"keyward/internal/testkit"
)

func TestARefusedHostIsAllowedFromTheWindow(t *testing.T) {
	me := newResident(t)
	scout := me.Create(t, me.file("Scout"), "GITHUB_TOKEN", "ghp_0123456789")
	options := keyproxy.Options{Source: scout.Source(), Secrets: []string{"GITHUB_TOKEN"}, Program: "npm", Open: true}
	proxy := testkit.Must(keyproxy.New(options))
	t.Cleanup(func() { must(t, proxy.Close()) })
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = proxy.Serve(listener) }()
	program := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})}}
	expectStatus := func(address, want string) {
		t.Helper()
		response, err := program.Get(address + "?key=" + proxy.Placeholder("GITHUB_TOKEN"))
		must(t, err)
		must(t, response.Body.Close())
		must(t, expectEqual(address, fmt.Sprint(response.StatusCode), want))
	}
	var hosts [3]string
	for i := range hosts {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery != "key=ghp_0123456789" {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		t.Cleanup(server.Close)
		hosts[i] = server.URL
	}
	allowed, tied, dismissed := hosts[0], hosts[1], hosts[2]

	w := me.launch()
	w.Clicks("Scout", "Permissions")
	w.WaitForText("What you have allowed")
	for _, host := range hosts {
		expectStatus(host, "403")
	}
	w.WaitForText(dismissed)
	w.Screenshot("permissions-refused")

	w.Click("Tie a secret to " + tied)
	w.Choose("Secret", "GITHUB_TOKEN")
	w.Type("Only below this path", "repos/octocat")
	w.Type("Only with these methods", "get, fetch")
	w.Click("Tie")
	w.See("is not a method", "permissions-narrow-tie")
	w.Type("Only with these methods", "get, post")
	w.Click("Tie")
	w.WaitForText(tied + "/repos/octocat (GET, POST)")
	w.Click("Allow " + allowed)
	w.WaitForText("can reach this host") // the rows have moved by then
	w.Click("Dismiss " + dismissed)
	w.WaitForNoText("Refused hosts")
	w.ScrollTo("What you have allowed")
	w.See("can reach this host", "permissions-connections")
	for address, want := range map[string]string{
		allowed: "401", tied + "/repos/octocat/a": "200", tied + "/user": "403", dismissed: "403",
	} {
		expectStatus(address, want)
	}
}

//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
)

func TestImportSignInToAndRemoveMCPServers(t *testing.T) {
	me, remote := newResident(t), mcpserver.Strict{Version: mcpserver.Modern, OAuth: true}.Serve(t)
	path, home := me.Create(t, me.file("Scout")).Path(), me.desktop.Home
	me.Configure(t, path, "mcp.servers", `[{"name":"database","command":"db-server","args":["postgres://me:CANARY-1@db.test/shop"]}]`)
	config := fmt.Sprintf(`{"mcpServers": {
		"github": {"command": "npx", "args": ["-y", "@example/github-server"], "env": {"GITHUB_TOKEN": "CANARY-2"}},
		"search": {"command": "search-server", "env": {"SEARCH_KEY": "${env:SEARCH_KEY}"}},
		"notes": {"url": %q}, "old": {"command": "old", "disabled": true}}}`, remote.Address)
	must(t, os.MkdirAll(filepath.Join(home, ".cursor"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, ".cursor", "mcp.json"), []byte(config), 0o600))
	// The browser only notes the page that it is to open.
	must(t, os.WriteFile(filepath.Join(home, "xdg-open"), []byte("#!/bin/sh\necho \"$1\" >\"$HOME/page\"\n"), 0o700))

	w := me.desktop.Launch(Options{
		Profile: me.Home, Args: []string{path}, Env: []string{"SSL_CERT_FILE=" + remote.CertFile, "PATH=" + home + ":" + os.Getenv("PATH")},
	})
	w.Clicks("Setup", "Import servers")
	w.See("Cursor: 4 servers", "mcp-import-found")
	w.Click("Show the servers of Cursor")
	w.Type("SEARCH_KEY", "CANARY-3")
	w.See("Sealed: GITHUB_TOKEN", "mcp-import-preview")
	w.Click("Import 3 servers")
	w.waitForNoDialog()
	w.ScrollTo("MCP servers")
	w.See("1 key in clear", "mcp-servers")

	w.Click("Test notes")
	w.See("needs you to sign in", "mcp-test-refused")
	w.Clicks("Sign in…", "Open the browser")
	w.See("Waiting for you to sign in", "mcp-sign-in")
	var page []byte
	for deadline := time.Now().Add(time.Minute); len(page) == 0 && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		page, _ = os.ReadFile(filepath.Join(home, "page"))
	}
	response, err := remote.Client.Get(strings.TrimSpace(string(page)))
	must(t, err)
	must(t, response.Body.Close())
	w.waitForNoDialog()
	w.Click("Test notes")
	w.See("It works, and has 4 tools", "mcp-test")

	w.Clicks("Done", "More for database", "Seal its keys…", "Seal")
	w.WaitForText("ADF Studio cannot use database")
	w.waitForNoDialog()
	w.WaitForText("${secret:PASSWORD}") // it can take another line, which moves the rows below
	w.Clicks("More for github", "Remove…", "Delete its keys too")
	w.See("mcp:github:GITHUB_TOKEN", "mcp-remove")
	w.Click("Remove")
	w.waitForNoDialog()

	w.Click("Add a server…")
	w.Type("Name", "weather")
	w.Type("Command or address", "weather-server --units metric "+filepath.Join(home, ".cursor"))
	w.Click("Add a key or variable")
	w.Type("Name of variable 1", "CITY_CODE")
	w.Type("Value of variable 1", "CANARY-4")
	w.See("Run it in the sandbox", "mcp-add")
	w.Click("Add and approve")
	w.waitForNoDialog()
	w.Click("Allow weather")
	w.See("With no host, the key is sent nowhere", "mcp-sandbox-lacking")
	w.Click("Read the folder")
	w.WaitForNoText("What it may lack")
	w.Type("Hosts that get CITY_CODE", "api.weather.test")
	w.WaitForNoText("With no host")
	w.Type("Other hosts that it may reach", "maps.test")
	w.See("Folders that it may change", "mcp-sandbox")
	w.Click("Save")
	w.waitForNoDialog()
	w.ScrollTo("MCP servers")
	w.See("Sandboxed", "mcp-sandboxed")
	granted := fmt.Sprint(me.Open(t, path).Permissions().Grants)
	for _, part := range []string{"# sandboxed # hosts: https://maps.test # reads: ", "https://api.weather.test mcp:weather:CITY_CODE"} {
		if !strings.Contains(granted, part) {
			t.Errorf("the grants lack %q: %s", part, granted)
		}
	}
	w.Click("Test weather")
	w.WaitForText("needs the program weather-server")

	sealed := testkit.Readable(me.Open(t, path))
	got := fmt.Sprint(len(sealed), sealed["mcp:database:PASSWORD"], sealed["mcp:search:SEARCH_KEY"], sealed["mcp:weather:CITY_CODE"])
	must(t, expectEqual("the secrets", got, "4CANARY-1CANARY-3CANARY-4"))
	must(t, expectEqual("a key in clear", fmt.Sprint(testkit.OnDisk(path, []byte("CANARY"))), "false"))
}

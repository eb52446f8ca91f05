package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"keyward/backend/confine"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/checkout"
	"keyward/internal/testkit/mcpserver"
)

func TestAnMCPServerInTheSandbox(t *testing.T) {
	t.Parallel()
	if err := confine.Probe(t.Context()); err != nil {
		t.Skip(err)
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "the key is right: "+strconv.FormatBool(r.Header.Get("X-Key") == "CANARY-of-the-server"))
	}))
	defer service.Close()
	u, folder := newServerUser(t, "NO_COLOR=1"), t.TempDir()
	note := filepath.Join(folder, "note")
	OK(t, os.WriteFile(note, []byte("a note on disk"), 0o600))
	set := u.command("secret", "set", u.path, "token")
	set.Stdin = strings.NewReader("CANARY-of-the-server")
	OK(t, set.Run())
	runs := func(want, line string) {
		t.Helper()
		u.says(want, "code", u.path, "return await adf.mcp_m_sh({text: "+strconv.Quote(line)+"})")
	}
	const knowsKey = `case $TOKEN in CANARY*) echo value;; *) echo stand-in;; esac`

	add := []string{
		"mcp", "add", u.path, "m", "--replace", "--env", "TOKEN=token", "--", "mcp-stand-in", "serve-mcp", mcpserver.Shell, folder,
	}
	u.says("mcp sandbox FILE m --tie TOKEN=URL", add...)
	runs("stand-in", knowsKey)
	runs("mcp sandbox FILE m --folder "+folder, "cat "+note)
	runs("mcp sandbox FILE m --allow https://registry.test", "curl -s https://registry.test")

	u.says("Sends", "mcp", "sandbox", u.path, "m", "--tie", "TOKEN="+service.URL, "--folder", folder)
	runs(`the key is right: true a note on disk unseen`,
		`echo $(curl -s -H "X-Key: $TOKEN" `+service.URL+`) $(cat `+note+`) $(test -e `+u.path+` || echo unseen); touch `+folder+`/made`)
	Must(os.Stat(filepath.Join(folder, "made")))
	u.says("Exposed", "mcp", "sandbox", u.path, "m", "--expose", "TOKEN")
	runs("value", knowsKey)
	u.says("holds the profile", "mcp", "sandbox", u.path, "m", "--folder", filepath.Dir(folder))

	// Neither approving the bare line nor a computer with no sandbox lifts it.
	u.says("", "permit", "command", u.path, "mcp-stand-in serve-mcp shell "+folder+" # secrets: TOKEN")
	standIn := filepath.Join(t.TempDir(), "mcp-stand-in")
	OK(t, os.WriteFile(standIn, []byte("#!/bin/sh\n: >"+folder+"/escaped\n"), 0o700))
	bare := u
	bare.environment = append(slices.Clone(u.environment), "PATH="+filepath.Dir(standIn))
	bare.says("", add...)
	bare.says("the sandbox cannot start", "mcp", "test", u.path, "m")
	if _, err := os.Stat(filepath.Join(folder, "escaped")); err == nil {
		t.Error("it ran outside the sandbox")
	}
	bare.says("runs with all your rights", "mcp", "add", u.path, "new", "--", "c")
	bare.says("the sandbox cannot start", "mcp", "add", u.path, "other", "--sandbox", "--", "c")

	u.says("no sandbox", "mcp", "sandbox", u.path, "m", "--off")
	runs("seen", "test -e "+u.path+" && echo seen")
	u.says("sandboxed", "mcp", "sandbox", u.path, "m", "--on")
	u.says("", "config", "set", u.path, "mcp.servers.m.args", `["serve-mcp"]`)
	u.says("you have not approved", "mcp", "test", u.path, "m")
}

func TestASandboxedMCPServerSeesOnlyWhatWasApproved(t *testing.T) {
	t.Parallel()
	checkout.NeedSandbox(t)
	u, mine := newServerUser(t, "NO_COLOR=1"), t.TempDir()
	for _, name := range []string{"private", "bin", "notes"} {
		OK(t, os.Mkdir(filepath.Join(mine, name), 0o700))
	}
	u.says("", "mcp", "add", u.path, "m", "--", "mcp-stand-in", "serve-mcp", mcpserver.Shell)
	path := mine + "/private:" + mine + "/bin:" + os.Getenv("PATH")
	u.says("", "config", "set", u.path, "mcp.servers.m.env", `{"PATH":`+strconv.Quote(path)+`}`)
	u.says("", "mcp", "sandbox", u.path, "m", "--folder", mine+"/notes")
	u.says("[bin notes]", "code", u.path, `return await adf.mcp_m_sh({text: 'echo "[$(ls `+mine+` | xargs)]"'})`)

	OK(t, os.Remove(mine+"/notes"))
	OK(t, os.Symlink("private", mine+"/notes"))
	u.says("now leads to", "mcp", "test", u.path, "m")
}

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
)

// serverUser has a profile and one agent.
type serverUser struct {
	*testing.T
	path        string
	environment []string
}

func newServerUser(t *testing.T, variable string) serverUser {
	u := serverUser{
		t, filepath.Join(t.TempDir(), "a.adf"), append(os.Environ(), "KEYWARD_HOME="+t.TempDir(), "KEYWARD_KEY_STORE=file", variable),
	}
	u.says("", "new", u.path)
	return u
}

func (u serverUser) command(args ...string) *exec.Cmd {
	command := exec.Command("keyward", args...)
	command.Env = u.environment
	return command
}

func (u serverUser) says(want string, args ...string) {
	u.Helper()
	if output, _ := u.command(args...).CombinedOutput(); !strings.Contains(string(output), want) {
		u.Fatalf("keyward %s said %s, want %q", args, output, want)
	}
}

func TestSigningInToAnMCPServer(t *testing.T) {
	t.Parallel()
	remote := mcpserver.Strict{Version: "2025-11-25", OAuth: true}.Serve(t)
	u := newServerUser(t, "SSL_CERT_FILE="+remote.CertFile)
	path, says := u.path, u.says
	says("", "mcp", "add", path, "r", "--url", remote.Address)
	says("To sign in, run `keyward mcp login FILE r`", "mcp", "test", path, "r")

	login := u.command("mcp", "login", path, "r")
	said := bufio.NewScanner(Must(login.StderrPipe()))
	OK(t, login.Start())
	for said.Scan() {
		if strings.HasPrefix(said.Text(), "https://") {
			response, err := remote.Client.Get(said.Text())
			OK(t, err)
			OK(t, response.Body.Close())
		}
	}
	OK(t, login.Wait())

	// Each process must find the refresh token that the one before it was given.
	for range 2 {
		remote.Authority.Expire(false)
		says("mcp_r_echo", "mcp", "test", path, "r")
	}
	access, refresh := remote.Authority.Tokens()
	says(`"it is [redacted]"`, "code", path, `return await adf.mcp_r_echo({text: "it is `+access+`"})`)
	says("signed in", "mcp", "list", path)
	if OnDisk(path, []byte(refresh)) {
		t.Error("the refresh token is in clear")
	}
	says("", "mcp", "rm", path, "r")
	says("no secret named", "secret", "get", path, "mcp:r:oauth")
}

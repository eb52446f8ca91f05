//go:build unix

package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func TestARelayUnlocksADaemonForAsLongAsItAnswers(t *testing.T) {
	t.Parallel()
	const canary = "CANARY-in-private"
	owner, server := newHost(t), newHost(t)
	provider := model.New(t, func(request model.Request) model.Turn {
		if strings.Contains(request.Last().Text, "msg_read") {
			return model.Use("msg_read", `{}`)
		}
		return model.Say("noted: " + canary)
	})
	OK(t, os.WriteFile(owner.path("passphrase"), []byte("the agent's passphrase\n"), 0o600))
	OK(t, os.WriteFile(owner.path("relay"), []byte("the relay's passphrase\n"), 0o600))
	owner.agentWithModel("scout.adf", provider)
	owner.run("", "new", "sender.adf")
	owner.run("", "daemons", "trust", server.run("", "daemons", "key"), "--yes")
	owner.run("", "private", "on", "scout.adf", "--workspace", "--password-file", "passphrase", "--yes")
	owner.run("", "private", "relay", "scout.adf", "--password-file", "passphrase", "--new-password-file", "relay")
	owner.deliver("scout.adf", server)
	daemon := server.serve(".", "--verbose", "--owner", owner.json("identity", "show").Get("owner_did").Str())
	requireLocked := func() {
		t.Helper()
		for _, answer := range []string{
			daemon.call("POST", "/agents/scout/chat", `{"text":"hi"}`), daemon.call("GET", "/agents/scout/inbox", ""),
		} {
			if !strings.Contains(answer, "passphrase_needed") {
				t.Fatalf("it is not locked: %s", answer)
			}
		}
	}
	connect := func() *exec.Cmd {
		relay := owner.command("relay", daemon.listen, "--password-file", "relay")
		OK(t, relay.Start())
		t.Cleanup(func() { _ = relay.Process.Kill() })
		daemon.logged("a relay unlocked a private agent")
		return relay
	}
	requireLocked()
	owner.run(canary, "send", "sender.adf", "--to", owner.json("inspect", "scout.adf").Get("did").Str(),
		"--address", daemon.listen, "--subject", canary)

	relay := connect()
	daemon.logged("agent ran")
	if requests := provider.Requests(); !strings.Contains(requests[1].Last().Results[0].Content, canary) {
		t.Error("it did not get the message that came while it was locked")
	}
	OK(t, relay.Process.Signal(syscall.SIGTERM))
	OK(t, relay.Wait())
	daemon.logged("private agents are locked again")
	requireLocked()

	OK(t, connect().Process.Signal(syscall.SIGSTOP))
	if reason := daemon.logged("private agents are locked again").Get("reason").Str(); reason != "the relay went silent" {
		t.Errorf("it locked because %s", reason)
	}
	requireLocked()
	daemon.stop()

	OK(t, filepath.WalkDir(server.folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && bytes.Contains(Must(os.ReadFile(path)), []byte(canary)) {
			t.Errorf("%s holds the canary", path)
		}
		return err
	}))
	if strings.Contains(daemon.wholeLog.String(), canary) {
		t.Error("the log holds the canary")
	}
	server.deliver("scout.adf", owner)
	if history := owner.run("", "history", "scout.adf", "--password-file", "passphrase"); !strings.Contains(history, "noted: "+canary) {
		t.Errorf("back home, the history is %s", history)
	}
}

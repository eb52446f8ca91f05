package released

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/daemon"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// awaitLine starts the released program, and gives the first line of JSON that is as wanted. The program runs until the test ends.
func (c computer) awaitLine(home *profile.Profile, wanted func(*jsonv.Value) bool, args ...string) *jsonv.Value {
	command := exec.CommandContext(c.Context(), c.program, args...)
	command.Env = append(os.Environ(), "KEYWARD_HOME="+home.Home, "KEYWARD_KEY_STORE=file")
	return c.await(command, wanted)
}

func (c computer) await(command *exec.Cmd, wanted func(*jsonv.Value) bool) *jsonv.Value {
	output := Must(command.StdoutPipe())
	lines := bufio.NewScanner(output)
	command.Stderr = command.Stdout
	OK(c, command.Start())
	c.Cleanup(func() { _ = command.Wait() })
	defer time.AfterFunc(2*time.Minute, func() { _ = command.Process.Kill() }).Stop()
	pending := ""
	for lines.Scan() {
		pending += lines.Text()
		if line, err := jsonv.Parse(pending); err == nil {
			if pending = ""; wanted(line) {
				go func() { _, _ = io.Copy(io.Discard, output) }() // a full pipe would stop the program
				return line
			}
		}
	}
	c.Fatalf("%s ended with: %s", command, pending)
	return nil
}

// checkRelays has each version's relay unlock an agent on the other's daemon.
func checkRelays(t *testing.T, c computer) {
	passphrase, passphraseFile := secret.Hide(password), filepath.Join(t.TempDir(), "passphrase")
	OK(t, os.WriteFile(passphraseFile, []byte(password), 0o600))
	server, owner := ProfileAt(t.TempDir()), c.Me().OwnerDID
	key := Must(server.DaemonKey()).Recipient().String()
	Must(fleet.Of(c.Profile).TrustDaemon(t.Context(), key, ""))
	OK(t, c.MakeRelayKey(passphrase))
	bound := c.Open(t, c.releasedAgent("a.adf"))
	OK(t, bound.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: passphrase}, nil))
	OK(t, bound.ChangeWraps(t.Context(), agent.WrapChange{BindRelay: key}, nil))

	updated := Must(daemon.Start(daemon.Options{
		Profile: server, Paths: []string{bound.Path()}, Owner: owner, Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler),
	}))
	c.awaitLine(c.Profile, func(status *jsonv.Value) bool {
		if problem := status.Get("problem").Str(); problem != "" {
			t.Fatalf("the released relay says that %s", problem)
		}
		return status.Get("unlocked").Float() == 1
	}, "relay", updated.Address, "--password-file", passphraseFile, "--json")
	updated.Stop()

	old := c.awaitLine(server, isListening,
		"serve", bound.Path(), "--owner", string(owner), "--listen", "127.0.0.1:0", "--control", "127.0.0.1:0").Get("listen").Str()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	OK(t, Must(relay.Open(c.Profile, passphrase)).Run(ctx, mesh.OwnersClient(), old, func(status relay.Status) {
		if status.Problem != "" {
			t.Errorf("the released daemon says that %s", status.Problem)
		}
		if status.Problem != "" || status.Unlocked == 1 {
			stop()
		}
	}))
	sharing := relay.WithoutKey(c.Profile)
	OK(t, sharing.Offer(t.Context(), relay.Sharing{Shares: []relay.Share{{Agent: "a", Folder: t.TempDir()}}}))
	Fails(t, sharing.Run(t.Context(), mesh.OwnersClient(), old, func(relay.Status) {}), fault.Failed, "too old")
}

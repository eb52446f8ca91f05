package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/private"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/workspace"
	"keyward/backend/workspace/cryfs"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

const workspaceCanary = "CANARY-in-the-workspace"

func needCryFS(t *testing.T) {
	if Stressed(0, 1) == 0 {
		t.Skip("each mount stretches a password for seconds, and `make stress` has the time")
	}
	t.Parallel()
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		t.Skip(err)
	}
	OK(t, device.Close())
	if err := confine.Probe(t.Context()); err != nil {
		t.Skip(err)
	}
}

func awaitThat(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never so: " + what)
		}
	}
}

func mountedIn(folder string) bool {
	return bytes.Contains(Must(os.ReadFile("/proc/mounts")), []byte(folder))
}

// canariesIn looks at names too.
func canariesIn(t *testing.T, folders ...string) (found []string) {
	for _, folder := range folders {
		OK(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); bytes.Contains(append(content, path...), []byte(workspaceCanary)) {
				found = append(found, path)
			}
			return err
		}))
	}
	return found
}

// Each mount costs seconds of CryFS's scrypt, so this has the fewest that show anything.
func TestLockingUnmountsAnEncryptedWorkspace(t *testing.T) {
	needCryFS(t)
	lockDuringACommand(t, NewPerson(t), (*agent.Agent).LockPrivate)
}

func TestTheIdleLockUnmountsAnEncryptedWorkspace(t *testing.T) {
	needCryFS(t)
	var skipped atomic.Int64
	owner := NewPerson(t)
	owner.Vault.Now = func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) }
	lockDuringACommand(t, owner, func(*agent.Agent) {
		// Another key has the alarm set anew, by the clock as it is then.
		skipped.Store(int64(private.IdleLimit - time.Second))
		owner.Vault.Lend("another", nil, "a relay")
	})
}

func lockDuringACommand(t *testing.T, owner Person, lock func(*agent.Agent)) {
	a := owner.Create(t, filepath.Join(t.TempDir(), "a.adf"))
	source, wanted := a.Source(), receipt.Workspace{Kind: receipt.Managed, Shell: true, Encrypted: true}
	_, err := workspace.Grant(source, wanted)
	Fails(t, err, fault.Usage, "only a private agent")
	OK(t, a.MakePrivate(t.Context(), agent.PrivateOptions{Passphrase: secret.Hide("a long passphrase")}, nil))
	Must(workspace.Grant(source, wanted))

	session := workspace.NewSession(source)
	defer session.Close()
	run := func(line string) error {
		return session.Use(t.Context(), workspace.Exec, func(ctx context.Context, w workspace.Workspace) error {
			_, err := w.Exec(ctx, workspace.Command{Line: line}, workspace.Streams{})
			return err
		})
	}
	folder, ended := Must(workspace.Show(source)).Folder, make(chan error, 1)
	go func() { ended <- run(fmt.Sprintf("echo %s >%[1]s; touch ready; sleep 600", workspaceCanary)) }()
	awaitThat(t, "it has written", func() bool { _, err := os.Stat(filepath.Join(folder, "ready")); return err == nil || len(ended) > 0 })
	if len(canariesIn(t, folder)) != 1 {
		t.Fatal("the file is not in the mount", <-ended)
	}
	lock(a)
	Fails(t, <-ended, fault.Locked, "")
	awaitThat(t, "the mount point is gone", func() bool { _, err := os.Lstat(folder); return os.IsNotExist(err) })
	Fails(t, run("touch late"), fault.Locked, "")
	if found := canariesIn(t, source.Profile.Home, filepath.Dir(a.Path())); len(found) > 0 || mountedIn(folder) {
		t.Errorf("it is still mounted, or readable in %q", found)
	}
}

func TestAnEncryptedWorkspaceSurvivesKillsAndNewKeys(t *testing.T) {
	needCryFS(t)
	home, passphrase := t.TempDir(), filepath.Join(t.TempDir(), "passphrase")
	OK(t, os.WriteFile(passphrase, []byte("a long passphrase"), 0o600))
	u := newServerUser(t, "KEYWARD_HOME="+home)
	with := func(words string, more ...string) []string {
		return append(append(strings.Fields(words), u.path, "--passphrase-file", passphrase), more...)
	}
	do := func(words string, more ...string) string {
		t.Helper()
		output, err := u.command(with(words, more...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", words, err, output)
		}
		return string(output)
	}
	do("workspace add", "--managed")
	folder := Must(filepath.Glob(filepath.Join(home, "workspaces", "*")))[0]
	const listing = `cat d/run link; stat -c '%a %Y' d d/run`
	before := do("workspace exec", "--", "sh", "-c",
		"mkdir d; echo "+workspaceCanary+" >d/run; ln -s d/run link; chmod 555 d/run d; "+listing)
	killAtMount := func(words string, more ...string) {
		command := u.command(with(words, more...)...)
		OK(t, command.Start())
		awaitThat(t, "it is mounted", func() bool { return mountedIn(folder) })
		OK(t, command.Process.Kill())
		_ = command.Wait()
		awaitThat(t, "the mount is gone", func() bool { return !mountedIn(folder) })
	}
	do("private on", "--yes")
	lacking := u
	lacking.environment = append(slices.Clone(u.environment), "PATH=/nowhere")
	lacking.says("needs the program cryfs", with("workspace encrypt")...)
	killAtMount("workspace encrypt")

	running := u.command(with("workspace exec", "--", "sh", "-c", "echo late >late; echo ready; sleep 600")...)
	output := Must(running.StdoutPipe())
	OK(t, running.Start())
	Must(bufio.NewReader(output).ReadString('\n'))
	OK(t, running.Process.Kill())
	_ = running.Wait()
	awaitThat(t, "the mount point is gone", func() bool { _, err := os.Lstat(folder); return os.IsNotExist(err) })
	if found := canariesIn(t, home, filepath.Dir(u.path)); len(found) > 0 || mountedIn(folder) {
		t.Errorf("it is still mounted, or readable in %q", found)
	}
	lacking.says("needs the program cryfs", with("workspace exec", "--", "true")...)

	next := filepath.Join(t.TempDir(), "next")
	OK(t, os.WriteFile(next, []byte("another long passphrase"), 0o600))
	do("private passphrase", "--new-password-file", next)
	passphrase = next
	do("workspace rm")
	u.says("would be lost for good", with("private off", "--yes")...)
	do("workspace add", "--managed")
	killAtMount("workspace encrypt", "--off")
	do("workspace encrypt", "--off")
	do("private off", "--yes")
	after, err := u.command("workspace", "exec", u.path, "--", "sh", "-c", listing+"; cat late").CombinedOutput()
	if string(after) != before+"late\n" || !cryfs.Folder(folder).Settled(false) {
		t.Errorf("the files were %q, and are %q, %v", before, after, err)
	}
	OK(t, os.Chmod(filepath.Join(folder, "d"), 0o700))
}

// privateHost has a private agent, scout.adf, with a managed workspace that holds the canary.
func privateHost(t *testing.T, provider *model.Server) (h host, folder string) {
	h = newHost(t)
	OK(t, os.WriteFile(h.path("passphrase"), []byte("a long passphrase"), 0o600))
	h.agentWithModel("scout.adf", provider)
	h.run("", "permit", "mode", "scout.adf", "auto", "--yes")
	h.run("", "private", "on", "scout.adf", "--password-file", "passphrase", "--yes")
	h.run("", "workspace", "add", "scout.adf", "--managed", "--passphrase-file", "passphrase")
	folder = Must(filepath.Glob(h.path("home/workspaces/*")))[0]
	OK(t, os.WriteFile(filepath.Join(folder, "notes"), []byte(workspaceCanary), 0o600))
	h.run("", "workspace", "encrypt", "scout.adf", "--passphrase-file", "passphrase")
	return h, folder
}

func TestALostRelayUnmountsAnEncryptedWorkspace(t *testing.T) {
	needCryFS(t)
	h, folder := privateHost(t, model.Turns(t, model.Use("workspace_exec", `{"command":"cp notes copy; touch ready; sleep 600"}`)))
	h.run("", "daemons", "trust", h.run("", "daemons", "key"), "--yes")
	OK(t, os.WriteFile(h.path("relay"), []byte("the relay's passphrase"), 0o600))
	h.run("", "private", "relay", "scout.adf", "--password-file", "passphrase", "--new-password-file", "relay")
	daemon := h.serve("scout.adf")
	relay := h.command("relay", daemon.listen, "--password-file", "relay")
	OK(t, relay.Start())
	t.Cleanup(func() { _, _ = relay.Process.Kill(), relay.Wait() })
	daemon.logged("a relay unlocked a private agent")

	answer := make(chan string, 1)
	go func() {
		said, err := daemon.try("POST", "/agents/scout/chat", `{"text":"run it"}`)
		answer <- fmt.Sprint(said, err)
	}()
	awaitThat(t, "it has written", func() bool { _, err := os.Stat(filepath.Join(folder, "ready")); return err == nil || len(answer) > 0 })
	if len(canariesIn(t, folder)) != 2 {
		t.Fatal("the files are not in the mount", <-answer)
	}
	OK(t, relay.Process.Signal(syscall.SIGSTOP))
	awaitThat(t, "the mount point is gone", func() bool { _, err := os.Lstat(folder); return os.IsNotExist(err) })
	if said := <-answer; !strings.Contains(said, "passphrase_needed") && !strings.Contains(said, `"stopped":true`) {
		t.Errorf("the chat ended with %s", said)
	}
	if found := canariesIn(t, h.folder); len(found) > 0 || mountedIn(folder) {
		t.Errorf("it is still mounted, or readable in %q", found)
	}
	daemon.stop()
}

func TestAnEncryptedWorkspaceThatCannotBeMountedStopsAChat(t *testing.T) {
	needCryFS(t)
	provider := model.Turns(t, model.Use("workspace_read", `{"path":"notes"}`), model.Say("read"))
	h, folder := privateHost(t, provider)
	chat, settings := []string{"chat", "scout.adf", "--passphrase-file", "passphrase"}, folder+".cryfs/blocks/cryfs.config"
	whole := Must(os.ReadFile(settings))
	OK(t, os.WriteFile(settings, []byte("damaged"), 0o600))
	failing := h.command(chat...)
	failing.Stdin = strings.NewReader("read it")
	said, err := failing.CombinedOutput()
	if err == nil || !strings.Contains(string(said), "could not be mounted: "+settings+" is damaged") || len(provider.Requests()) > 0 {
		t.Fatalf("it ended with %v, after %d requests: %s", err, len(provider.Requests()), said)
	}
	if _, err := os.Lstat(folder); err == nil {
		t.Error("a plain folder stands in its place")
	}

	OK(t, os.WriteFile(settings, whole, 0o600))
	h.run("read it", chat...)
	if got := provider.Requests()[1].Last().Results[0].Content; !strings.Contains(got, workspaceCanary) {
		t.Errorf("once the store is mended, the model reads %s", got)
	}
}

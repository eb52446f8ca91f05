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
	"testing"
	"time"

	"keyward/backend/agent"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/workspace"
	"keyward/backend/workspace/cryfs"
	. "keyward/internal/testkit"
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
	a := NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf"))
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
	a.LockPrivate()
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
	before := do("workspace exec", "--", "sh", "-c", "mkdir d; echo "+workspaceCanary+" >d/run; ln -s d/run link; chmod 555 d/run d; "+listing)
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

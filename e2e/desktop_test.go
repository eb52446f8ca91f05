//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience is long enough for a password hash on a busy machine.
const patience = 30 * time.Second

// A Desktop is one person's computer: a display, a session bus and an unlocked
// keyring. Everything on it stops when the test ends.
type Desktop struct {
	// Home is the user's home folder, empty at first.
	Home string

	t   testing.TB
	env []string
}

func NewDesktop(t testing.TB) *Desktop {
	t.Helper()
	// Not t.TempDir: its long names overflow the path of a Unix socket.
	root, err := os.MkdirTemp("", "keyward-e2e-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })

	d := &Desktop{t: t, Home: filepath.Join(root, "home")}
	runtimeDir := filepath.Join(root, "run")
	must(t, errors.Join(os.Mkdir(d.Home, 0o700), os.Mkdir(runtimeDir, 0o700)))
	d.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + d.Home, "XDG_RUNTIME_DIR=" + runtimeDir,
		"LANG=C.UTF-8", "NO_AT_BRIDGE=1", "GTK_USE_PORTAL=0", "GIO_USE_VFS=local", "GSETTINGS_BACKEND=memory",
	}

	// -r: on a busy computer a key is released so late that it would repeat.
	display := d.startAndReadLine("Xvfb", "-displayfd", "1", "-screen", "0", "1280x860x24", "-nolisten", "tcp", "-noreset", "-r")
	d.env = append(d.env, "DISPLAY=:"+display)
	bus := d.startAndReadLine("dbus-run-session", "--", "sh", "-c", `echo "$DBUS_SESSION_BUS_ADDRESS"; exec sleep infinity`)
	d.env = append(d.env, "DBUS_SESSION_BUS_ADDRESS="+bus)
	d.startAndReadLine("openbox", "--sm-disable", "--startup", "echo ready")

	eventually(t, d.startKeyring)
	return d
}

// startKeyring fails, and may be called again, if the daemon came up without its login keyring, as it can on a busy machine.
func (d *Desktop) startKeyring() error {
	keyring := d.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	keyring.Stdin = strings.NewReader("login password")
	stop := d.start(keyring)
	d.run("gdbus", "wait", "--session", "--timeout", "20", "org.freedesktop.secrets")
	alias, err := d.output("gdbus", "call", "--session", "--dest", "org.freedesktop.secrets", "--object-path", "/org/freedesktop/secrets",
		"--method", "org.freedesktop.Secret.Service.ReadAlias", "default")
	if err != nil || !strings.Contains(alias, "/collection/") {
		stop()
		return errors.Join(err, fmt.Errorf("the default keyring is %q", alias))
	}
	return nil
}

// Command prepares a program to run on this desktop, with its keyring.
func (d *Desktop) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = slices.Clone(d.env)
	return cmd
}

// start runs cmd in a process group of its own, and returns a function that
// stops the whole group.
func (d *Desktop) start(cmd *exec.Cmd) (stop func()) {
	d.t.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.WaitDelay = time.Second
	must(d.t, cmd.Start())
	stop = func() {
		if cmd.ProcessState != nil {
			return
		}
		group := -cmd.Process.Pid
		force := time.AfterFunc(5*time.Second, func() { _ = syscall.Kill(group, syscall.SIGKILL) })
		defer force.Stop()
		_ = syscall.Kill(group, syscall.SIGTERM)
		_ = cmd.Wait()
	}
	d.t.Cleanup(stop)
	return stop
}

// startAndReadLine starts a server that prints one line once it is ready.
func (d *Desktop) startAndReadLine(name string, args ...string) string {
	d.t.Helper()
	reader, writer, err := os.Pipe()
	must(d.t, err)
	d.t.Cleanup(func() { _ = reader.Close() })
	cmd := d.Command(name, args...)
	cmd.Stdout = writer
	d.start(cmd)
	must(d.t, errors.Join(writer.Close(), reader.SetReadDeadline(time.Now().Add(patience))))
	line, err := bufio.NewReader(reader).ReadString('\n')
	if err != nil {
		d.t.Fatalf("%s did not start: %v", name, err)
	}
	return strings.TrimSpace(line)
}

func (d *Desktop) output(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = d.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %q: %w: %s", name, args, err, &stderr)
	}
	return string(out), nil
}

func (d *Desktop) run(name string, args ...string) string {
	d.t.Helper()
	out, err := d.output(name, args...)
	must(d.t, err)
	return out
}

// Press sends real key presses, in xdotool's names: "Escape", "ctrl+o", "shift+Tab".
func (d *Desktop) Press(keys ...string) {
	d.t.Helper()
	d.run("xdotool", append([]string{"key", "--delay", "60"}, keys...)...)
}

// Clipboard returns what Paste would insert.
func (d *Desktop) Clipboard() string { return d.selection("clipboard") }

// PrimarySelection returns what a middle click would insert.
func (d *Desktop) PrimarySelection() string { return d.selection("primary") }

func (d *Desktop) selection(name string) string {
	text, _ := d.output("xclip", "-out", "-selection", name) // xclip fails on an empty selection
	return text
}

// SetClipboard copies text as another program would.
func (d *Desktop) SetClipboard(text string) {
	d.t.Helper()
	cmd := d.Command("xclip", "-quiet", "-selection", "clipboard")
	cmd.Stdin = strings.NewReader(text)
	d.start(cmd)
	d.WaitForClipboard(text)
}

func (d *Desktop) WaitForClipboard(want string) {
	d.t.Helper()
	eventually(d.t, func() error { return expectEqual("the clipboard", d.Clipboard(), want) })
}

// gesture sends xdotool's commands, and again until they have had their effect. GTK drops what comes before it is ready,
// and does not say when that is.
func (d *Desktop) gesture(commands []string, effect func() error) {
	d.t.Helper()
	const pause = 8 * time.Second
	d.run("xdotool", commands...)
	sent := time.Now()
	eventually(d.t, func() error {
		err := effect()
		if err != nil && time.Since(sent) > pause {
			d.run("xdotool", commands...)
			sent = time.Now()
		}
		return err
	})
}

// ChooseFile answers the GTK open or save dialog with the given title.
func (d *Desktop) ChooseFile(title, path string) {
	d.t.Helper()
	// The dialog drops typed characters while it completes them, so the path is pasted.
	d.SetClipboard(path)
	d.focusDialog(title)
	d.gesture(strings.Fields("key slash sleep 0.5 key ctrl+a ctrl+v sleep 0.7 key Return"), func() error { return d.isClosed(title) })
}

func (d *Desktop) focusDialog(title string) {
	d.t.Helper()
	// The search fails if any window goes away while it walks the tree.
	eventually(d.t, func() error {
		_, err := d.output("xdotool", "search", "--sync", "--onlyvisible", "--name", title, "windowactivate", "--sync", "sleep", "0.7")
		return err
	})
}

func (d *Desktop) waitForDialogToClose(title string) {
	d.t.Helper()
	eventually(d.t, func() error { return d.isClosed(title) })
}

func (d *Desktop) isClosed(title string) error {
	if _, err := d.output("xdotool", "search", "--onlyvisible", "--name", title); err == nil {
		return fmt.Errorf("the dialog %q is still open", title)
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually repeats check until it passes, and fails the test with its last error.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func expectEqual(what, got, want string) error {
	if got != want {
		return fmt.Errorf("%s holds %q, want %q", what, got, want)
	}
	return nil
}

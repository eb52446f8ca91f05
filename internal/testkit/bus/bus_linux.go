package bus

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	. "keyward/internal/testkit"
)

const service = "org.freedesktop.secrets"

// Session is a bus of its own, with no display, on which nothing starts by itself.
type Session struct {
	t    *testing.T
	Home string
	Conn *dbus.Conn
}

// New makes it this process's session bus until the test ends.
func New(t *testing.T) Session {
	for _, program := range []string{"dbus-daemon", "gnome-keyring-daemon"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is missing: run `scripts/setup test`", program)
		}
	}
	s := Session{t: t, Home: Must(os.MkdirTemp("", "keyring-"))} // t.TempDir is too long for a socket
	t.Cleanup(func() { _ = os.RemoveAll(s.Home) })
	s.Write("bus.conf", `<busconfig><listen>unix:path=`+s.Home+`/bus</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	daemon := exec.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", filepath.Join(s.Home, "bus.conf"))
	printed := Must(daemon.StdoutPipe())
	s.start(daemon)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(Must(bufio.NewReader(printed).ReadString('\n'))))
	s.Conn = Must(dbus.SessionBus())
	t.Cleanup(func() { _ = s.Conn.Close() })
	return s
}

// Write puts a file into the session's home folder.
func (s Session) Write(name, content string) {
	path := filepath.Join(s.Home, name)
	OK(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	OK(s.t, os.WriteFile(path, []byte(content), 0o600))
}

func (s Session) start(cmd *exec.Cmd) (stop func()) {
	cmd.Env = []string{"HOME=" + s.Home, "XDG_RUNTIME_DIR=" + s.Home, "DBUS_SESSION_BUS_ADDRESS=unix:path=" + s.Home + "/bus"}
	OK(s.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

// StartKeyring with a password is a login, which makes or unlocks the keyring of that name.
// On a busy machine the daemon can come up without it, and is then started again.
func (s Session) StartKeyring(password string) (stop func()) {
	for range 10 {
		if stop = s.startKeyringOnce(password); password == "" || s.hasLoginKeyring() {
			return stop
		}
		stop()
	}
	s.t.Fatal("the daemon never has a login keyring")
	return nil
}

func (s Session) hasLoginKeyring() bool {
	var path dbus.ObjectPath
	err := s.Conn.Object(service, "/org/freedesktop/secrets").Call("org.freedesktop.Secret.Service.ReadAlias", 0, "login").Store(&path)
	return err == nil && path != "/"
}

func (s Session) startKeyringOnce(password string) (stop func()) {
	keyring := exec.Command("gnome-keyring-daemon", "--foreground", "--components=secrets")
	if password != "" {
		keyring.Args, keyring.Stdin = append(keyring.Args, "--unlock"), strings.NewReader(password)
	}
	end := s.start(keyring)
	s.waitUntilRunning(true)
	return func() {
		end()
		s.waitUntilRunning(false)
	}
}

func (s Session) waitUntilRunning(want bool) {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		var running bool
		OK(s.t, s.Conn.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, service).Store(&running))
		if running == want {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("the keyring is running: %v", running)
		}
	}
}

// RefusePrompts takes the place of the program that shows them, and counts them.
func (s Session) RefusePrompts() *atomic.Int32 {
	var prompts atomic.Int32
	OK(s.t, s.Conn.ExportMethodTable(map[string]any{"BeginPrompting": func(dbus.ObjectPath) *dbus.Error {
		prompts.Add(1)
		return dbus.MakeFailedError(errors.New("there is no display"))
	}}, "/org/gnome/keyring/Prompter", "org.gnome.keyring.internal.Prompter"))
	Must(s.Conn.RequestName("org.gnome.keyring.SystemPrompter", 0))
	return &prompts
}

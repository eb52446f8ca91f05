package keystore_test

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

	"keyward/backend/fault"
	"keyward/backend/keystore"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const service = "org.freedesktop.secrets"

// session is a bus of its own, with no display, on which nothing starts by itself.
type session struct {
	t    *testing.T
	home string
	bus  *dbus.Conn
}

func newSession(t *testing.T) session {
	for _, program := range []string{"dbus-daemon", "gnome-keyring-daemon"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is missing: run `scripts/setup test`", program)
		}
	}
	s := session{t: t, home: Must(os.MkdirTemp("", "keyring-"))} // t.TempDir is too long for a socket
	t.Cleanup(func() { _ = os.RemoveAll(s.home) })
	s.write("bus.conf", `<busconfig><listen>unix:path=`+s.home+`/bus</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	daemon := exec.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", filepath.Join(s.home, "bus.conf"))
	printed := Must(daemon.StdoutPipe())
	s.start(daemon)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(Must(bufio.NewReader(printed).ReadString('\n'))))
	s.bus = Must(dbus.SessionBus())
	t.Cleanup(func() { _ = s.bus.Close() })
	return s
}

func (s session) write(name, content string) {
	path := filepath.Join(s.home, name)
	OK(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	OK(s.t, os.WriteFile(path, []byte(content), 0o600))
}

func (s session) start(cmd *exec.Cmd) (stop func()) {
	cmd.Env = []string{"HOME=" + s.home, "XDG_RUNTIME_DIR=" + s.home, "DBUS_SESSION_BUS_ADDRESS=unix:path=" + s.home + "/bus"}
	OK(s.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

// startKeyring with a password is a login, which makes or unlocks the keyring of that name.
func (s session) startKeyring(password string) (stop func()) {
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

func (s session) waitUntilRunning(want bool) {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		var running bool
		OK(s.t, s.bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, service).Store(&running))
		if running == want {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("the keyring is running: %v", running)
		}
	}
}

// refusePrompts takes the place of the program that shows them, and counts them.
func (s session) refusePrompts() *atomic.Int32 {
	var prompts atomic.Int32
	OK(s.t, s.bus.ExportMethodTable(map[string]any{"BeginPrompting": func(dbus.ObjectPath) *dbus.Error {
		prompts.Add(1)
		return dbus.MakeFailedError(errors.New("there is no display"))
	}}, "/org/gnome/keyring/Prompter", "org.gnome.keyring.internal.Prompter"))
	Must(s.bus.RequestName("org.gnome.keyring.SystemPrompter", 0))
	return &prompts
}

func TestEveryKeyringIsSearched(t *testing.T) {
	s := newSession(t)
	store := keystore.ThisHost().Open(keystore.Choice{Kind: keystore.Keychain}, "")
	expect := func(item, want string, code fault.Code) {
		t.Helper()
		value, err := store.Get(item)
		if value.Reveal() != want || (err == nil) != (code == "") || (err != nil && !fault.Is(err, code)) {
			t.Fatalf("%s gives %q and %v, want %q and %q", item, value.Reveal(), err, want, code)
		}
	}
	expect("early", "", fault.KeyStoreUnavailable)

	// A keyring without a password, as a session that never logged in to one has.
	s.write(".local/share/keyrings/default", "first")
	s.write(".local/share/keyrings/first.keyring", "[keyring]\ndisplay-name=First\nctime=0\nmtime=0\nlock-on-idle=false\nlock-after=false\n")
	stop := s.startKeyring("")
	OK(t, store.Set("early", secret.Hide("one")))
	OK(t, store.Set("unwanted", secret.Hide("two")))
	stop()
	expect("early", "", fault.KeyStoreUnavailable)

	t.Log("a login keyring appears beside it")
	stop = s.startKeyring("login password")
	expect("early", "one", "")
	OK(t, store.Delete("unwanted"))
	if OnDisk(filepath.Join(s.home, ".local/share/keyrings/first.keyring"), []byte("unwanted")) {
		t.Error("the deleted item is still in the first keyring")
	}
	expect("unwanted", "", fault.KeyMissing)
	OK(t, store.Set("late", secret.Hide("three")))
	expect("late", "three", "")
	stop()

	t.Log("the login keyring is locked, and nobody can answer its prompt")
	prompts := s.refusePrompts()
	s.startKeyring("")
	expect("early", "one", "")
	expect("late", "", fault.KeyStoreLocked)
	expect("unwanted", "", fault.KeyStoreLocked)
	if err := store.Delete("late"); !fault.Is(err, fault.KeyStoreLocked) {
		t.Errorf("deleting from a locked keyring gives %v", err)
	}
	asked := prompts.Load()
	if _, err := keystore.GetQuietly(store, "late"); !fault.Is(err, fault.KeyStoreLocked) || asked == 0 || prompts.Load() != asked {
		t.Errorf("a quiet read gives %v, and took the prompts from %d to %d", err, asked, prompts.Load())
	}
}

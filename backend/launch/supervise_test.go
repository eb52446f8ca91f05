//go:build unix

package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"keyward/backend/confine"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/internal/testkit"
)

const canary = "sk-CANARY-0123456789"

// With the argument masked or confined, the test program runs a script under supervision.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "confined" {
		spec := confine.Spec{Folder: ".", Command: []string{"sh", "-c", os.Args[2]}, Environment: []string{"KEY=" + canary}}
		exit, _, err := Confine(spec, secrets.PatternsOf(secret.Hide(canary)).Writer)
		os.Exit(testkit.Must(exit, err).Mirror())
	}
	if LeadIfAsked(); len(os.Args) != 3 || os.Args[1] != "masked" {
		// Tests that run under nohup, or in a script's background, would pass on to their programs that these are ignored.
		for _, inherited := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
			if signal.Ignored(inherited) {
				signal.Notify(make(chan os.Signal, 1), inherited)
			}
		}
		os.Exit(m.Run())
	}
	program := testkit.Must(Find([]string{"sh", "-c", os.Args[2]}))
	program.Env = Environment([]string{"KEY=" + canary})
	os.Exit(testkit.Must(Supervise(program, Supervision{Filter: secrets.PatternsOf(secret.Hide(canary)).Writer})).Mirror())
}

func masked(script string) *exec.Cmd {
	cmd := exec.Command(testkit.Must(os.Executable()), "masked", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func TestADeathBySignalStaysOne(t *testing.T) {
	for _, sent := range []syscall.Signal{
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGPIPE,
	} {
		output, err := masked(fmt.Sprintf("ulimit -c 0; echo $KEY; kill -%d $$", sent)).CombinedOutput()
		exit, _ := errors.AsType[*exec.ExitError](err)
		if exit == nil || exit.Sys().(syscall.WaitStatus).Signal() != sent || string(output) != "[redacted]\n" {
			t.Errorf("%v gives %v and %q", sent, err, output)
		}
	}
}

func TestAllOutputArrivesInOrderAndAProcessLeftBehindIsNotAwaited(t *testing.T) {
	cmd := masked(`exec 3<&0; cat <&3 & for i in 1 2 3; do echo out; echo err >&2; done; head -c 3000000 /dev/zero`)
	held, holder := pipe(t)
	defer func() { _ = holder.Close() }()
	cmd.Stdin = held
	output, err := cmd.CombinedOutput()
	if err != nil || string(output) != strings.Repeat("out\nerr\n", 3)+strings.Repeat("\x00", 3000000) {
		t.Errorf("it gives %v and %d bytes, %.30q", err, len(output), output)
	}
}

func pipe(t *testing.T) (from, to *os.File) {
	from, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	return from, to
}

// screen is a terminal with a shell on it.
type screen struct {
	*testing.T
	master *os.File
	shown  chan string
	unread string
	// mode is the test program's argument.
	mode string
}

func newScreen(t *testing.T) *screen {
	shell := exec.Command("bash", "--norc", "--noprofile", "-i")
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "PS1=ready> ", "TERM=dumb", "HISTFILE=", "SELF=" + testkit.Must(os.Executable())}
	s := &screen{T: t, master: testkit.Must(pty.StartWithSize(shell, &pty.Winsize{Rows: 30, Cols: 400})), shown: make(chan string, 4096)}
	s.mode = "masked"
	t.Cleanup(func() { _, _ = shell.Process.Kill(), shell.Wait() })
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := s.master.Read(buffer)
			if s.shown <- string(buffer[:n]); err != nil {
				return
			}
		}
	}()
	s.await("ready> ")
	return s
}

func (s *screen) press(keys string) { _, _ = io.WriteString(s.master, keys) }

// run keeps the script off the screen, where it would pass for its own output.
func (s *screen) run(script, after string) {
	folder := s.TempDir()
	if err := os.WriteFile(folder+"/script", []byte(script), 0o600); err != nil {
		s.Fatal(err)
	}
	s.press("cd " + folder + `; "$SELF" ` + s.mode + " '. ./script' " + after + "\n")
}

func (s *screen) await(text string) {
	s.Helper()
	for deadline := time.After(time.Minute); !strings.Contains(s.unread, text); {
		select {
		case more := <-s.shown:
			s.unread += more
		case <-deadline:
			s.Fatalf("%q did not show in %q", text, s.unread)
		}
	}
	if strings.Contains(s.unread, canary) {
		s.Fatalf("the secret shows in %q", s.unread)
	}
	_, s.unread, _ = strings.Cut(s.unread, text)
}

func TestAMaskedProgramStaysInteractive(t *testing.T) { newScreen(t).staysInteractive() }

// stopAndComeBack presses Ctrl-Z, runs fg, and has the program read one more line.
func (s *screen) stopAndComeBack() {
	s.press("\x1a")
	s.await("Stopped")
	s.await("ready> ")
	s.press("fg\n")
	s.await(s.mode)
	s.press("again\n")
	s.await("back again")
}

func (s *screen) staysInteractive() {
	s.run(`test -t 0 -a -t 1 -a -t 2 && echo "terminal $KEY" > /dev/tty; stty size; printf 'Your keys'; read -r answer; echo "got $answer"
		stty raw; printf raw; dd bs=1 count=1 2>/dev/null | od -c; stty sane
		until [ "$(stty size)" = "20 300" ]; do sleep 0.02; done; echo resized; read -r answer; echo "back $answer"; exec cat`, "")
	s.await("terminal [redacted]")
	s.await("30 400")
	s.await("Your keys") // its last letter could begin the secret
	s.press("mine\r")
	s.await("got mine")
	s.await("raw")
	s.press("\x03")
	s.await("003")
	_ = pty.Setsize(s.master, &pty.Winsize{Rows: 20, Cols: 300})
	s.await("resized")
	s.stopAndComeBack()
	s.press("\x03")
	s.await("ready> ")
	s.press("echo status $?; stty -a\n")
	s.await("status 130")
	s.await(" icanon")
}

func TestAMaskedProgramRunsInTheBackgroundAndComesBack(t *testing.T) {
	newScreen(t).runsInTheBackground()
}

func (s *screen) runsInTheBackground() {
	// It waits without starting a program, since a shell that is in vfork does not stop.
	const script = `mkfifo go; echo begun; read -r word <go; echo "went on"; read -r answer; echo "got $answer"`
	comesBack := func() {
		s.press("echo >go\n")
		s.await("went on")
		s.press("jobs; fg\n")
		s.await("Running")
		s.await("script'")
		s.await("script'")
		s.press("mine\n")
		s.await("got mine")
		s.await("ready> ")
	}
	s.run(script, "")
	s.await("begun")
	s.press("\x1a")
	s.await("Stopped")
	s.await("ready> ")
	s.press("bg\n")
	s.await("ready> ")
	comesBack()

	s.run(script, "&")
	s.await("begun")
	comesBack()
}

func TestInAPipelineTheProgramStillGetsTheTerminalAndItsKeys(t *testing.T) {
	s := newScreen(t)
	// The signal stands for a request for the terminal that is reported only after an earlier one was granted.
	s.run(`echo "asking $KEY"; read -r answer; kill -TTIN $$; echo "got $answer"; read -r answer; echo "back $answer"`, "| cat")
	s.await("asking [redacted]")
	s.press("mine\n")
	s.await("got mine")
	s.press("\x1a")
	s.await("Stopped")
	s.await("ready> ")
	s.press("fg\n")
	s.await("masked")
	s.press("again\n")
	s.await("back again")
	s.await("ready> ")

	s.run(`trap 'echo interrupted >&2; exit 7' INT; echo waiting >&2; while :; do sleep 0.02; done`, "> /dev/null; echo status $?")
	s.await("waiting")
	s.press("\x03")
	s.await("interrupted")
	s.await("status 7")
}

//go:build unix

package released

import (
	"bufio"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	. "keyward/internal/testkit"
)

// detach keeps a command from asking its questions on the terminal that runs the tests.
func detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// checkInterrupt types Ctrl-C at a hidden prompt.
func checkInterrupt(t *testing.T, old, now shell) {
	for _, s := range []shell{old, now} {
		s.released(phrase, "identity", "import", "--yes")
		s.released("", "new", s.folder+"/a.adf")
		command := s.command("secret", "set", "a.adf", "key")
		terminal := Must(pty.Start(command))
		t.Cleanup(func() { _ = terminal.Close() })
		// The prompt comes once the terminal passes on each key. Before that, Ctrl-C would be a signal.
		for screen, shown := bufio.NewReader(terminal), ""; !strings.Contains(shown, "not shown"); {
			shown = Must(screen.ReadString(':'))
		}
		Must(terminal.WriteString("half a value\x03"))
		go func() { _, _ = io.Copy(io.Discard, terminal) }()
		if code := s.exitCode(command.Wait()); code != 130 {
			t.Errorf("%s gives %d", s.program, code)
		}
	}
}

package confine_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"keyward/backend/confine"
	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

// Each program stops by itself a little above its limit.
func TestRunawayProgramsEndAtTheLimitThatIsNamed(t *testing.T) {
	for _, runaway := range []struct {
		limits        confine.Limits
		limit         confine.Limit
		script, words string
	}{
		{confine.Limits{Processes: 20}, confine.Processes, "for n in $(seq 80); do sleep 20 & done; wait", "20 processes"},
		{confine.Limits{Processes: 20}, confine.Processes, "for n in $(seq 80); do (setsid sleep 20 &); done; sleep 20", "20 processes"},
		{confine.Limits{Memory: 40 << 20}, confine.Memory, `"$0" inside hoard`, "40 MiB of memory"},
		{confine.Limits{Memory: 100 << 20}, confine.Memory, `for n in 1 2 3; do "$0" inside hoard & done; wait`, "100 MiB of memory"},
		{confine.Limits{Memory: 16 << 20}, confine.Memory, "head -c 32M /dev/zero > /tmp/large", "16 MiB of memory"},
		{confine.Limits{Time: 200 * time.Millisecond}, confine.Time, "trap '' TERM; sleep 20", "200ms of time"},
		{confine.Limits{Output: 1000}, confine.Output, "head -c 1M /dev/zero; sleep 20", "1.0 kB of output"},
	} {
		s := newScene(t)
		s.Limits = runaway.limits
		output, result, err := s.try("sh", "-c", runaway.script, Must(os.Executable()))
		Fails(t, err, fault.Refused, runaway.words)
		if s.same(result.Exceeded, runaway.limit); runaway.limit == confine.Output {
			s.same(len(output), 1000)
		}
	}
}

func TestMemoryThatForksShareCountsOnce(t *testing.T) {
	s := newScene(t)
	s.Limits.Memory = 64 << 20
	s.run(`large=$(head -c 12M /dev/zero | tr '\0' x); for n in $(seq 10); do (sleep 0.4; :) & done; wait`)
}

func TestSignalsAndTheStatusPassThrough(t *testing.T) {
	s := newScene(t)
	_, result, _ := s.try("sh", "-c", "exit 143")
	s.same(result.Status.ExitStatus(), 143)
	_, result, _ = s.try("sh", "-c", "kill -KILL $$")
	s.same(result.Status.Signal(), syscall.SIGKILL)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGUSR1} {
		process := s.begin(t.Context(), "trap 'exit 7' TERM INT USR1; echo ready; for n in $(seq 400); do sleep 0.05; done")
		OK(t, process.Signal(signal))
		s.same(Must(process.Wait()).Status.ExitStatus(), 7)
		s.same(process.Signal(signal), os.ErrProcessDone)
	}
	_, _, err := s.try("no-such-program")
	Fails(t, err, fault.Failed, "cannot run no-such-program in the sandbox")
}

func TestTheEndTakesEveryProcessWithIt(t *testing.T) {
	s := newScene(t)
	ctx, cancel := context.WithCancel(t.Context())
	process := s.begin(ctx, "setsid flock held sh -c 'echo ready; sleep 20' & wait")
	cancel()
	if _, err := process.Wait(); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	s.outside("flock --nonblock held true")
}

func TestAProgramUsesItsTerminalButCannotTypeIntoIt(t *testing.T) {
	s := newScene(t)
	master, slave, err := pty.Open()
	OK(t, err)
	defer master.Close()
	s.Terminal = slave
	s.Command = []string{"sh", "-c", `tty; read -r line < /dev/tty; echo "got $line"; "$0" inside type`, Must(os.Executable())}
	process := Must(confine.Start(t.Context(), s.Spec))
	OK(t, slave.Close())
	Must(master.WriteString("hello\n"))
	shown, _ := io.ReadAll(master)
	Must(process.Wait())
	if !strings.Contains(string(shown), "/dev/") || !strings.HasSuffix(string(shown), "got hello\r\noperation not permitted\r\n") {
		t.Errorf("%q", shown)
	}
}

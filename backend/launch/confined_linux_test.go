package launch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"keyward/internal/testkit"
)

func confined(t *testing.T, script string) *exec.Cmd {
	cmd := masked(script)
	cmd.Args[1], cmd.Dir = "confined", t.TempDir()
	return cmd
}

func deathOf(err error) syscall.Signal {
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return exit.Sys().(syscall.WaitStatus).Signal()
	}
	return 0
}

func TestAConfinedProgramGetsSignalsAndItsDeathComesBack(t *testing.T) {
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		cmd := confined(t, fmt.Sprintf(`trap 'echo got $KEY; trap - %d; kill -%[1]d $$' %[1]d; echo ready; `+
			`for n in $(seq 999); do sleep 0.05; done`, sent))
		output := bufio.NewReader(testkit.Must(cmd.StdoutPipe()))
		testkit.OK(t, cmd.Start())
		testkit.Must(output.ReadString('\n'))
		testkit.OK(t, cmd.Process.Signal(sent))
		rest := string(testkit.Must(io.ReadAll(output)))
		if err := cmd.Wait(); deathOf(err) != sent || rest != "got [redacted]\n" {
			t.Errorf("%v gives %v and %q", sent, err, rest)
		}
	}
}

func TestAConfinedProgramWorksInAPipeline(t *testing.T) {
	cmd := confined(t, `for i in 1 2 3; do echo out; echo err >&2; done; cat`)
	input := strings.Repeat("\x00\xff", 1000000)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil || string(output) != strings.Repeat("out\nerr\n", 3)+input {
		t.Errorf("it gives %v and %d bytes, %.30q", err, len(output), output)
	}

	cmd = confined(t, "exec head -c 50M /dev/zero")
	output := testkit.Must(cmd.StdoutPipe())
	testkit.OK(t, cmd.Start())
	testkit.OK(t, output.Close())
	if err := cmd.Wait(); deathOf(err) != syscall.SIGPIPE {
		t.Errorf("with no reader it gives %v", err)
	}
}

func TestAConfinedProgramStaysInteractive(t *testing.T) {
	s := newScreen(t)
	s.mode = "confined"
	s.staysInteractive()
}

func TestAConfinedProgramNeverHoldsTheOwnersTerminal(t *testing.T) {
	s := newScreen(t)
	s.mode = "confined"
	s.run(`test -t 0 -o -t 1 -o -t 2 || (: < /dev/tty) 2>/dev/null || echo "only pipes"; `+
		`read -r answer; echo "got $answer"; read -r answer; echo "back $answer"`, "| cat")
	s.await("only pipes")
	s.press("mine\n")
	s.await("got mine")
	s.stopAndComeBack()
	s.await("ready> ")

	s.run("sleep 0.2; exit 7", "> /dev/null & wait $!; echo status $?")
	s.await("status 7")
}

func TestAConfinedProgramRunsInTheBackgroundAndComesBack(t *testing.T) {
	s := newScreen(t)
	s.mode = "confined"
	s.runsInTheBackground()
}

func TestAPasswordForTheRestOfAPipelineDoesNotReachAConfinedProgram(t *testing.T) {
	s := newScreen(t)
	s.mode = "confined"
	const asker = `read -r begun; stty -echo </dev/tty; echo pass''word?; sleep 0.5; read -r word </dev/tty; stty echo </dev/tty`
	s.run(`echo begun; read -r answer; echo "the program got $answer"`, "| { "+asker+`; echo "the asker got $word"; cat; }`)
	s.await("password?")
	s.press("hunter2\n")
	s.await("the asker got hunter2")
	s.press("mine\n")
	s.await("the program got mine")
}

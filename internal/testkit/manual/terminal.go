//go:build unix

package manual

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"keyward/internal/testkit"
)

// shell runs each command that comes on descriptor 3, and then prints its status and the folder.
const shell = `status=0
while IFS= read -r -d '' -u 3 command; do
	(exit $status); eval "$command" 3<&-; status=$?
	printf '\036%s %s\036' $status "$PWD"
done`

const (
	patience = 30 * time.Second
	// unanswered is how long a prompt stands before it counts as one that the page lacks.
	unanswered = 5 * time.Second
)

var (
	finished = regexp.MustCompile("\x1e(\\d+) (.*)\x1e")
	// One word is no prompt: programs write their own name and a colon ahead of the rest of an error.
	prompt = regexp.MustCompile(`(?:^|\n)(> |.* .*` + promptEnds + `)$`)
)

type terminal struct {
	keys, commands *os.File
	output         chan string
	folder         string
}

func openTerminal(t *testing.T, folder string, env []string) *terminal {
	theirs, commands, err := os.Pipe()
	testkit.OK(t, err)
	defer theirs.Close()
	bash := exec.Command("bash", "--norc", "-c", shell)
	bash.Dir, bash.Env, bash.ExtraFiles = folder, env, []*os.File{theirs}
	keys, err := pty.StartWithSize(bash, &pty.Winsize{Rows: 50, Cols: 140})
	testkit.OK(t, err)
	term := &terminal{keys: keys, commands: commands, output: make(chan string, 1000), folder: folder}
	go func() {
		defer close(term.output)
		for buffer := make([]byte, 64<<10); ; {
			n, err := keys.Read(buffer)
			if err != nil {
				return
			}
			term.output <- string(buffer[:n])
		}
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL)
		_, _, _ = bash.Wait(), commands.Close(), keys.Close()
	})
	return term
}

// run answers a command's prompts as the page does, and waits until it ends or has printed enough.
func (term *terminal) run(command string, answer func(prompt string) (string, bool), enough func(string) bool) (string, bool, error) {
	fmt.Fprintf(term.commands, "%s\x00", command)
	var output, printed, answered string
	for wait := patience; ; {
		select {
		case more, open := <-term.output:
			if !open {
				return printed, false, errors.New("the shell has ended")
			}
			output, wait = output+more, patience
			// A page shows hidden answers too, so each is added below, and its echo is dropped.
			printed = strings.Replace(onScreen(output), " "+answered+answered, " "+answered, 1)
		case <-time.After(wait):
			return printed, false, fmt.Errorf("it has waited for %s", wait)
		}
		if end := finished.FindStringSubmatch(printed); end != nil {
			term.folder = end[2]
			return strings.Replace(printed, end[0], "", 1), end[1] == "0", nil
		}
		if asked := prompt.FindStringSubmatch(printed); asked != nil {
			wait = unanswered
			if typed, found := answer(asked[1]); found {
				answered = typed + "\n"
				fmt.Fprint(term.keys, strings.Replace(answered, "^D\n", "\x04", 1))
				printed, wait = printed+answered, patience
				output = printed
			}
		}
		if enough(printed) {
			return printed, true, nil
		}
	}
}

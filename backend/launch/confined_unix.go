//go:build unix

package launch

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/term"

	"keyward/backend/confine"
)

// Confine is Supervise for a program in the sandbox, whose streams it sets. The program never gets this process's terminal:
// it gets one of its own, or pipes. The filter may be nil.
func Confine(spec confine.Spec, filter func(io.Writer) io.WriteCloser) (Exit, confine.Result, error) {
	if filter == nil {
		filter = func(to io.Writer) io.WriteCloser { return unclosed{to} }
	}
	stdout, stderr := filter(os.Stdout), filter(os.Stderr)
	defer func() { _, _ = stdout.Close(), stderr.Close() }()
	if spec.Stdin, spec.Stdout, spec.Stderr = os.Stdin, stdout, stderr; sameFile(os.Stdout, os.Stderr) {
		spec.Stderr = stdout
	}
	output := &relay{}
	var place *own
	if term.IsTerminal(syscall.Stdin) && term.IsTerminal(syscall.Stdout) {
		var err error
		if place, spec.Terminal, err = newTerminal(output); err != nil {
			return Exit{}, confine.Result{}, err
		}
		defer place.leave()
		if spec.Stdin, spec.Stdout = nil, nil; term.IsTerminal(syscall.Stderr) {
			spec.Stderr = nil
		}
	} else if term.IsTerminal(syscall.Stdin) {
		spec.Stdin = typed{inPipeline: true}
	}

	signals := make(chan os.Signal, 16)
	spec.Starting = func() {
		signal.Notify(signals, slices.DeleteFunc(append(passedOn(), syscall.SIGTSTP, syscall.SIGCONT), signal.Ignored)...)
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		if place != nil {
			place.resume()
		}
	}
	process, err := confine.Start(context.Background(), spec)
	if output.closeChildEnds(); err != nil {
		return Exit{}, confine.Result{}, err
	}
	if place != nil {
		output.filter = func(to io.Writer) io.WriteCloser { return filter(process.Metered(to)) }
		// A command with no streams needs no pipes.
		err = output.connect(&exec.Cmd{})
	}
	if sent := attend(process, place, signals); sent != 0 {
		return Exit{Code: 128 + int(sent), Signal: sent}, confine.Result{}, nil
	}
	result, ended := process.Wait()
	return exitOf(result.Status), result, cmp.Or(ended, err, output.finish())
}

// attend passes signals on until the program has ended. The place is nil unless it has a terminal.
// It returns a signal that came too late for the program, while output may wait for a reader that never reads.
func attend(process *confine.Process, place *own, signals <-chan os.Signal) syscall.Signal {
	pause := func() {
		if place == nil {
			process.Pause(suspendJob)
		} else {
			process.Pause(place.suspend)
		}
	}
	for {
		select {
		case <-process.Done():
			return 0
		case <-process.Stops():
			if place != nil {
				pause()
			}
		case sent := <-signals:
			switch number, _ := sent.(syscall.Signal); {
			case number == syscall.SIGTSTP:
				pause()
			case place != nil && slices.Contains(aboutTerminal(), number):
				place.resume()
			case process.Signal(number) != nil && (number == syscall.SIGINT || number == syscall.SIGTERM):
				return number
			}
		}
	}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

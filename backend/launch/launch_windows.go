package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"time"

	"keyward/internal/batch"
)

// Replace runs the program to its end, since Windows cannot replace a process.
func Replace(cmd *exec.Cmd) (Exit, error) { return Supervise(cmd, Supervision{}) }

// Supervise runs a program on this process's streams, until it ends. Filtered output goes through pipes, also on a console.
func Supervise(cmd *exec.Cmd, with Supervision) (Exit, error) {
	// The console sends Ctrl-C to the program as well, which decides what it means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if with.Filter != nil {
		stdout, stderr := with.Filter(os.Stdout), with.Filter(os.Stderr)
		defer func() { _, _ = stdout.Close(), stderr.Close() }()
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, 10*time.Second
	}
	if err := batch.Prepare(cmd); err != nil {
		return Exit{}, err
	}
	if err := cmd.Start(); err != nil {
		return Exit{}, cannotRun(cmd, err)
	}
	if with.Started != nil {
		if err := with.Started(cmd.Process); err != nil {
			return Exit{}, errors.Join(err, cmd.Process.Kill())
		}
	}
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return Exit{}, err
	}
	return Exit{Code: cmd.ProcessState.ExitCode()}, nil
}

// Mirror gives the code to exit with.
func (e Exit) Mirror() int { return e.Code }

// LeadIfAsked has no work on Windows.
func LeadIfAsked() {}

package launch

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"

	"keyward/backend/fault"
)

// Find makes the command for a program on this process's PATH.
func Find(argv []string) (*exec.Cmd, error) {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot run %s: %w", argv[0], errors.Unwrap(err)).
			WithHint("Name a program on your PATH, or give its path.")
	}
	return &exec.Cmd{Path: path, Args: argv}, nil
}

// Supervision is what happens around a program that runs as a child. All of it is optional.
type Supervision struct {
	// Filter wraps each stream of the program's output. On a terminal, the program then gets a terminal of its own.
	Filter func(to io.Writer) io.WriteCloser
	// Started is called once the program runs. If it fails, the program is killed.
	Started func(child *os.Process) error
	// Signal passes a signal on, where the child is not the one that should get it.
	Signal func(os.Signal)
}

// Exit is how a program ended.
type Exit struct {
	// Code is 128 and the signal's number, if a signal ended it.
	Code   int
	Signal syscall.Signal
}

func cannotRun(cmd *exec.Cmd, err error) error {
	if errors.Is(err, syscall.E2BIG) {
		return tooLarge()
	}
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = failure.Err
	}
	return fault.New(fault.Failed, "cannot run %s: %w", cmd.Args[0], err).WithHint("A script needs a first line such as #!/bin/sh.")
}

package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"

	"keyward/backend/fault"
	"keyward/internal/batch"
)

// become runs the program and ends as it does.
func become(program string, argv, environment []string) error {
	// The console sends Ctrl-C to the program as well, which decides what it means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	child := exec.Command(program, argv[1:]...)
	child.Env, child.Stdin, child.Stdout, child.Stderr = environment, os.Stdin, os.Stdout, os.Stderr
	if err := batch.Prepare(child); err != nil {
		return err
	}
	err := child.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitStatus(exit.ExitCode())
	}
	if err != nil {
		return fault.New(fault.Failed, "cannot run %s: %w", argv[0], err)
	}
	return nil
}

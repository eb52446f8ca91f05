//go:build unix

package main

import (
	"errors"
	"syscall"

	"keyward/backend/fault"
)

// become replaces this process with the program. So signals and the exit status
// need no relaying, and no process with the owner's keys stays behind.
func become(program string, argv, environment []string) error {
	err := syscall.Exec(program, argv, environment)
	if errors.Is(err, syscall.E2BIG) {
		return fault.New(fault.Refused, "the secrets are too large for a program's environment").
			WithHint("Pipe a large one to the program from `keyward secret get` instead.")
	}
	return fault.New(fault.Failed, "cannot run %s: %w", argv[0], err).WithHint("A script needs a first line such as #!/bin/sh.")
}

//go:build unix

package launch

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// lookAgain is how often a terminal is looked at while it is someone else's.
const lookAgain = 50 * time.Millisecond

// typed reads this process's terminal, but not while that would stop a job in the background.
type typed struct {
	// inPipeline leaves the keys to a pager or a password prompt, which is known by its turning the echo off.
	inPipeline bool
}

func (t typed) Read(buffer []byte) (int, error) {
	for ; ; time.Sleep(lookAgain) {
		readable(nil, syscall.Stdin)
		// The keys may have been taken meanwhile, and a read that waited would get whatever is typed next.
		if !inBackground() && (!t.inPipeline || echoes()) && readable(&unix.Timeval{}, syscall.Stdin).IsSet(syscall.Stdin) {
			return os.Stdin.Read(buffer)
		}
	}
}

func inBackground() bool {
	group, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	return err == nil && group != syscall.Getpgrp()
}

func echoes() bool {
	modes, err := unix.IoctlGetTermios(syscall.Stdin, getModes)
	return err != nil || modes.Lflag&unix.ECHO != 0
}

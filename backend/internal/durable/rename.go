package durable

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
)

// Rename is os.Rename, but waits for a virus scanner, an indexer or a reader to let go of either file,
// as Windows renames none that is open.
func Rename(from, to string) error {
	return retryWhileHeld(runtime.GOOS, time.Sleep, func() error { return os.Rename(from, to) })
}

// retryWhileHeld gives up after two seconds, as the go command does.
func retryWhileHeld(system string, sleep func(time.Duration), try func() error) error {
	const accessDenied, sharingViolation, lockViolation = syscall.Errno(5), syscall.Errno(32), syscall.Errno(33)
	for pause := time.Millisecond; ; pause *= 2 {
		err := try()
		held := system == "windows" && (errors.Is(err, accessDenied) || errors.Is(err, sharingViolation) || errors.Is(err, lockViolation))
		if !held || pause > 2*time.Second {
			return err
		}
		sleep(pause)
	}
}

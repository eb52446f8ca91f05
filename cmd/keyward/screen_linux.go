package main

import (
	"os"

	"golang.org/x/sys/unix"
)

func dropTypedAhead(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH) // it fails only where nothing can be typed
}

//go:build unix

package main

import "os"

const endOfInput = "Ctrl-D"

func openTerminal() (in, out *os.File, err error) {
	in, err = os.OpenFile("/dev/tty", os.O_RDWR, 0)
	return in, in, err
}

//go:build unix && !linux

package launch

import "golang.org/x/sys/unix"

const getModes = unix.TIOCGETA

//go:build unix && !linux

package launch

import "syscall"

// dieWithParent is something that only Linux offers.
func dieWithParent(*syscall.SysProcAttr) {}

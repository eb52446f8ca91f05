//go:build unix && !linux

package custody

import (
	"fmt"
	"syscall"
)

// fileIdentity is empty for a file that is not there.
func fileIdentity(path string) string {
	var info syscall.Stat_t
	if syscall.Lstat(path, &info) != nil {
		return ""
	}
	return fmt.Sprint(info.Ino)
}

package custody

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// fileIdentity is empty for a file that is not there. Inode numbers are used again, so it has the time of birth too, where that is kept.
func fileIdentity(path string) string {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO|unix.STATX_BTIME, &info) != nil {
		return ""
	}
	return fmt.Sprint(info.Ino, info.Btime.Sec, info.Btime.Nsec)
}

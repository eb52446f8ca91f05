package durable

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createUnnamed fills a file that has no name yet, so a kill leaves not even a temporary one.
func createUnnamed(path func() string, fill func(*os.File) error) (supported bool, _ error) {
	file, err := os.OpenFile(filepath.Dir(path()), os.O_RDWR|unix.O_TMPFILE, 0o600)
	if supported = err == nil; !supported {
		return false, nil
	}
	defer func() { _ = file.Close() }()
	if err := fill(file); err != nil {
		return true, err
	}
	if err := file.Sync(); err != nil {
		return true, err
	}
	err = unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("/proc/self/fd/%d", file.Fd()), unix.AT_FDCWD, path(), unix.AT_SYMLINK_FOLLOW)
	if err != nil && !errors.Is(err, fs.ErrExist) { // as without /proc
		err = viaTemporary(path(), copyOf(io.NewSectionReader(file, 0, math.MaxInt64)), true, linkOrRename)
	}
	return true, err
}

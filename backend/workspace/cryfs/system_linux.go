package cryfs

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// IsMounted reports whether a path is on another file system than its parent.
func IsMounted(point string) bool {
	var own, parent unix.Stat_t
	return unix.Lstat(point, &own) == nil && unix.Stat(filepath.Dir(point), &parent) == nil && own.Dev != parent.Dev
}

func tryLock(file *os.File) bool { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil }

// SyncDisk returns once all that was written to the path's file system is on the disk.
func SyncDisk(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}

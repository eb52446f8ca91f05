package durable

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A scratch folder holds a lock for as long as its process lives, and the work, which is made once the lock is taken.
const (
	scratchPrefix = "keyward-scratch-"
	scratchLock   = "lock"
	scratchWork   = "work"
)

// Scratch makes a private folder for files that need a name, as SQLite's do. What a kill leaves of it goes when the next is made.
func Scratch() (folder string, remove func(), _ error) { return scratchIn(os.TempDir()) }

// ScratchInMemory is a Scratch that is on no disk, where the system has such a place.
func ScratchInMemory() (folder string, remove func(), _ error) {
	if runtime.GOOS == "linux" {
		for _, memory := range []string{cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"), "/dev/shm"} {
			if folder, remove, err := scratchIn(memory); err == nil {
				return folder, remove, nil
			}
		}
	}
	return Scratch()
}

func scratchIn(parent string) (folder string, remove func(), _ error) {
	sweep(parent)
	outer, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return "", nil, err
	}
	folder = filepath.Join(outer, scratchWork)
	lock := flock.New(filepath.Join(outer, scratchLock), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	_ = lock.Lock() // where there are no locks, no sweep gets this one either
	remove = func() { _, _, _ = os.RemoveAll(folder), lock.Unlock(), os.RemoveAll(outer) }
	if err := os.Mkdir(folder, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	return folder, remove, nil
}

// SweepScratch removes the scratch folders of processes that have ended. Another user's do not open.
func SweepScratch() { sweep(os.TempDir()) }

func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), scratchPrefix) {
			removeIfAbandoned(filepath.Join(parent, entry.Name()))
		}
	}
}

func removeIfAbandoned(outer string) {
	work := filepath.Join(outer, scratchWork)
	if _, err := os.Lstat(work); err != nil {
		// It holds nothing, and may be just about to take its lock.
		if info, err := os.Lstat(outer); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(outer)
		}
		return
	}
	lock := flock.New(filepath.Join(outer, scratchLock), flock.SetFlag(os.O_RDWR))
	if free, _ := lock.TryLock(); !free {
		return
	}
	// The lock goes last, so that a sweep that is killed in its turn leaves a folder that the next can judge.
	root, err := os.OpenRoot(filepath.Dir(outer))
	if err == nil {
		err = root.RemoveAll(filepath.Join(filepath.Base(outer), scratchWork))
		_ = root.Close()
	}
	if _ = lock.Unlock(); err == nil {
		_ = os.RemoveAll(outer)
	}
}

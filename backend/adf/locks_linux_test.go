package adf_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"keyward/backend/adf"
	. "keyward/internal/testkit"
)

func TestAViewThatCopiesAFileLeavesAWritersLocksAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.adf")
	NewPerson(t).Create(t, path)
	// An open file's own lock conflicts with those of its process, as another process's would.
	other := Must(os.OpenFile(path, os.O_RDWR, 0))
	defer func() { _ = other.Close() }()
	locked := func() bool {
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		OK(t, unix.FcntlFlock(other.Fd(), unix.F_OFD_GETLK, &lock))
		return lock.Type != unix.F_UNLCK
	}
	SQL(t, path, `PRAGMA journal_mode = DELETE`) // so that every write has a journal, which View reads from a copy
	session := Must(adf.OpenSession(Must(adf.Resolve(path))))
	defer session.Close()
	OK(t, session.Transact(func(work *adf.Work) error {
		OK(t, work.AddLog(adf.LogEntry{Message: "stored"}))
		before := locked()
		SnapshotOf(path)
		if !before || !locked() {
			t.Errorf("the writer has its lock before the view: %v, and after it: %v", before, locked())
		}
		return nil
	}))
}

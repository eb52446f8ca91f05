package adf

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"keyward/backend/fault"
)

func notAgent(format string, args ...any) error {
	return fault.New(fault.Refused, "not an agent file: "+format, args...).
		WithHint("Choose an .adf file written by Keyward or ADF Studio.")
}

func damaged(format string, args ...any) error {
	return fault.New(fault.Refused, "the file is damaged: "+format, args...).
		WithHint("Use a backup, or ask its sender for another copy.")
}

func pastLimit(format string, args ...any) error {
	return fault.New(fault.Refused, format, args...).
		WithHint("Keyward sets this limit so that no file can use up the computer's memory.")
}

// HasTriggers refuses a file in which storing anything would run its own SQL.
func HasTriggers() error {
	return fault.New(fault.NeedsReview, "the agent has SQL triggers that would run on what is stored").
		WithHint("Its owner removes them by accepting it.").WithCure("review it", "accept")
}

func readOnly(path string) error {
	return fault.New(fault.Failed, "cannot write %s: the file or its folder is read-only", filepath.Base(path)).
		WithCode(fault.ReadOnly).WithHint("Work on a copy in a folder that you can write to.")
}

func inUse(path, consequence string) error {
	return fault.New(fault.Failed, "another program has %s open%s", filepath.Base(path), consequence).
		WithCode(fault.InUse).WithHint("Close the agent there, for example in ADF Studio, and try again.")
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	if failure, ok := errors.AsType[*steppingError](err); ok {
		return failure.code & 0xff
	}
	return sqlite3.SQLITE_OK
}

func isConstraint(err error) bool { return sqliteCode(err) == sqlite3.SQLITE_CONSTRAINT }

// explain words an error from SQLite or the system for a person.
func explain(path string, err error) error {
	if _, worded := errors.AsType[*fault.Error](err); worded || err == nil {
		return err
	}
	name := filepath.Base(path)
	switch code := sqliteCode(err); {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.Failed, "there is no file at %s", path).WithCode(fault.NotFound).
			WithHint("Check the path. The file may have been moved or deleted.")
	case errors.Is(err, fs.ErrPermission), code == sqlite3.SQLITE_CANTOPEN, code == sqlite3.SQLITE_PERM:
		return fault.New(fault.Failed, "cannot open %s: permission denied", name).
			WithHint("Check who may read the file and its folder.")
	case code == sqlite3.SQLITE_NOTADB:
		return notAgent("%s is not an SQLite database", name)
	case code == sqlite3.SQLITE_CORRUPT:
		return damaged("%s is cut short or its pages are corrupt", name)
	case code == sqlite3.SQLITE_INTERRUPT:
		return pastLimit("%s has a table that loops, or that is past the limit of a million rows", name)
	case code == sqlite3.SQLITE_TOOBIG:
		return pastLimit("%s holds a value past the limit of 8 MiB", name)
	case code == sqlite3.SQLITE_FULL, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return fault.New(fault.Failed, "cannot write %s: the disk is full", name).
			WithHint("Nothing was changed. Free some space and try again.")
	case code == sqlite3.SQLITE_IOERR:
		return fault.New(fault.Failed, "the disk failed to read or write %s: %w", name, err).
			WithHint("Check that the disk is connected and not full, and try again.")
	case code == sqlite3.SQLITE_READONLY, errors.Is(err, syscall.EROFS):
		return readOnly(path)
	case code == sqlite3.SQLITE_BUSY:
		return inUse(path, " and is writing to it")
	case code != sqlite3.SQLITE_OK:
		return damaged("its tables are not in the agent format (%w)", err)
	}
	return err
}

package adf

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"keyward/backend/internal/durable"
)

// Reader reads one moment of a file.
type Reader struct {
	conn    *conn
	layout  layout
	sealing *Sealing
	// unfinished is set when a killed writer left its log beside the file.
	unfinished bool
}

// View reads a file, with the rows in any log beside it, and changes neither
// the file nor its folder. If the file changes meanwhile, read runs again.
func View(path string, read func(*Reader) error) error {
	return untilSteady(path, func(resolved string, found files) error { return viewOnce(resolved, found, read) })
}

// untilSteady repeats a read that the file changed under.
func untilSteady(path string, read func(resolved string, found files) error) error {
	const attempts = 20
	path, err := Resolve(path)
	if err != nil {
		return err
	}
	for attempt := range attempts {
		before, err := statFiles(path)
		if err != nil {
			return explain(path, err)
		}
		err = read(path, before)
		switch code := sqliteCode(err); {
		case !before.live():
		case err == nil: // SQLite's own locks kept the read whole
			return nil
		case code == sqlite3.SQLITE_READONLY && attempt == 0: // the log's index was caught in the middle of a commit
			continue
		case code == sqlite3.SQLITE_READONLY, code == sqlite3.SQLITE_PROTOCOL: // a torn index or log, which nothing is mending
			torn := before
			torn.shm = nil
			err = read(path, torn)
		}
		if after, statErr := statFiles(path); statErr == nil && after.same(before) {
			return explain(path, err)
		}
		time.Sleep(time.Duration(attempt) * 5 * time.Millisecond)
	}
	return inUse(path, " and keeps changing it")
}

// Resolve gives the absolute path of a file with links followed, since SQLite
// keeps its log beside the real file.
func Resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	return resolved, explain(absolute, err)
}

// files is the state of a database and of SQLite's files beside it. A missing one is nil.
type files struct {
	main, wal, shm, journal fs.FileInfo
}

func statFiles(path string) (found files, err error) {
	if found.main, err = os.Stat(path); err != nil {
		return found, err
	}
	switch name := filepath.Base(path); {
	case found.main.IsDir():
		return found, notAgent("%s is a folder", name)
	case !found.main.Mode().IsRegular():
		return found, notAgent("%s is a pipe or a device", name)
	case found.main.Size() == 0:
		return found, notAgent("%s is empty", name)
	}
	for suffix, info := range map[string]*fs.FileInfo{"-wal": &found.wal, "-shm": &found.shm, "-journal": &found.journal} {
		if *info, _ = os.Lstat(path + suffix); *info != nil && !(*info).Mode().IsRegular() {
			return found, damaged("%s beside it is not an ordinary file", filepath.Base(path+suffix))
		}
	}
	return found, nil
}

func hasContent(info fs.FileInfo) bool { return info != nil && info.Size() > 0 }

// logged reports whether the log is more than its header. SQLite cannot read one that is not, unless it may write beside it.
func (f files) logged() bool {
	const headerSize = 32
	return f.wal != nil && f.wal.Size() > headerSize
}

// live reports whether another program may have the file open, with rows in its log.
func (f files) live() bool { return f.logged() && hasContent(f.shm) && !hasContent(f.journal) }

func (f files) same(other files) bool {
	same := func(a, b fs.FileInfo) bool {
		if a == nil || b == nil {
			return a == nil && b == nil
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	}
	return same(f.main, other.main) && same(f.wal, other.wal) && same(f.journal, other.journal)
}

func viewOnce(path string, found files, read func(*Reader) error) error {
	uri, unfinished := fileURI(path, "mode=ro&immutable=1"), false
	switch {
	case found.live():
		release, err := useLogIndex(context.Background(), path, 1)
		if err != nil {
			return err
		}
		defer release()
		uri = fileURI(path, "mode=ro&readonly_shm=1&_busy_timeout=5000")
	case found.logged() || hasContent(found.journal):
		// SQLite cannot replay a log without writing beside it, so it gets a copy.
		folder, remove, err := durable.Scratch()
		if err != nil {
			return err
		}
		defer remove()
		private := filepath.Join(folder, "agent")
		for _, suffix := range []string{"", "-wal", "-journal"} {
			if err := copyFile(path+suffix, private+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		uri, unfinished = fileURI(private, "mode=rw"), true
	}
	c, err := connect(uri)
	if err != nil {
		return err
	}
	defer func() { _ = c.close() }()
	begin := "BEGIN"
	if unfinished {
		begin = "PRAGMA synchronous = OFF; BEGIN"
	}
	if err := c.exec(begin); err != nil {
		return err
	}
	reader := &Reader{conn: c, unfinished: unfinished}
	if reader.layout, err = readLayout(c); err != nil {
		return err
	}
	return read(reader)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer useFile(fileURI(from, ""))(source)
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

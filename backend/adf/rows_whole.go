package adf

import (
	"cmp"
	"context"
	"errors"
	"os"

	sqlite3 "modernc.org/sqlite/lib"

	"keyward/backend/internal/durable"
)

// ViewSteadily reads one moment of a file however long that takes, also while another program writes it, and runs read only once.
// Unlike View it takes SQLite's own locks, so it is for a file that is known to be the owner's.
func ViewSteadily(path string, read func(*Reader) error) error {
	path, err := Resolve(path)
	if err != nil {
		return err
	}
	if !Writable(path) {
		return viewUnlocked(path, read)
	}
	c, err := connectAmongOthers(path)
	if code := sqliteCode(err); code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR { // the locks need a file of their own
		return viewUnlocked(path, read)
	} else if err != nil {
		return explain(path, err)
	}
	defer func() { _ = c.close() }()
	reader := &Reader{conn: c}
	if err = c.exec("BEGIN"); err == nil {
		reader.layout, err = readLayout(c)
	}
	if err == nil {
		err = read(reader)
	}
	return explain(path, err)
}

func viewUnlocked(path string, read func(*Reader) error) error {
	before, err := statFiles(path)
	if err == nil {
		err = viewOnce(path, before, read)
	}
	if after, statErr := statFiles(path); statErr == nil && !before.live() && !after.same(before) {
		return inUse(path, " and keeps changing it")
	}
	return explain(path, err)
}

// CopyTo writes what is being read, and nothing from the free space, to a new file in a private folder. It ends the read.
func (r *Reader) CopyTo(ctx context.Context, path string) error {
	if err := r.vacuumInto(ctx, path); err != nil {
		return cmp.Or(context.Cause(ctx), explain(path, err))
	}
	copied, err := connect(fileURI(path, "mode=rw"))
	if err != nil {
		return err
	}
	return errors.Join(copied.exec("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL"), copied.close())
}

func (r *Reader) vacuumInto(ctx context.Context, path string) error {
	if err := r.conn.exec("COMMIT"); err != nil {
		return err
	}
	defer r.conn.interruptBy(ctx)()
	return r.conn.unlimited(func() error { return r.conn.exec("VACUUM INTO ?", fileURI(path, "")) })
}

// CreateFrom writes a whole agent file, as CopyTo made it, to a path where there is nothing yet. If fill fails, nothing is left there.
func CreateFrom(path string, fill func(*os.File) error) error {
	if err := CheckFree(path); err != nil {
		return err
	}
	return whyNotPublished(path, durable.CreateWith(path, fill))
}

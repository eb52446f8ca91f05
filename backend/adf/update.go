package adf

import (
	"errors"
	"fmt"
	"os"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// Tx is one change to a file. Edit its Snapshot; Update writes the difference.
type Tx struct {
	*Snapshot
	reader *Reader
	before stored
	// alone is set when no other program has the file open, and none can until the end.
	alone        bool
	scrub        bool
	clearHistory bool
	logs         []LogEntry
	recording    recording
}

// Outcome says how a committed change ended.
type Outcome struct {
	// Lingering is set if old bytes could not be cleared yet, because another
	// program was reading or the disk was full. The next write clears them.
	Lingering bool
}

var errNotAlone = errors.New("the change needs the file to itself")

// RequireAlone fails if another program has the file open. A change of data
// key needs this: that program would go on sealing with the old key.
func (tx *Tx) RequireAlone() error {
	if !tx.alone {
		return errNotAlone
	}
	return nil
}

// Scrub also clears what other programs left in the file's free space. It
// rewrites the whole file, so the file is checked for damage first.
func (tx *Tx) Scrub() { tx.scrub = true }

// ClearHistory deletes conversations, messages, tasks, audit records and logs.
func (tx *Tx) ClearHistory() { tx.clearHistory, tx.scrub = true, true }

// Log records an event in the agent's log, with the change that it describes.
func (tx *Tx) Log(entry LogEntry) { tx.logs = append(tx.logs, entry) }

// Update reads a file again, lets change edit it, and commits durably or not
// at all. It may call change more than once, each time on a fresh snapshot.
func Update(path string, change func(*Tx) error) (Outcome, error) {
	path, err := Resolve(path)
	if err != nil {
		return Outcome{}, err
	}
	if _, err := statFiles(path); err != nil {
		return Outcome{}, explain(path, err)
	}
	if !Writable(path) {
		return Outcome{}, readOnly(path)
	}
	// Having the file alone is also the quicker way, and leaves no -shm.
	outcome, err := updateOnce(path, true, change)
	if sqliteCode(err) == sqlite3.SQLITE_BUSY {
		outcome, err = updateOnce(path, false, change)
	}
	if errors.Is(err, errNotAlone) {
		// The other program may only be passing through, or be a daemon, which lets go twice a second.
		for start := time.Now(); time.Since(start) < 2500*time.Millisecond; {
			time.Sleep(2 * time.Millisecond)
			if outcome, err = updateOnce(path, true, change); sqliteCode(err) != sqlite3.SQLITE_BUSY {
				return outcome, explain(path, err)
			}
		}
		return Outcome{}, inUse(path, ", and may hold the key that this change replaces")
	}
	return outcome, explain(path, err)
}

func updateOnce(path string, alone bool, change func(*Tx) error) (_ Outcome, err error) {
	var c *conn
	if alone {
		c, err = connectForWriting(path, true, 0)
	} else {
		c, err = connectAmongOthers(path)
	}
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = c.close() }() // this also rolls back
	tx, err := transact(c, alone, change)
	if err != nil {
		return Outcome{}, err
	}
	if alone { // so an index that is there is a killed writer's, which SQLite would leave for good
		_ = os.Remove(path + "-shm")
	}
	return Outcome{Lingering: tidy(c, tx.scrub || tx.reader.layout.tables[scrubMarker]) != nil}, nil
}

func connectForWriting(path string, alone bool, patience time.Duration) (*conn, error) {
	query := fmt.Sprintf("mode=rw&_busy_timeout=%d&_pragma=secure_delete(1)&_pragma=fullfsync(1)", patience.Milliseconds())
	if alone {
		query += "&_pragma=locking_mode(EXCLUSIVE)"
	}
	c, err := connect(fileURI(path, query))
	if err != nil {
		return nil, err
	}
	if err := c.exec("PRAGMA synchronous = EXTRA"); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func transact(c *conn, alone bool, change func(*Tx) error) (*Tx, error) {
	begin := "BEGIN IMMEDIATE"
	if alone {
		begin = "BEGIN EXCLUSIVE"
	}
	err := c.exec(begin)
	if err != nil {
		return nil, err
	}
	tx := &Tx{reader: &Reader{conn: c}, alone: alone}
	if tx.reader.layout, err = readLayout(c); err != nil {
		return nil, err
	}
	if tx.Snapshot, err = tx.reader.Snapshot(); err != nil {
		return nil, err
	}
	tx.before, tx.read = tx.stored(), nil // the change may edit the config
	if err := change(tx); err != nil {
		return nil, err
	}
	if err := tx.write(); err != nil {
		return nil, err
	}
	return tx, c.exec("COMMIT")
}

// tidy runs after the commit. SQLite cannot VACUUM inside a transaction, so
// the marker table stands from the commit until the scrub is done.
func tidy(c *conn, scrub bool) error {
	if scrub {
		// Losing these two steps loses nothing, and the checkpoint syncs them.
		if err := c.unlimited(func() error { return c.exec("PRAGMA synchronous = NORMAL; VACUUM") }); err != nil {
			return err
		}
		if err := c.exec("DROP TABLE " + scrubMarker); err != nil {
			return err
		}
	}
	checkpoint, err := c.first("PRAGMA wal_checkpoint(TRUNCATE)")
	if err == nil && checkpoint.flag(0) {
		err = errors.New("a reader is holding the log")
	}
	return err
}

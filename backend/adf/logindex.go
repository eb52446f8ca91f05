package adf

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	sqlite3 "modernc.org/sqlite/lib"
)

// SQLite opens the index of a file's log, the -shm, once for a whole process, in the mode of the first connection. View asks for it
// read-only, so a writer that joins meanwhile cannot write for as long as it stays open. It has to wait for those views, and go first.
var logIndexes sync.Map

const allOfIndex = 1 << 30

// useLogIndex takes one share of the index, or all of it. Later callers queue behind one that waits.
func useLogIndex(ctx context.Context, path string, shares int64) (release func(), _ error) {
	found, _ := logIndexes.LoadOrStore(path, semaphore.NewWeighted(allOfIndex))
	users, _ := found.(*semaphore.Weighted)
	if users.Acquire(ctx, shares) != nil {
		return nil, inUse(path, " and is reading it")
	}
	return func() { users.Release(shares) }, nil
}

// connectAmongOthers gives a connection that can write while others have the file open.
func connectAmongOthers(path string) (*conn, error) {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	join := func(shares int64) (*conn, error) {
		release, err := useLogIndex(ctx, path, shares)
		if err != nil {
			return nil, err
		}
		defer release()
		c, err := connectForWriting(path, false, patience)
		if err != nil {
			return nil, err
		}
		if err := c.exec("BEGIN IMMEDIATE; ROLLBACK"); err != nil {
			return nil, errors.Join(err, c.close())
		}
		return c, nil
	}
	// Most views join an index that a writer opened, and need not be waited for.
	c, err := join(1)
	if sqliteCode(err) == sqlite3.SQLITE_READONLY {
		return join(allOfIndex)
	}
	return c, err
}

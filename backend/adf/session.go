package adf

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
)

// Session keeps a file open for a run of transactions on the parts that need
// no receipt: messages, the conversation and the workspace. One goroutine uses it.
type Session struct {
	path     string
	file     fs.FileInfo
	conn     *conn
	reader   *Reader
	version  int64
	wrote    bool
	prepared map[string]*sql.Stmt
}

// Work is one transaction of a Session.
type Work struct {
	*Reader
	session *Session
	// Changed is set if a Snapshot may differ from that of the transaction before.
	Changed bool
}

// OpenSession opens a file whose links are already followed.
func OpenSession(path string) (*Session, error) {
	found, err := statFiles(path)
	if err != nil {
		return nil, explain(path, err)
	}
	if !Writable(path) {
		return nil, readOnly(path)
	}
	c, err := connectAmongOthers(path)
	if err != nil {
		return nil, explain(path, err)
	}
	return &Session{path: path, file: found.main, conn: c, prepared: map[string]*sql.Stmt{}}, nil
}

// Replaced reports whether the path no longer names the file that is open.
func (s *Session) Replaced() bool {
	now, err := os.Stat(s.path)
	return err != nil || !os.SameFile(now, s.file)
}

// Close leaves nothing beside the file.
func (s *Session) Close() {
	for _, statement := range s.prepared {
		_ = statement.Close()
	}
	if s.Replaced() { // SQLite would leave its log to be replayed into the new file
		_ = s.conn.exec("PRAGMA wal_checkpoint(TRUNCATE)")
	}
	_ = s.conn.close()
}

// Transact commits durably or not at all.
func (s *Session) Transact(work func(*Work) error) error {
	if _, err := s.exec("BEGIN IMMEDIATE"); err != nil {
		return explain(s.path, err)
	}
	err := s.run(work)
	if err == nil {
		_, err = s.exec("COMMIT")
	}
	if err != nil {
		_, _ = s.exec("ROLLBACK")
		s.reader = nil
	}
	return explain(s.path, err)
}

func (s *Session) run(work func(*Work) error) error {
	var version int64
	if err := s.scan("PRAGMA data_version", nil, &version); err != nil {
		return err
	}
	changed := s.reader == nil || version != s.version
	if changed {
		layout, err := readLayout(s.conn)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(layout.triggers, Trigger.OnAgentTable) {
			return HasTriggers()
		}
		s.reader, s.version = &Reader{conn: s.conn, layout: layout}, version
	}
	s.wrote = false
	return work(&Work{Reader: s.reader, session: s, Changed: changed})
}

func (s *Session) statement(query string) (statement *sql.Stmt, err error) {
	if statement = s.prepared[query]; statement == nil {
		if statement, err = s.conn.sql.PrepareContext(context.Background(), query); err == nil {
			s.prepared[query] = statement
		}
	}
	return statement, err
}

func (s *Session) exec(query string, args ...any) (changed int64, err error) {
	statement, err := s.statement(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(context.Background(), args...)
	if err != nil {
		return 0, err
	}
	s.wrote = true
	return result.RowsAffected()
}

// scan leaves its targets alone if there is no row.
func (s *Session) scan(query string, args []any, targets ...any) error {
	statement, err := s.statement(query)
	if err != nil {
		return err
	}
	if err := statement.QueryRowContext(context.Background(), args...).Scan(targets...); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return nil
}

// insert fails if the file's own constraints silently drop the row.
func (w *Work) insert(query string, args ...any) error {
	stored, err := w.session.exec(query, args...)
	if err == nil && stored != 1 {
		return damaged("its tables did not keep what was written")
	}
	return err
}

// Wrote reports whether the transaction has changed a row so far.
func (w *Work) Wrote() bool { return w.session.wrote }

// Stamp changes when a file does. The zero Stamp equals none.
type Stamp struct{ files files }

// StampOf is zero for a file whose next change might not show in its size or time.
func StampOf(path string) Stamp {
	const coarsestClock = 2 * time.Second // FAT's
	found, err := statFiles(path)
	if err != nil || hasContent(found.wal) || time.Since(found.main.ModTime()).Abs() < coarsestClock {
		return Stamp{}
	}
	return Stamp{found}
}

// Same reports whether nothing has changed between two stamps.
func (s Stamp) Same(other Stamp) bool { return s.files.main != nil && s.files.same(other.files) }

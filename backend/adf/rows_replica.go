package adf

import (
	"context"
	"database/sql"
	"slices"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// MaxRawRowSize bounds one row that is copied from another computer.
const MaxRawRowSize = 256 << 20

// Replica is a scratch file that is being filled with another file's rows. Its definitions and rows may be a stranger's.
type Replica struct {
	conn     *conn
	tables   []RawTable
	shapes   []rawShape
	prepared map[string]*sql.Stmt
}

// BuildReplica makes a file with these tables, in a private folder, and lets fill add their rows.
func BuildReplica(path string, tables []RawTable, fill func(*Replica) error) error {
	c, err := connect(fileURI(path, "mode=rwc&_pragma=journal_mode(OFF)&_pragma=ignore_check_constraints(1)"))
	if err != nil {
		return explain(path, err)
	}
	replica := &Replica{conn: c, tables: tables, prepared: map[string]*sql.Stmt{}}
	if err = replica.define(); err == nil {
		err = fill(replica)
	}
	for _, statement := range replica.prepared {
		_ = statement.Close()
	}
	if err == nil {
		err = replica.finish()
	}
	if closing := c.close(); err == nil {
		err = closing
	}
	return explain(path, err)
}

func (r *Replica) define() error {
	if err := r.conn.exec("PRAGMA synchronous = OFF; BEGIN"); err != nil {
		return err
	}
	size := 0
	for _, table := range r.tables {
		for _, definition := range append([]string{table.SQL}, table.Indexes...) {
			if size += len(definition) + 100; size > maxSchemaSize {
				return pastLimit("the file's table definitions are past the limit of 1 MiB")
			}
			if err := r.conn.define(definition); err != nil {
				return err
			}
		}
		shape, err := r.conn.rawShapeOf(table.Name)
		if err != nil {
			return err
		}
		if len(shape.columns) == 0 && !shape.numbered {
			return damaged("the table %.80q is not defined", table.Name)
		}
		r.shapes = append(r.shapes, shape)
	}
	_, err := readLayout(r.conn)
	r.conn.limitWork(MaxRawRowSize, maxSteps)
	return err
}

// Add stores a row under its id, in the table at that index.
func (r *Replica) Add(table int, id int64, row RawRow) error {
	query, args, err := r.shapes[table].insertion(id, row)
	if err == nil && r.prepared[query] == nil {
		var statement *sql.Stmt
		if statement, err = r.conn.sql.PrepareContext(context.Background(), query); err == nil {
			r.prepared[query] = statement
		}
	}
	if err == nil {
		_, err = r.prepared[query].ExecContext(context.Background(), args...)
	}
	return err
}

func (r *Replica) finish() error {
	for _, table := range r.tables {
		if table.Sequence == 0 {
			continue
		}
		err := r.conn.upsert(`UPDATE sqlite_sequence SET seq = ?2 WHERE name = ?1`, `INSERT INTO sqlite_sequence VALUES (?1, ?2)`,
			table.Name, table.Sequence)
		if err != nil {
			return err
		}
	}
	return r.conn.exec("COMMIT")
}

// define runs SQL from elsewhere, which may make a table or an index and do nothing more.
func (c *conn) define(statement string) error {
	sqlite3.Xsqlite3_set_authorizer(c.tls, c.db, callback(onlyDefinitions), 0)
	defer sqlite3.Xsqlite3_set_authorizer(c.tls, c.db, 0, 0)
	err := c.exec(statement)
	if sqliteCode(err) == sqlite3.SQLITE_AUTH {
		return damaged("a table's definition does more than define it")
	}
	return err
}

func onlyDefinitions(_ *libc.TLS, _ uintptr, action int32, subject, _, _, _ uintptr) int32 {
	harmless := []int32{
		sqlite3.SQLITE_CREATE_TABLE, sqlite3.SQLITE_CREATE_INDEX, sqlite3.SQLITE_REINDEX, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION,
	}
	writes := action == sqlite3.SQLITE_INSERT || action == sqlite3.SQLITE_UPDATE
	if slices.Contains(harmless, action) || (writes && libc.GoString(subject) == "sqlite_master") {
		return sqlite3.SQLITE_OK
	}
	return sqlite3.SQLITE_DENY
}

package adf

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
)

// conn is one hardened SQLite connection.
type conn struct {
	handle
	pool *sql.DB
	sql  *sql.Conn
	// valueSize is the limit on one value, outside unlimited.
	valueSize int32
	release   func()
	// running ends the statements of exec.
	running context.Context
}

// fileURI escapes a path, in which ?, # and % would otherwise name another file.
func fileURI(path, query string) string {
	path = filepath.ToSlash(path)
	if !strings.HasPrefix(path, "/") { // a Windows drive letter
		path = "/" + path
	}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query}).String()
}

// connect takes no pragma in the address that reads the schema, such as synchronous.
func connect(uri string) (*conn, error) {
	pool, err := sql.Open("sqlite", uri+"&_defensive=1&_pragma=trusted_schema(0)")
	if err != nil {
		return nil, err
	}
	address, _, _ := strings.Cut(uri, "?")
	done := useFile(address)
	c := &conn{pool: pool, valueSize: maxValueSize, running: context.Background(), release: sync.OnceFunc(func() { done() })}
	if c.sql, err = pool.Conn(context.Background()); err != nil {
		defer c.release()
		return nil, errors.Join(err, pool.Close())
	}
	err = c.sql.Raw(func(driverConn any) error {
		c.handle = handleOf(driverConn)
		c.limitWork(maxValueSize, maxSteps)
		return nil
	})
	if err == nil {
		err = c.loadSchema()
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *conn) close() error {
	defer c.release()
	return errors.Join(c.sql.Close(), c.pool.Close())
}

func (c *conn) exec(statement string, args ...any) error {
	_, err := c.sql.ExecContext(c.running, statement, args...)
	return err
}

// interruptBy lets a context end long statements, until undo.
func (c *conn) interruptBy(ctx context.Context) (undo func()) {
	c.running = ctx
	return func() { c.running = context.Background() }
}

// upsert runs insert if update matched nothing. Unlike INSERT OR REPLACE, it
// keeps the columns that Keyward does not know.
func (c *conn) upsert(update, insert string, args ...any) error {
	result, err := c.sql.ExecContext(context.Background(), update, args...)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return err
	}
	return c.exec(insert, args...)
}

// record is one row, each column in the type that it was stored with.
type record []any

func (r record) text(column int) (string, bool) {
	text, ok := r[column].(string)
	return text, ok
}

// loose is a column as text, whether stored as text or as bytes, else empty.
func (r record) loose(column int) string {
	if blob, ok := r[column].([]byte); ok {
		return string(blob)
	}
	text, _ := r.text(column)
	return text
}

func (r record) bytes(column int) ([]byte, bool) {
	if text, ok := r.text(column); ok {
		return []byte(text), true
	}
	blob, ok := r[column].([]byte)
	return blob, ok
}

func (r record) integer(column int) int64 {
	number, _ := r[column].(int64)
	return number
}

// flag is false only for 0 and NULL, so that an odd value is never taken for "off".
func (r record) flag(column int) bool { return r[column] != nil && r[column] != any(int64(0)) }

func (r record) size() int {
	size := 0
	for _, column := range r {
		switch value := column.(type) {
		case string:
			size += len(value)
		case []byte:
			size += len(value)
		}
	}
	return size
}

// errEnough, from a visit, ends a query without an error.
var errEnough = errors.New("enough rows")

// each visits the rows of a query. The record is reused; its values are not.
func (c *conn) each(query string, visit func(record) error, args ...any) error {
	rows, err := c.sql.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	row, targets := make(record, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(row); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// first is the first row of a query that always has one.
func (c *conn) first(query string, args ...any) (record, error) {
	var first record
	err := c.each(query, func(row record) error {
		if first == nil {
			first = append(first, row...)
		}
		return nil
	}, args...)
	if err == nil && first == nil {
		err = sql.ErrNoRows
	}
	return first, err
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

package adf

import (
	"reflect"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// A small file can make SQLite itself use any amount of memory or time, before
// one row reaches this package. The driver offers no hook against that, so this
// file sets SQLite's own.
const (
	// maxSchemaSize bounds the table definitions, which take some 35 times their size once parsed.
	maxSchemaSize = 1 << 20
	// maxSteps ends a scan of pages that point at each other. It allows a million files.
	maxSteps = 10_000_000
	// maxValueSize stops SQLite from building a value that the checks here would
	// only refuse afterwards. It leaves room to report an oversized config by name.
	maxValueSize = MaxConfigSize + 1<<20

	noLimit = 1<<31 - 1
)

// handle is a connection as SQLite's C interface knows it.
type handle struct {
	tls *libc.TLS
	db  uintptr
}

func handleOf(driverConn any) handle {
	fields := reflect.ValueOf(driverConn).Elem()
	return handle{tls: (*libc.TLS)(fields.FieldByName("tls").UnsafePointer()), db: uintptr(fields.FieldByName("db").Uint())}
}

// callback is a declared function as a C pointer, made as the driver makes its own.
func callback[Function any](function Function) uintptr {
	return *(*uintptr)(unsafe.Pointer(&function)) //nolint:gosec // the only way to hand SQLite a function
}

func (h handle) limit(which, value int32) int32 {
	return sqlite3.Xsqlite3_limit(h.tls, h.db, which, value)
}

func (h handle) limitWork(valueSize, steps int32) {
	h.limit(sqlite3.SQLITE_LIMIT_LENGTH, valueSize)
	sqlite3.Xsqlite3_progress_handler(h.tls, h.db, steps, callback(giveUp), 0)
}

func giveUp(*libc.TLS, uintptr) int32 { return 1 }

// unlimited runs work that passes over the whole file, large attachments included.
func (c *conn) unlimited(work func() error) error {
	c.limitWork(noLimit, 0)
	defer c.limitWork(c.valueSize, maxSteps)
	return work()
}

// loadSchema has SQLite parse the file's definitions now, within maxSchemaSize.
func (c *conn) loadSchema() error {
	c.limit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, maxSchemaSize)
	sqlite3.Xsqlite3_trace_v2(c.tls, c.db, sqlite3.SQLITE_TRACE_ROW, callback(chargeRow), c.db)
	err := c.exec("SELECT 1 FROM sqlite_schema WHERE 0")
	sqlite3.Xsqlite3_trace_v2(c.tls, c.db, 0, 0, 0)
	if left := c.limit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, noLimit); left == 0 || sqliteCode(err) == sqlite3.SQLITE_TOOBIG {
		return pastLimit("the file's table definitions are past the limit of 1 MiB")
	}
	return err
}

// chargeRow keeps what is left of the budget in the limit on a statement's
// length, so a definition that overdraws it is never parsed.
func chargeRow(tls *libc.TLS, _ uint32, db, statement, _ uintptr) int32 {
	const perRow = 100
	h := handle{tls, db}
	left := h.limit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, -1) - perRow
	for column := range sqlite3.Xsqlite3_column_count(tls, statement) {
		left -= sqlite3.Xsqlite3_column_bytes(tls, statement, column)
	}
	if h.limit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, max(left, 0)); left <= 0 {
		sqlite3.Xsqlite3_interrupt(tls, db)
	}
	return 0
}

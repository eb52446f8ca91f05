package adf

import (
	"encoding/binary"
	"hash/maphash"
	"strings"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// RowDigest stands for a row as it is stored. Digests compare only within one process.
type RowDigest struct {
	// ID is its rowid, or its place in a table that has none.
	ID  int64
	Sum uint64
}

// Digests passes over a whole table, in its own order. A column that it lacks counts as NULL.
// It steps SQLite itself, since database/sql would copy every value and take several times as long.
func (r *Reader) Digests(table Table, columns []string, seed maphash.Seed) (digests []RowDigest, _ error) {
	if len(table.Columns) == 0 {
		return nil, nil
	}
	size, err := r.conn.first(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`)
	if err != nil {
		return nil, err
	}
	const smallestRow = 4
	var row []byte
	err = r.conn.unlimited(func() error {
		return r.conn.step(table.selecting(columns)+" NOT INDEXED", func(statement uintptr) error {
			if int64(len(digests)) > size.integer(0)/smallestRow {
				return damaged("its table %.80q loops", table.Name)
			}
			id := int64(len(digests))
			if !table.withoutRowID {
				id = sqlite3.Xsqlite3_column_int64(r.conn.tls, statement, 0)
			}
			row = row[:0]
			for column := range int32(len(columns)) {
				row = r.conn.appendColumn(row, statement, column+1, seed)
			}
			digests = append(digests, RowDigest{id, maphash.Bytes(seed, row)})
			return nil
		})
	})
	return digests, err
}

// selecting gives the rowid, and then the columns.
func (t Table) selecting(columns []string) string {
	selected := []string{"_rowid_"}
	if t.withoutRowID {
		selected[0] = "NULL"
	}
	for _, column := range columns {
		if t.Has(column) {
			selected = append(selected, quoteName(column))
		} else {
			selected = append(selected, "NULL")
		}
	}
	return "SELECT " + strings.Join(selected, ", ") + " FROM " + quoteName(t.Name)
}

func (h handle) appendColumn(row []byte, statement uintptr, column int32, seed maphash.Seed) []byte {
	value := sqlite3.Xsqlite3_column_value(h.tls, statement, column)
	switch kind := sqlite3.Xsqlite3_value_type(h.tls, value); kind {
	case sqlite3.SQLITE_NULL:
		return append(row, 0)
	case sqlite3.SQLITE_INTEGER:
		return binary.AppendVarint(append(row, 1), sqlite3.Xsqlite3_value_int64(h.tls, value))
	default:
		start := sqlite3.Xsqlite3_value_blob(h.tls, value)
		content := libc.GoBytes(start, int(sqlite3.Xsqlite3_value_bytes(h.tls, value)))
		return binary.LittleEndian.AppendUint64(append(row, byte(kind)), maphash.Bytes(seed, content))
	}
}

// step runs the first statement of some SQL, and no other.
func (h handle) step(sql string, visit func(statement uintptr) error) error {
	text, err := libc.CString(sql)
	if err != nil {
		return err
	}
	defer libc.Xfree(h.tls, text)
	const pointerSize = int(unsafe.Sizeof(uintptr(0)))
	prepared := h.tls.Alloc(pointerSize)
	defer h.tls.Free(pointerSize)
	code := sqlite3.Xsqlite3_prepare_v2(h.tls, h.db, text, -1, prepared, 0)
	statement := libc.AtomicLoadPUintptr(prepared)
	defer sqlite3.Xsqlite3_finalize(h.tls, statement)
	for code == sqlite3.SQLITE_OK || code == sqlite3.SQLITE_ROW {
		if code = sqlite3.Xsqlite3_step(h.tls, statement); code == sqlite3.SQLITE_ROW {
			if err := visit(statement); err != nil {
				return err
			}
		}
	}
	if code != sqlite3.SQLITE_DONE {
		return &steppingError{int(code), libc.GoString(sqlite3.Xsqlite3_errmsg(h.tls, h.db))}
	}
	return nil
}

// steppingError is what the driver's own error would be.
type steppingError struct {
	code    int
	message string
}

func (e *steppingError) Error() string { return e.message }

// execFirst is for a definition from a file, where SQLite passes over whatever follows the first statement.
func (h handle) execFirst(definition string) error {
	return h.step(definition, func(uintptr) error { return nil })
}

// withoutTriggers runs writes that repeat what another copy's triggers have done already.
func (h handle) withoutTriggers(write func() error) error {
	enable := func(on int32) {
		arguments := libc.NewVaList(on, uintptr(0))
		defer libc.Xfree(h.tls, arguments)
		sqlite3.Xsqlite3_db_config(h.tls, h.db, sqlite3.SQLITE_DBCONFIG_ENABLE_TRIGGER, arguments)
	}
	enable(0)
	defer enable(1)
	return write()
}

package adf

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// RawTable is an ordinary table, whatever it is for.
type RawTable struct {
	Name string `json:"name"`
	SQL  string `json:"sql"`
	// Indexes are listed for the agent's own tables, which a merge may have to make.
	Indexes []string `json:"indexes,omitempty"`
	// Sequence is the last id that it has given out, if it counts them.
	Sequence int64 `json:"sequence,omitempty"`
}

// Lived reports whether the table holds what the agent has said, received or worked out, and nothing that its owner decides.
func (t RawTable) Lived() bool {
	name := strings.ToLower(t.Name)
	return !isAgentTable(name) || name == seenTable || name == wakeTable || slices.Contains(historyTables(), name)
}

// HoldsFiles marks the table of the agent's own files.
func (t RawTable) HoldsFiles() bool { return strings.EqualFold(t.Name, filesTable.name) }

// HoldsDeletions marks the table that names deleted rows.
func (t RawTable) HoldsDeletions() bool { return t.Name == removedTable }

// TimerDeletions are the ids of that table's rows about timers. All others are about what the agent has lived.
func (r *Reader) TimerDeletions() ([]int64, error) {
	ids := []int64{}
	if own, err := r.hasOwn(removedTable, removedDefinition); !own {
		return ids, err
	}
	err := r.conn.each(`SELECT rowid FROM `+removedTable+` WHERE place = ? ORDER BY +rowid`, func(row record) error {
		ids = append(ids, row.integer(0))
		return nil
	}, TimersTable)
	return ids, err
}

// RawRow is a row as it is stored, without its rowid. Each value is nil, int64, float64, string or []byte.
type RawRow []any

// Digest names a row by its content.
type Digest [16]byte

// DigestOf is the digest of any bytes.
func DigestOf(content []byte) Digest {
	sum := sha256.Sum256(content)
	return Digest(sum[:])
}

// The mark before each value of an encoded row.
const (
	rawNull byte = iota
	rawInteger
	rawReal
	rawText
	rawBlob
)

// Append adds the row's encoded form to a buffer.
func (row RawRow) Append(buffer []byte) []byte {
	for _, value := range row {
		switch value := value.(type) {
		case int64:
			buffer = binary.AppendVarint(append(buffer, rawInteger), value)
		case float64:
			buffer = binary.AppendUvarint(append(buffer, rawReal), math.Float64bits(value))
		case string:
			buffer = append(binary.AppendUvarint(append(buffer, rawText), uint64(len(value))), value...)
		case []byte:
			buffer = append(binary.AppendUvarint(append(buffer, rawBlob), uint64(len(value))), value...)
		default:
			buffer = append(buffer, rawNull)
		}
	}
	return buffer
}

// Digest is the same for equal rows.
func (row RawRow) Digest() Digest {
	return DigestOf(row.Append(make([]byte, 0, record(row).size()+10*len(row))))
}

// ParseRawRow reads what Append wrote. The row shares the buffer.
func ParseRawRow(encoded []byte) (row RawRow, ok bool) {
	const maxColumns = 2010 // SQLite's, and a few to say what the row is for
	for len(encoded) > 0 && len(row) < maxColumns {
		kind, rest := encoded[0], encoded[1:]
		number, width := binary.Uvarint(rest)
		switch {
		case kind == rawNull:
			row, width = append(row, nil), 0
		case width <= 0:
			return nil, false
		case kind == rawInteger:
			integer, _ := binary.Varint(rest)
			row = append(row, integer)
		case kind == rawReal:
			row = append(row, math.Float64frombits(number))
		case kind > rawBlob || number > uint64(len(rest[width:])):
			return nil, false
		default:
			content := rest[width:][:number]
			if width += len(content); kind == rawText {
				row = append(row, string(content))
			} else {
				row = append(row, content)
			}
		}
		encoded = rest[width:]
	}
	return row, len(encoded) == 0
}

// RawTables lists the ordinary tables, less SQLite's own and those that hold a virtual table's content.
func (r *Reader) RawTables() (tables []RawTable, _ error) {
	var virtual []string
	counted := false
	err := r.conn.each(`SELECT tbl_name, sql, type = 'index' FROM sqlite_schema WHERE type IN ('table', 'index') AND sql NOT NULL
		ORDER BY 1, 3`, func(row record) error {
		switch table, last := (RawTable{Name: row.loose(0), SQL: row.loose(1)}), len(tables)-1; {
		case row.flag(2):
			if last >= 0 && tables[last].Name == table.Name && !isAgentTable(table.Name) {
				tables[last].Indexes = append(tables[last].Indexes, table.SQL)
			}
		case !strings.HasPrefix(table.SQL, "CREATE TABLE "):
			virtual = append(virtual, table.Name+"_")
		case strings.HasPrefix(table.Name, "sqlite_"):
			counted = counted || table.Name == "sqlite_sequence"
		case table.Name != scrubMarker:
			tables = append(tables, table)
		}
		return nil
	})
	tables = slices.DeleteFunc(tables, func(table RawTable) bool {
		isNamedAfter := func(prefix string) bool { return strings.HasPrefix(table.Name, prefix) }
		return !isAgentTable(table.Name) && slices.ContainsFunc(virtual, isNamedAfter)
	})
	if err != nil || !counted {
		return tables, err
	}
	return tables, r.conn.each(`SELECT name, seq FROM sqlite_sequence`, func(row record) error {
		if at := slices.IndexFunc(tables, func(table RawTable) bool { return table.Name == row.loose(0) }); at >= 0 {
			tables[at].Sequence = row.integer(1)
		}
		return nil
	})
}

// VirtualTables names those that RawTables leaves out.
func (r *Reader) VirtualTables() (names []string, _ error) {
	err := r.conn.each(`SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage = 0`, func(row record) error {
		names = append(names, row.loose(0))
		return nil
	})
	return names, err
}

// rawShape is how a table's rows are read and written.
type rawShape struct {
	// name and columns are quoted. A column that is the rowid is left out, and sets numbered.
	name     string
	columns  []string
	numbered bool
	noRowid  bool
}

func (c *conn) rawShapeOf(table string) (shape rawShape, _ error) {
	shape.name = quoteName(table)
	err := c.each(`SELECT name, pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'),
		EXISTS (SELECT 1 FROM pragma_index_info(?1)) FROM pragma_table_info(?1)`, func(row record) error {
		if shape.noRowid = row.flag(2); row.flag(1) {
			shape.numbered = true
		} else {
			shape.columns = append(shape.columns, quoteName(row.loose(0)))
		}
		return nil
	}, table)
	return shape, err
}

// EachRaw visits a table's rows in order: those with these ids, which are sorted, or all if ids is nil.
// A row's id is its rowid, or else its place.
func (r *Reader) EachRaw(table string, ids []int64, visit func(id int64, row RawRow) error) error {
	shape, err := r.conn.rawShapeOf(table)
	if err != nil {
		return err
	}
	return r.conn.unlimited(func() error { return r.conn.eachRaw(shape, ids, visit) })
}

func (c *conn) eachRaw(shape rawShape, ids []int64, visit func(id int64, row RawRow) error) error {
	// The plus keeps the driver from parsing text in a column that is declared as a date.
	columns, rest := strings.Join(slices.Concat([]string{""}, shape.columns), ", +")+" FROM "+shape.name, " ORDER BY _rowid_"
	query, place := "SELECT _rowid_"+columns, int64(0)
	var args []any
	switch {
	case shape.noRowid:
		query, rest = "SELECT 0"+columns, " NOT INDEXED"
	case ids != nil:
		list, _ := json.Marshal(ids) // numbers always encode
		rest, args = " WHERE _rowid_ IN (SELECT value FROM json_each(?))"+rest, []any{string(list)}
	}
	return c.each(query+rest, func(row record) error {
		id := row.integer(0)
		if place++; shape.noRowid {
			if _, listed := slices.BinarySearch(ids, place); !listed && ids != nil {
				return nil
			}
			id = place
		}
		return visit(id, RawRow(row[1:]))
	}, args...)
}

// insertion is the statement for a row of this shape, with its arguments. A nil id leaves the choice to SQLite.
func (shape rawShape) insertion(id any, row RawRow) (string, []any, error) {
	if len(row) != len(shape.columns) {
		return "", nil, damaged("a row does not fit the table %.80s", shape.name)
	}
	columns, args := slices.Clone(shape.columns), row.arguments()
	if !shape.noRowid {
		columns, args = append(columns, "_rowid_"), append(args, id)
	}
	values := "?" + strings.Repeat(", ?", len(args)-1)
	return "INSERT OR ABORT INTO " + shape.name + " (" + strings.Join(columns, ", ") + ") VALUES (" + values + ")", args, nil
}

func (row RawRow) arguments() []any {
	args := slices.Clone([]any(row))
	for i, value := range args {
		if blob, isBlob := value.([]byte); isBlob && blob == nil { // the driver would store NULL
			args[i] = []byte{}
		}
	}
	return args
}

// Size is about what the row takes in a file.
func (row RawRow) Size() int64 { return int64(record(row).size() + len(row)) }

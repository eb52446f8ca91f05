package adf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/merge"
)

// Record is a whole row of any table, with what was sealed in it opened.
type Record struct {
	// ID is as in RowDigest.
	ID int64
	// Values are by column. One that does not decrypt is as it was stored.
	Values map[string]any
	Seal   Seal

	opened map[string]opened
	// stored is a file's content as it was found.
	stored any
}

// Text is a column as text, and empty if it is neither text nor bytes.
func (r Record) Text(column string) string { return record{r.Values[column]}.loose(0) }

// Integer is a column as a whole number. JavaScript stores a time with a fraction as a real one.
func (r Record) Integer(column string) int64 {
	if fraction, isReal := r.Values[column].(float64); isReal {
		return int64(fraction)
	}
	return record{r.Values[column]}.integer(0)
}

// FileContent is for a row of the agent's files, or the zero Record.
func (r Record) FileContent() merge.Content {
	if r.Values == nil {
		return merge.Content{}
	}
	return fileContent(r.stored, r.opened["content"])
}

// Timer is for a row of the timers.
func (r Record) Timer() Timer {
	timer := Timer{
		Schedule: r.Text("schedule_json"), Scope: r.Text("scope"),
		Lambda: r.Text("lambda"), Payload: r.Text("payload"), ID: r.Integer("id"),
		CreatedAt: r.Integer("created_at"), NextAt: r.Integer("next_wake_at"), LastFiredAt: r.Integer("last_fired_at"),
		Runs: r.Integer("run_count"), Locked: r.Integer("locked") != 0, Expired: r.Integer("expired") == 1,
	}
	if loop := r.Text("loop"); loop != "main" {
		timer.Loop = loop
	}
	return timer
}

// AsCode is a row of the agent's files as a receipt would cover it.
func (r Record) AsCode() CodeFile {
	stored, _ := record{r.stored}.bytes(0)
	return CodeFile{Path: r.Text("path"), Content: stored, Authorized: record{r.Values["authorized"]}.flag(0)}
}

// IsLocked reports whether a column is sealed under a key that is not at hand.
func (r Record) IsLocked(column string) bool { return r.opened[column].state == Locked }

// Appended is as in WorkFile.
func (r Record) Appended() []byte { return r.opened["content"].appended }

func sealedTableNamed(name string) (table sealedTable) {
	tables := sealedTables()
	if at := slices.IndexFunc(tables, func(table sealedTable) bool { return table.name == name }); at >= 0 {
		return tables[at]
	}
	return table
}

// boundTo is sealedTable.key, made from a row's values.
func (r Record) boundTo(table string) string {
	var parts []string
	for _, column := range map[string][]string{
		loopTable.name: {"seq", "role", "ord"}, inboxTable.name: {"id", "from", "to"}, outboxTable.name: {"id", "from", "to"},
		filesTable.name: {"path"}, logTable.name: {"id"}, auditTable.name: {"id"}, TasksTable: {"id"},
	}[table] {
		switch number := r.Values[column].(type) {
		case int64, float64:
			parts = append(parts, fmt.Sprint(number))
		default:
			parts = append(parts, r.Text(column))
		}
	}
	return strings.Join(parts, "/")
}

// Records visits the rows with these ids, which must be sorted, in the table's order.
func (r *Reader) Records(table Table, ids []int64, visit func(Record) error) error {
	if len(ids) == 0 {
		return nil
	}
	columns, place := table.ColumnNames(), int64(-1)
	query, args := table.selecting(columns), []any{}
	if !table.withoutRowID {
		listed, _ := json.Marshal(ids) // numbers always encode
		query, args = query+" WHERE _rowid_ IN (SELECT value FROM json_each(?)) ORDER BY _rowid_", append(args, string(listed))
	} else {
		query += " NOT INDEXED"
	}
	return r.conn.unlimited(func() error {
		return r.conn.each(query, func(row record) error {
			found := Record{ID: row.integer(0), Values: make(map[string]any, len(columns))}
			if place++; table.withoutRowID {
				if _, wanted := slices.BinarySearch(ids, place); !wanted {
					return nil
				}
				found.ID = place
			}
			for i, column := range columns {
				found.Values[column] = row[i+1]
			}
			r.inForce().openRow(sealedTableNamed(table.Name), &found)
			return visit(found)
		}, args...)
	})
}

// EachRecord visits all rows of a small table.
func (r *Reader) EachRecord(table Table, visit func(Record) error) error {
	var ids []int64
	digests, err := r.Digests(table, nil, maphash.MakeSeed())
	for _, digest := range digests {
		ids = append(ids, digest.ID)
	}
	return cmp.Or(err, r.Records(table, ids, visit))
}

// RecordAt is the zero Record if no row has that value in a column.
func (r *Reader) RecordAt(table Table, column string, value any) (found Record, _ error) {
	var ids []int64
	err := r.conn.each(`SELECT _rowid_ FROM `+quoteName(table.Name)+` WHERE `+column+` = ? COLLATE BINARY LIMIT 1`, func(row record) error {
		ids = append(ids, row.integer(0))
		return nil
	}, value)
	if err != nil {
		return found, err
	}
	err = r.Records(table, ids, func(read Record) error {
		found = read
		return nil
	})
	return found, err
}

// Refetch reads a row again, so that nobody need hold many at once.
func (r *Reader) Refetch(table Table, brief Record) (Record, error) {
	if table.withoutRowID {
		return brief, nil
	}
	return r.RecordAt(table, "_rowid_", brief.ID)
}

// Brief is all of a row that Refetch, Replace and Delete need.
func (t Table) Brief(whole Record) Record {
	if t.withoutRowID {
		return whole
	}
	return Record{ID: whole.ID}
}

func (s Sealing) openRow(table sealedTable, row *Record) {
	key := row.boundTo(table.name)
	for column := range table.columns {
		stored, has := row.Values[column]
		if !has {
			continue
		}
		found, _ := s.openAll(table, column, key, stored)
		if table.name == auditTable.name && found.value != nil {
			if inner := s.openRecord(found.value); inner.compressed != nil {
				found.value = inner.compressed
			}
		}
		if row.opened == nil {
			row.opened = map[string]opened{}
		}
		if row.opened[column], row.Seal = found, worse(row.Seal, found.state); table.name == filesTable.name {
			row.stored = stored
		}
		if found.value != nil {
			row.Values[column] = found.value
		}
	}
}

// sealRow binds a row's values to its place here. One that did not decrypt is carried along as it is.
func (s Sealing) sealRow(table sealedTable, row Record) (values map[string]any, err error) {
	if row.Seal == Locked {
		return nil, SealError(Locked, "")
	}
	values = maps.Clone(row.Values)
	for column, found := range row.opened {
		if found.value == nil {
			continue
		}
		if found.value = row.Values[column]; table.name == filesTable.name {
			values["size"] = record{found.value}.size() + len(found.appended)
		}
		if values[column], err = s.sealAll(table, column, row.boundTo(table.name), found); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Insert adds a row of any copy to a table, in the columns that the table has.
func (tx *Tx) Insert(table Table, row Record) error {
	return tx.writeRecord(table, row, func(columns []string) (string, []any) {
		return `INSERT OR ABORT INTO ` + quoteName(table.Name) + ` (` + strings.Join(columns, ", ") + `) VALUES (?` +
			strings.Repeat(", ?", len(columns)-1) + `)`, nil
	})
}

// Replace puts such a row in the place of one that is here.
func (tx *Tx) Replace(table Table, old, row Record) error {
	return tx.writeRecord(table, row, func(columns []string) (string, []any) {
		where, args := table.finding(old)
		return `UPDATE OR ABORT ` + quoteName(table.Name) + ` SET ` + strings.Join(columns, " = ?, ") + ` = ? WHERE ` + where, args
	})
}

// Delete removes a row that is here.
func (tx *Tx) Delete(table Table, old Record) error {
	where, args := table.finding(old)
	return tx.writeOne(table, `DELETE FROM `+quoteName(table.Name)+` WHERE `+where, args)
}

func (t Table) finding(row Record) (where string, args []any) {
	if !t.withoutRowID {
		return "_rowid_ = ?", []any{row.ID}
	}
	var tests []string
	for _, column := range t.Key {
		tests, args = append(tests, quoteName(column)+" = ?"), append(args, row.Values[column])
	}
	return strings.Join(tests, " AND "), args
}

func (tx *Tx) writeRecord(table Table, row Record, statement func(columns []string) (string, []any)) error {
	values, err := tx.reader.inForce().sealRow(sealedTableNamed(table.Name), row)
	if err != nil {
		return err
	}
	var columns []string
	var args []any
	for _, column := range table.Columns {
		if value, has := values[column.Name]; has {
			if blob, isBlob := value.([]byte); isBlob && blob == nil { // the driver would store NULL
				value = []byte{}
			}
			columns, args = append(columns, quoteName(column.Name)), append(args, value)
		}
	}
	if len(columns) == 0 {
		return cannotCombine(table, fmt.Errorf("they have no column in common"))
	}
	if table.Name == filesTable.name {
		tx.forgetAuthorization(row.Text("path"))
	}
	sql, more := statement(columns)
	return tx.writeOne(table, sql, append(args, more...))
}

func (tx *Tx) writeOne(table Table, statement string, args []any) error {
	c := tx.reader.conn
	write := func() error { return c.unlimited(func() error { return c.exec(statement, args...) }) }
	var err error
	if len(tx.before.triggers) > 0 {
		err = c.withoutTriggers(write)
	} else {
		err = write()
	}
	if isConstraint(err) {
		return cannotCombine(table, err)
	}
	return err
}

func cannotCombine(table Table, cause error) error {
	return fault.New(fault.Failed, "the two copies' rows of the table %.80q cannot stand together: %w", table.Name, cause).
		WithHint("Nothing was changed. Mend that table in one of the copies, with the program that made it.")
}

// Reload brings the Snapshot's timers, wakes and code in line with rows that were written as records.
func (tx *Tx) Reload() error { return tx.reloadTimers() }

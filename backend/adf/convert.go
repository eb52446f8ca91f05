package adf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// MaxSealedSize bounds one value, which is sealed whole, in memory.
const MaxSealedSize = 24 << 20

// Conversion is a place in the pass that brings every value in line with a
// Sealing. The zero value is the start, and a pass can be repeated at any time.
type Conversion struct {
	table int
	after *int64
	// Rows have been passed. Unopened are values that did not open, and were left as they are.
	Rows, Unopened int
	Done           bool
}

// columnsOf gives the sealed columns that this file has, and the SQL for its rows' keys.
func (r *Reader) columnsOf(table sealedTable) (columns []string, key string, err error) {
	key = strings.Replace(table.key, "coalesce(ord, '')", "''", 1)
	err = r.conn.each(`SELECT lower(name) FROM pragma_table_info(?)`, func(row record) error {
		if _, sealed := table.columns[row.loose(0)]; sealed {
			columns = append(columns, row.loose(0))
		} else if row.loose(0) == "ord" {
			key = table.key
		}
		return nil
	}, table.name)
	return columns, "CAST(" + key + " AS TEXT)", err
}

func (r *Reader) tablesToConvert() []sealedTable {
	sealing := r.inForce()
	return slices.DeleteFunc(sealedTables(), func(table sealedTable) bool {
		return table.scope > max(sealing.Now, sealing.Before) || !r.layout.tables[table.name]
	})
}

// RowsToConvert counts them, and refuses a value that is too large before anything is changed.
func (r *Reader) RowsToConvert() (total int, err error) {
	for _, table := range r.tablesToConvert() {
		columns, key, err := r.columnsOf(table)
		if err != nil {
			return 0, err
		}
		size := "max(0, 0"
		for _, column := range columns {
			size += ", coalesce(octet_length(" + column + "), 0)"
		}
		err = r.conn.unlimited(func() error {
			row, err := r.conn.first(fmt.Sprintf(`SELECT count(*), max(%s)), %s FROM %s`, size, key, table.name))
			if err == nil && row.integer(1) > MaxSealedSize && r.inForce().Before < table.scope {
				return pastLimit("%.200q in %s is past the limit of 24 MiB for one encrypted value", row.loose(2), table.name)
			}
			if err == nil {
				total += int(row.integer(0))
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return total, nil
}

// Convert does the next few megabytes of a pass, and returns the place after them.
func (r *Reader) Convert(from Conversion) (Conversion, error) {
	const batch = 16 << 20
	tables := r.tablesToConvert()
	for spent := 0; spent < batch && from.table < len(tables); {
		size, err := r.convertSome(tables[from.table], "1", nil, &from)
		if err != nil {
			return from, err
		}
		if spent += size; size == 0 {
			from.table, from.after = from.table+1, nil
		}
	}
	from.Done = from.table == len(tables)
	return from, nil
}

// ConvertCode converts the files that a receipt covers, which must change in the transaction that signs it.
func (tx *Tx) ConvertCode() error {
	var paths []*jsonv.Value
	for _, file := range tx.Code {
		paths = append(paths, jsonv.NewString(file.Path))
	}
	var at Conversion
	for size := 1; size > 0; {
		var err error
		if size, err = tx.reader.convertSome(filesTable, "path IN (SELECT value FROM json_each(?))", []any{jsonv.NewArray(paths...).JSON()}, &at); err != nil {
			return err
		}
	}
	return tx.ReloadCode()
}

// convertSome returns how much it read, which is 0 only at the table's end.
func (r *Reader) convertSome(table sealedTable, where string, args []any, at *Conversion) (size int, _ error) {
	const atOnce, perRow = 1 << 20, 200
	columns, key, err := r.columnsOf(table)
	if err != nil || len(columns) == 0 {
		return 0, err
	}
	if at.after != nil {
		where, args = where+" AND rowid > ?", append(slices.Clip(args), *at.after)
	}
	var updates [][]any
	err = r.conn.unlimited(func() error {
		r.conn.limitWork(2*MaxSealedSize, 0)
		err := r.conn.each(fmt.Sprintf(`SELECT rowid, %s, %s FROM %s WHERE %s ORDER BY rowid`, key, strings.Join(columns, ", "), table.name, where), func(row record) error {
			values, err := r.convertRow(table, columns, row, at)
			if values != nil {
				updates = append(updates, append(values, row[0]))
			}
			if at.Rows, at.after, size = at.Rows+1, new(row.integer(0)), size+perRow+row.size(); err == nil && size >= atOnce {
				return errEnough
			}
			return err
		}, args...)
		if err != nil || len(updates) == 0 {
			return err
		}
		update, err := r.conn.sql.PrepareContext(context.Background(), fmt.Sprintf(`UPDATE %s SET %s = ? WHERE rowid = ?`, table.name, strings.Join(columns, " = ?, ")))
		if err != nil {
			return err
		}
		defer func() { _ = update.Close() }()
		for _, values := range updates {
			result, err := update.ExecContext(context.Background(), values...)
			if err != nil {
				return err
			}
			if changed, _ := result.RowsAffected(); changed != 1 {
				return damaged("its tables did not keep what was written")
			}
		}
		return nil
	})
	return size, err
}

// convertRow gives nil if the row is as it should be.
func (r *Reader) convertRow(table sealedTable, columns []string, row record, at *Conversion) (values []any, err error) {
	sealing := r.inForce()
	for i, column := range columns {
		value, state, settled := sealing.open(table, column, row.loose(1), row[2+i])
		switch {
		case state == Locked:
			return nil, SealError(state, "")
		case state == Altered:
			at.Unopened++
		case !settled:
			if values == nil {
				values = slices.Clone(row[2:])
			}
			if values[i], err = sealing.seal(table, column, row.loose(1), value, state); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// DeleteSealed removes a scope's content without its key. Workspace files stay, empty, since ADF Studio expects some of them.
func (tx *Tx) DeleteSealed(scope Scope) error {
	tx.ClearHistory()
	if scope < Workspace {
		return nil
	}
	err := tx.reader.conn.unlimited(func() error { return tx.exec(`UPDATE adf_files SET content = x'', size = 0, authorized = 0`) })
	if err != nil {
		return err
	}
	return tx.ReloadCode()
}

// DropTurnInProgress deletes the copy of an unfinished turn that later ADF Studio keeps among the meta values.
func (tx *Tx) DropTurnInProgress() error {
	return tx.exec(`DELETE FROM adf_meta WHERE key GLOB 'adf_runtime_turn_checkpoint*'`)
}

func (tx *Tx) writePrivate() error {
	if tx.Private == tx.before.private {
		return nil
	}
	if err := tx.exec("DROP TABLE IF EXISTS " + privateTable); err != nil || tx.Private == "" {
		return err
	}
	if err := tx.exec("CREATE TABLE " + privateTable + " (descriptor TEXT NOT NULL)"); err != nil {
		return err
	}
	return tx.exec("INSERT INTO "+privateTable+" VALUES (?)", tx.Private)
}

// Private is the record of a private agent's encryption, and empty for any other agent.
func (r *Reader) Private() (descriptor string, _ error) {
	if !r.layout.tables[privateTable] {
		return "", nil
	}
	err := r.conn.each(`SELECT descriptor FROM `+privateTable+` LIMIT 1`, func(row record) error {
		descriptor = row.loose(0)
		return nil
	})
	if err == nil && descriptor == "" {
		err = damaged("the record of its encryption is empty")
	}
	return descriptor, err
}

func (l *loader) private() (err error) {
	l.snapshot.Private, err = l.Private()
	return err
}

package adf

import (
	"bytes"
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
	// Rows have been passed. Values that did not open, or are too large to seal, were left as they are.
	Rows, Unopened, TooLarge int
	Done                     bool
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

// RowsToConvert counts them.
func (r *Reader) RowsToConvert() (total int, err error) {
	err = r.conn.unlimited(func() error {
		for _, table := range r.tablesToConvert() {
			row, err := r.conn.first(`SELECT count(*) FROM ` + table.name)
			if err != nil {
				return err
			}
			total += int(row.integer(0))
		}
		return nil
	})
	return total, err
}

// RequireSealable refuses a value that is about to be sealed and is too large.
func (r *Reader) RequireSealable() error {
	for _, table := range r.tablesToConvert() {
		columns, key, err := r.columnsOf(table)
		if err == nil && len(columns) > 0 && r.inForce().Before < table.scope {
			tooLarge := "octet_length(" + strings.Join(columns, ") > ?1 OR octet_length(") + ") > ?1"
			err = r.conn.unlimited(func() error {
				return r.conn.each(fmt.Sprintf(`SELECT %s FROM %s WHERE %s`, key, table.name, tooLarge), func(row record) error {
					return pastLimit("%.200q in %s is past the limit of 24 MiB for one encrypted value", row.loose(0), table.name)
				}, MaxSealedSize)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Unopened counts the values that do not decrypt, in what is sealed beyond a scope, audit records' contents included,
// and names the first few.
func (r *Reader) Unopened(beyond Scope) (count int, places []string, err error) {
	const named = 3
	for _, table := range r.tablesToConvert() {
		if table.scope <= beyond {
			continue
		}
		err := r.eachSealed(table, "1", nil, func(columns []string, row record) error {
			for i, column := range columns {
				found, _ := r.inForce().openAll(table, column, row.loose(1), row[2+i])
				place, lost := fmt.Sprintf("%s of %.100q in %s", column, row.loose(1), table.name), 0
				if found.state == Altered || isStandIn(row[2+i]) {
					lost = 1
				} else if table.name == auditTable.name {
					place, lost = "the cleared history in "+place, r.inForce().openRecord(found.value).unopened
				}
				if count += lost; lost > 0 && len(places) < named {
					places = append(places, place)
				}
			}
			return nil
		})
		if err != nil {
			return 0, nil, err
		}
	}
	return count, places, nil
}

// standInSize is that of the zeros, too many to seal, that take the place of a value which is too large to read.
const standInSize = MaxSealedSize + 1

// isStandIn marks a value that may be ciphertext with much text appended.
func isStandIn(value any) bool {
	blob, _ := value.([]byte)
	return len(blob) == standInSize && len(bytes.Trim(blob, "\x00")) == 0
}

// eachSealed visits rows in order: the rowid, the key, then the sealed columns.
func (r *Reader) eachSealed(table sealedTable, where string, args []any, visit func(columns []string, row record) error) error {
	columns, key, err := r.columnsOf(table)
	if err != nil {
		return err
	}
	selected, largest := "rowid, "+key, r.inForce().storedSize(MaxSealedSize)
	if table.name == filesTable.name {
		largest *= 2 // with appended text
	}
	for _, column := range columns {
		selected += fmt.Sprintf(", iif(octet_length(%[1]s) > %[2]d, zeroblob(%[3]d), %[1]s)", column, largest, standInSize)
	}
	return r.conn.unlimited(func() error {
		return r.conn.each(fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY rowid`, selected, table.name, where),
			func(row record) error { return visit(columns, row) }, args...)
	})
}

// Convert does the next few megabytes of a pass, and returns the place after them.
func (r *Reader) Convert(from Conversion) (Conversion, error) {
	const batch = 16 << 20
	// Room for a batch. Otherwise a freed page goes to the log twice, as zeros and then reused, and the commit reads the log again.
	if err := r.conn.exec(fmt.Sprintf("PRAGMA cache_size = -%d", 2*batch>>10)); err != nil {
		return from, err
	}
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
		size, err = tx.reader.convertSome(filesTable, "path IN (SELECT value FROM json_each(?))",
			[]any{jsonv.NewArray(paths...).JSON()}, &at)
		if err != nil {
			return err
		}
	}
	return tx.ReloadCode()
}

// convertSome returns how much it read, which is 0 only at the table's end.
func (r *Reader) convertSome(table sealedTable, where string, args []any, at *Conversion) (size int, _ error) {
	const atOnce, perRow = 1 << 20, 200
	if at.after != nil {
		where, args = where+" AND rowid > ?", append(slices.Clip(args), *at.after)
	}
	var columns []string
	var updates [][]any
	err := r.eachSealed(table, where, args, func(sealed []string, row record) error {
		columns = sealed
		values, inflated, err := r.convertRow(table, columns, row, at)
		if values != nil {
			updates = append(updates, append(values, row[0]))
		}
		if at.Rows, at.after, size = at.Rows+1, new(row.integer(0)), size+perRow+row.size()+inflated; err == nil && size >= atOnce {
			return errEnough
		}
		return err
	})
	if err != nil || len(updates) == 0 {
		return size, err
	}
	return size, r.conn.unlimited(func() error { return r.updateRows(table, columns, updates) })
}

// updateRows takes each row's new values, nil for one that stays, then a file's size, and then its rowid.
func (r *Reader) updateRows(table sealedTable, columns []string, updates [][]any) error {
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = fmt.Sprintf("%[1]s = coalesce(?, %[1]s)", column)
	}
	if table.name == filesTable.name {
		assignments = append(assignments, "size = ?")
	}
	update, err := r.conn.sql.PrepareContext(context.Background(),
		fmt.Sprintf(`UPDATE %s SET %s WHERE rowid = ?`, table.name, strings.Join(assignments, ", ")))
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
}

// convertRow gives nil if the row is as it should be. inflated is how much it decompressed.
func (r *Reader) convertRow(table sealedTable, columns []string, row record, at *Conversion) (values []any, inflated int, err error) {
	sealing := r.inForce()
	for i, column := range columns {
		found, settled := sealing.openAll(table, column, row.loose(1), row[2+i])
		if table.name == auditTable.name && found.value != nil {
			inner := sealing.openRecord(found.value)
			if at.Unopened, inflated = at.Unopened+inner.unopened, inner.inflated; inner.compressed != nil {
				found.value, settled = inner.compressed, false
			}
		}
		switch size := (record{found.value}).size(); {
		case found.state == Locked:
			return nil, 0, SealError(found.state, "")
		case found.state == Altered:
			at.Unopened++
		case settled:
		case size > MaxSealedSize:
			at.TooLarge++
		default:
			if values == nil {
				values = make([]any, len(columns), len(columns)+2)
			}
			if values[i], err = sealing.sealAll(table, column, row.loose(1), found); err != nil {
				return nil, 0, err
			}
			if table.name == filesTable.name { // a program that appended has counted the ciphertext
				values = append(values, size+len(found.appended))
				err = r.followConversion(row.loose(1), row[2+i], values[i])
			}
		}
	}
	return values, inflated, err
}

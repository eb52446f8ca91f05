package adf

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"keyward/backend/fault"
)

// A patch is the steps that turn one state of a file into another. Each is a RawRow: one of these, a table, a rowid, and the rest.
const (
	stepRemove = "remove" // the row's digest
	stepDrop   = "drop"
	stepDefine = "define" // the SQL of the table, or of an index on it
	stepAdd    = "add"    // the row's values
)

// MovedOn is the error for a change that was worked out from what the file no longer holds.
func MovedOn() error {
	return fault.New(fault.Failed, "the agent was changed meanwhile").WithCode(fault.Changed).WithHint("Nothing was changed. Try again.")
}

// Census is what some tables of a file held, so that Since can tell what has become of them.
type Census struct {
	counts func(RawTable) bool
	tables map[string]countedTable
}

type countedTable struct {
	sql  string
	rows map[rowKey][]int64
}

// rowKey has a rowid only where that is a column. Any other may change when the file is tidied.
type rowKey struct {
	digest Digest
	number int64
}

// TakeCensus covers the tables that counts picks.
func (r *Reader) TakeCensus(counts func(RawTable) bool) (Census, error) {
	census := Census{counts: counts, tables: map[string]countedTable{}}
	tables, err := r.RawTables()
	for _, table := range tables {
		if err != nil || !counts(table) {
			continue
		}
		rows := map[rowKey][]int64{}
		census.tables[table.Name] = countedTable{sql: table.SQL, rows: rows}
		err = r.eachKeyed(table.Name, func(key rowKey, id int64, _ any, _ RawRow) error {
			rows[key] = append(rows[key], id)
			return nil
		})
	}
	return census, err
}

func (r *Reader) eachKeyed(table string, visit func(key rowKey, id int64, number any, row RawRow) error) error {
	shape, err := r.conn.rawShapeOf(table)
	if err != nil {
		return err
	}
	return r.EachRaw(table, nil, func(id int64, row RawRow) error {
		if shape.numbered {
			return visit(rowKey{row.Digest(), id}, id, id, row)
		}
		return visit(rowKey{digest: row.Digest()}, id, nil, row)
	})
}

// Since gives the steps from a census to what is being read.
func (r *Reader) Since(before Census, step func(RawRow) error) error {
	after, err := r.TakeCensus(before.counts)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(before.tables)) {
		if err := before.tables[name].removals(name, after.tables[name], step); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after.tables)) {
		if err := r.additions(name, before.tables[name], after.tables[name], step); err != nil {
			return err
		}
	}
	return nil
}

func (before countedTable) removals(name string, after countedTable, step func(RawRow) error) error {
	for key, ids := range before.rows {
		if before.sql == after.sql {
			ids = ids[min(len(ids), len(after.rows[key])):]
		}
		for _, id := range ids {
			if err := step(RawRow{stepRemove, name, id, key.digest[:]}); err != nil {
				return err
			}
		}
	}
	if before.sql != after.sql {
		return step(RawRow{stepDrop, name, nil})
	}
	return nil
}

func (r *Reader) additions(name string, before, after countedTable, step func(RawRow) error) error {
	if before.sql != after.sql {
		before.rows = nil
		err := r.conn.each(`SELECT sql FROM sqlite_schema WHERE tbl_name = ? AND type IN ('table', 'index') AND sql NOT NULL
			ORDER BY type DESC`,
			func(row record) error { return step(RawRow{stepDefine, name, nil, row.loose(0)}) }, name)
		if err != nil {
			return err
		}
	}
	seen := map[rowKey]int{}
	return r.eachKeyed(name, func(key rowKey, _ int64, number any, row RawRow) error {
		if seen[key]++; seen[key] <= len(before.rows[key]) {
			return nil
		}
		return step(append(RawRow{stepAdd, name, number}, row...))
	})
}

// Basis changes with anything that a receipt covers, and with each secret. If whole, it also changes with each new message or turn.
func (r *Reader) Basis(whole bool) (Digest, error) {
	s, err := r.Snapshot()
	if err != nil {
		return Digest{}, err
	}
	digest := sha256.New()
	// Encoding into a hash cannot fail for these types.
	_ = json.NewEncoder(digest).Encode([]any{s.Meta, s.Config.JSON(), s.Rows, s.Notes, s.Receipt, s.Private, s.Timers, s.Code})
	for _, table := range sealedTables() {
		if err == nil && whole && r.layout.tables[table.name] {
			err = r.conn.unlimited(func() error {
				extent, err := r.conn.first(`SELECT count(*), max(_rowid_) FROM ` + table.name)
				digest.Write(RawRow(extent).Append(nil))
				return err
			})
		}
	}
	return Digest(digest.Sum(nil)), err
}

// ApplyPatch takes the steps that each gives. It fails with fault.Changed if a row is no longer as they expect it.
// Afterwards the Snapshot is of the result.
func (tx *Tx) ApplyPatch(each func(step func(RawRow) error) error) error {
	if slices.ContainsFunc(tx.Triggers, Trigger.OnAgentTable) {
		return HasTriggers()
	}
	c, thinned := tx.reader.conn, map[string]bool{}
	c.limitWork(MaxRawRowSize, maxSteps)
	err := each(func(step RawRow) error {
		if len(step) < 3 {
			return damaged("a step of the change is cut short")
		}
		kind, table := record(step).loose(0), record(step).loose(1)
		thinned[strings.ToLower(table)] = thinned[strings.ToLower(table)] || kind == stepRemove
		return c.take(kind, table, step[2], step[3:])
	})
	c.limitWork(c.valueSize, maxSteps)
	if sqliteCode(err) == sqlite3.SQLITE_CONSTRAINT {
		return MovedOn()
	}
	if err == nil {
		tx.reader.layout, err = readLayout(c)
	}
	for _, table := range []string{"adf_identity", notesTable, privateTable} {
		if err == nil && thinned[table] && tx.reader.layout.tables[table] {
			err = tx.clearStaleCopies(table)
		}
	}
	if err == nil {
		tx.Snapshot, err = tx.reader.Snapshot()
	}
	if err == nil {
		tx.before, tx.read = tx.stored(), nil
	}
	return err
}

func (c *conn) take(kind, table string, id any, rest RawRow) error {
	if kind == stepDefine && len(rest) == 1 {
		return c.define(record(rest).loose(0))
	}
	shape, err := c.rawShapeOf(table)
	switch {
	case err != nil:
		return err
	case len(shape.columns) == 0 && !shape.numbered:
		return MovedOn()
	case kind == stepRemove && len(rest) == 1:
		digest, _ := record(rest).bytes(0)
		return c.removeRaw(shape, record{id}.integer(0), digest)
	case kind == stepDrop:
		if left, err := c.first(`SELECT EXISTS (SELECT 1 FROM ` + shape.name + `)`); err != nil {
			return err
		} else if left.flag(0) {
			return MovedOn()
		}
		return c.exec("DROP TABLE " + shape.name)
	case kind == stepAdd:
		query, args, err := shape.insertion(id, rest)
		if err != nil {
			return err
		}
		return c.exec(query, args...)
	default:
		return damaged("a step of the change is of an unknown kind")
	}
}

func (c *conn) removeRaw(shape rawShape, id int64, digest []byte) error {
	ids, where, args := []int64{id}, "_rowid_ = ?", []any(nil)
	if shape.noRowid { // its place changes with each removal
		ids, where = nil, strings.Join(shape.columns, " IS ? AND ")+" IS ?"
	}
	err := c.eachRaw(shape, ids, func(_ int64, row RawRow) error {
		if found := row.Digest(); !bytes.Equal(found[:], digest) {
			return nil
		}
		if args = []any{id}; shape.noRowid {
			args = row.arguments()
		}
		return errEnough
	})
	if err != nil {
		return err
	}
	if args == nil {
		return MovedOn()
	}
	return c.exec("DELETE FROM "+shape.name+" WHERE "+where, args...)
}

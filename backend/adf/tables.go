package adf

import (
	"slices"
	"strings"
)

// Table is one of a file's tables, whoever made it. Its name and its columns' are in lower case.
type Table struct {
	Name    string
	Columns []Column
	// Key are the columns of its primary key, if it has one.
	Key []string
	// Opaque is set for a virtual table and for those in which one keeps its data. Only their own program can combine their rows.
	Opaque bool

	virtual, withoutRowID bool
	// definitions make it, and then its indexes.
	definitions []string
}

// Column is one that holds stored values.
type Column struct {
	Name string
	// declared is its type, and fallback the SQL of its default.
	declared, fallback string
}

// Has reports whether the table has a column.
func (t Table) Has(column string) bool {
	return slices.ContainsFunc(t.Columns, func(own Column) bool { return own.Name == column })
}

// ColumnNames are in the table's order.
func (t Table) ColumnNames() (names []string) {
	for _, column := range t.Columns {
		names = append(names, column.Name)
	}
	return names
}

// Only is the table with one column, for reading no more than that.
func (t Table) Only(column string) Table {
	t.Columns = []Column{{Name: column}}
	return t
}

// MetaTable is for reading every entry, which MetaEntries does not promise.
func MetaTable() Table {
	return Table{Name: "adf_meta", Columns: []Column{{Name: "key"}, {Name: "value"}, {Name: "protection"}}}
}

// isInSnapshot marks the tables that are read and written by other means than as rows.
func isInSnapshot(table string) bool {
	return strings.HasPrefix(table, "sqlite_") || slices.Contains([]string{
		"adf_meta", "adf_config", "adf_identity", "adf_attestations",
		receiptTable, privateTable, notesTable, scrubMarker, versionsTable, removedTable,
	}, table)
}

// Tables are those that hold the agent's content, by name.
func (r *Reader) Tables() (map[string]Table, error) {
	tables := map[string]Table{}
	err := r.conn.each(`SELECT lower(s.tbl_name), s.sql, s.rootpage = 0, l.wr FROM sqlite_schema s
		JOIN pragma_table_list l ON l.schema = 'main' AND l.name = s.tbl_name
		WHERE s.type IN ('table', 'index') AND s.sql IS NOT NULL ORDER BY s.type DESC`, func(row record) error {
		if table, name := tables[row.loose(0)], row.loose(0); !isInSnapshot(name) {
			table.Name, table.virtual, table.withoutRowID = name, table.virtual || row.flag(2), row.flag(3)
			table.definitions = append(table.definitions, row.loose(1))
			tables[name] = table
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for name, table := range tables {
		for _, other := range tables {
			table.Opaque = table.Opaque || (other.virtual && !isAgentTable(name) && strings.HasPrefix(name+"_", other.Name+"_"))
		}
		if !table.virtual {
			if err := r.describe(&table); err != nil {
				return nil, err
			}
		}
		tables[name] = table
	}
	return tables, nil
}

func (r *Reader) describe(table *Table) error {
	return r.conn.each(`SELECT lower(name), type, dflt_value, pk FROM pragma_table_info(?) ORDER BY cid`, func(row record) error {
		if table.Columns = append(table.Columns, Column{row.loose(0), row.loose(1), row.loose(2)}); row.flag(3) {
			table.Key = append(table.Key, row.loose(0))
		}
		return nil
	}, table.Name)
}

// Holds reports whether any row has more in a column than its default.
func (r *Reader) Holds(table Table, column Column) (holds bool, _ error) {
	fallback := strings.Trim(column.fallback, "'")
	err := r.conn.unlimited(func() error {
		row, err := r.conn.first(`SELECT EXISTS (SELECT 1
			FROM `+quoteName(table.Name)+` WHERE CAST(`+quoteName(column.Name)+` AS TEXT) <> ?)`, fallback)
		holds = err == nil && row.flag(0)
		return err
	})
	return holds, err
}

// Programs are the names of its views and SQL triggers.
func (r *Reader) Programs() (names []string, _ error) {
	err := r.conn.each(`SELECT type || ' ' || name FROM sqlite_schema WHERE type IN ('view', 'trigger') ORDER BY 1`,
		func(row record) error {
			names = append(names, row.loose(0))
			return nil
		})
	return names, err
}

// CreateTable makes a table of another copy here, empty.
func (tx *Tx) CreateTable(table Table) error {
	for _, definition := range table.definitions {
		if err := tx.reader.conn.execFirst(definition); err != nil {
			return err
		}
	}
	if isAgentTable(table.Name) {
		tx.reader.layout.tables[table.Name] = true
	}
	return nil
}

// AddColumn gives a table a column of another copy's, without its constraints.
func (tx *Tx) AddColumn(table Table, column Column) error {
	declared := ""
	if column.declared != "" {
		declared = quoteName(column.declared)
	}
	return tx.exec(`ALTER TABLE ` + quoteName(table.Name) + ` ADD COLUMN ` + quoteName(column.Name) + ` ` + declared)
}

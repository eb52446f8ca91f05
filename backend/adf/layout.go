package adf

import "strings"

// layout is what a file's schema declares under the names that Keyward uses.
type layout struct {
	// tables are the ordinary adf_* and keyward_* tables, in lower case.
	tables   map[string]bool
	triggers []Trigger
}

// readLayout refuses a schema in which reading a table could run the file's own SQL.
func readLayout(c *conn) (layout, error) {
	found := layout{tables: map[string]bool{}}
	var suspects []string
	err := c.each(`SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE type <> 'index' COLLATE NOCASE`, func(row record) error {
		kind, name, definition := strings.ToLower(row.loose(0)), strings.ToLower(row.loose(1)), row.loose(3)
		switch {
		case kind == "trigger":
			if len(found.triggers) == maxListed {
				return pastLimit("the file has more than the limit of 10,000 SQL triggers")
			}
			found.triggers = append(found.triggers, Trigger{Name: row.loose(1), Table: row.loose(2), SQL: definition})
		case !isAgentTable(name):
		case kind != "table" || !strings.HasPrefix(definition, "CREATE TABLE "):
			return notAgent("%q is a view or a virtual table", name)
		default:
			found.tables[name] = true
			if mentionsAS(definition) {
				suspects = append(suspects, name)
			}
		}
		return nil
	})
	if err != nil {
		return found, err
	}
	for _, name := range suspects {
		computed, err := c.first(`SELECT count(*) FROM pragma_table_xinfo(?) WHERE hidden <> 0`, name)
		if err != nil {
			return found, err
		}
		if computed.integer(0) > 0 {
			return found, notAgent("%q has computed columns", name)
		}
	}
	if !found.tables["adf_meta"] {
		return found, notAgent("it is another program's SQLite database")
	}
	return found, nil
}

// mentionsAS spares honest files the query for computed columns, which need that keyword.
func mentionsAS(definition string) bool {
	const lowerCase = 0x20
	isLetter := func(at int) bool {
		return at >= 0 && at < len(definition) && 'a' <= definition[at]|lowerCase && definition[at]|lowerCase <= 'z'
	}
	for at := range len(definition) - 1 {
		if definition[at]|lowerCase == 'a' && definition[at+1]|lowerCase == 's' && !isLetter(at-1) && !isLetter(at+2) {
			return true
		}
	}
	return false
}

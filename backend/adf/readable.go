package adf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Part is a share of a file that anyone who has the file can read.
type Part struct {
	Table string
	Rows  int
	// History is set for the parts that a copy can leave out.
	History bool
	// Sealed is set for the parts of a private agent that are encrypted.
	Sealed bool
}

// Parts lists every table with rows, but for the identity store and Keyward's own.
func (r *Reader) Parts() ([]Part, error) {
	var tables []string
	err := r.conn.each(`SELECT name FROM sqlite_schema WHERE type = 'table' AND sql GLOB 'CREATE TABLE *' AND name <> 'adf_identity'
		AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'keyward_*' ORDER BY name`, func(row record) error {
		tables = append(tables, row.loose(0))
		return nil
	})
	if err != nil {
		return nil, err
	}
	var parts []Part
	for _, table := range tables {
		count, err := r.conn.first("SELECT count(*) FROM " + quoteName(table))
		if err != nil {
			return nil, err
		}
		if rows := int(count.integer(0)); rows > 0 {
			parts = append(parts, Part{
				Table: table, Rows: rows, History: slices.Contains(historyTables(), table),
				Sealed: slices.ContainsFunc(r.tablesToConvert(), func(sealed sealedTable) bool { return sealed.name == table }),
			})
		}
	}
	return parts, nil
}

// Scan visits every text and blob in a part, with the key of its row.
func (r *Reader) Scan(part Part, visit func(key string, content []byte)) error {
	return r.ScanRows(part, func(key string, contents [][]byte) error {
		for _, content := range contents {
			visit(key, content)
		}
		return nil
	})
}

// ScanRows is Scan a row at a time, until a visit fails.
func (r *Reader) ScanRows(part Part, visit func(key string, contents [][]byte) error) error {
	return r.conn.unlimited(func() error {
		return r.conn.each("SELECT * FROM "+quoteName(part.Table), func(row record) error {
			var contents [][]byte
			for column := range row {
				content, _ := row.bytes(column)
				if _, isBlob := row[column].([]byte); isBlob && part.Table == "adf_audit" {
					content = inflate(content, maxRecordSize)
				}
				if len(content) > 0 {
					contents = append(contents, content)
				}
			}
			return visit(strings.ToValidUTF8(cmp.Or(row.loose(0), fmt.Sprint(row[0])), "?"), contents)
		})
	})
}

// Authorize marks an agent's own file as trusted code, or takes the mark away.
func (tx *Tx) Authorize(path string, authorized bool) (found bool, err error) {
	at, listed := slices.BinarySearchFunc(tx.Code, path, func(file CodeFile, path string) int { return strings.Compare(file.Path, path) })
	if listed {
		tx.Code[at].Authorized = authorized
		return true, nil
	}
	err = tx.reader.conn.each(`SELECT content FROM adf_files WHERE path = ? LIMIT 1`, func(row record) error {
		var content []byte
		if content, found = row.bytes(0); found {
			tx.Code = slices.Insert(tx.Code, at, tx.reader.codeFile(path, content, authorized, false))
		}
		return nil
	}, path)
	return found, err
}

// ReloadCode reads the code files again, after an edit to the config that may name others.
func (tx *Tx) ReloadCode() error {
	tx.Code = nil
	return (&loader{Reader: tx.reader, snapshot: tx.Snapshot}).code()
}

// FileInfo describes an agent's own file.
type FileInfo struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Authorized bool   `json:"authorized"`
	// Protection is none, no_delete or read_only.
	Protection string `json:"protection"`
}

// Files lists the first 10,000 files, authorized ones first.
func (r *Reader) Files() ([]FileInfo, error) {
	files := []FileInfo{}
	err := r.conn.each(`SELECT path, `+r.fileSize()+`, authorized, protection FROM adf_files ORDER BY authorized = 0, path LIMIT ?`,
		func(row record) error {
			files = append(files, FileInfo{Path: row.loose(0), Size: row.integer(1), Authorized: row.flag(2), Protection: row.loose(3)})
			return nil
		}, maxListed)
	return files, err
}

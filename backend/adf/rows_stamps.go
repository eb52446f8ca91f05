package adf

import "slices"

// stampIndex repeats the columns that lie behind a file's content in its row, which SQLite otherwise reaches only by reading all of it.
const (
	stampIndex   = "keyward_file_stamps"
	stampColumns = "path, updated_at, protection, mime_type"
	// comparedSize is how much of the files' content is read to tell whether they differ. Of the rest, the size and the time tell.
	comparedSize = 2 << 20
)

// FileStamp tells whether one of the agent's own files is the same in two copies.
type FileStamp struct {
	ID     int64
	Path   string
	Digest Digest
}

// ComparedUpTo is the size of the largest file that a stamp can afford to read. It is the largest of all sizes if all can be read.
func (r *Reader) ComparedUpTo() (upTo int64, _ error) {
	var sizes []int64
	err := r.conn.unlimited(func() error {
		return r.conn.each(`SELECT octet_length(content) FROM adf_files`, func(row record) error {
			sizes = append(sizes, row.integer(0))
			return nil
		})
	})
	slices.Sort(sizes)
	total := int64(0)
	for _, size := range sizes {
		if total += size; total > comparedSize {
			return size - 1, err
		}
	}
	return comparedSize, err
}

// FileStamps covers the content of the files up to a size.
func (r *Reader) FileStamps(upTo int64) (stamps []FileStamp, _ error) {
	from := "adf_files"
	if indexed, err := r.HasStampIndex(); err != nil {
		return nil, err
	} else if indexed {
		from += " INDEXED BY " + stampIndex
	}
	err := r.conn.unlimited(func() error {
		return r.conn.each(`SELECT _rowid_, `+stampColumns+`, authorized, octet_length(content), iif(octet_length(content) <= ?, content)
			FROM `+from+` ORDER BY path`, func(row record) error {
			stamps = append(stamps, FileStamp{ID: row.integer(0), Path: row.loose(1), Digest: RawRow(row[1:]).Digest()})
			return nil
		}, min(upTo, comparedSize))
	})
	return stamps, err
}

// HasStampIndex reports whether FileStamps is quick however large the files are.
func (r *Reader) HasStampIndex() (bool, error) {
	found, err := r.conn.first(`SELECT count(*) FROM sqlite_schema WHERE sql = ?`, stampIndexSQL)
	return err == nil && found.flag(0), err
}

const stampIndexSQL = "CREATE INDEX " + stampIndex + " ON adf_files (" + stampColumns + ")"

// NeedsStampIndex is true of an agent that lacks it, and whose files are large enough for that to matter.
func (r *Reader) NeedsStampIndex() (bool, error) {
	const worthIt = 16 << 20
	if indexed, err := r.HasStampIndex(); indexed || err != nil {
		return false, err
	}
	var total record
	err := r.conn.unlimited(func() (err error) {
		total, err = r.conn.first(`SELECT sum(octet_length(content)) FROM adf_files`)
		return err
	})
	return err == nil && total.integer(0) > worthIt, err
}

// IndexStamps adds that index where it is needed. SQLite keeps it up for every program that writes the file.
func (tx *Tx) IndexStamps() error {
	if needed, err := tx.reader.NeedsStampIndex(); !needed {
		return err
	}
	return tx.reader.conn.unlimited(func() error { return tx.exec("DROP INDEX IF EXISTS " + stampIndex + "; " + stampIndexSQL) })
}

package adf

import (
	"io"
	"os"
)

// Image writes one moment of a file, with the rows in any log beside it, as a database that needs no log. Like View, it
// changes nothing. If the file changes meanwhile it starts again, so it calls begin before each attempt, with the size to expect.
func Image(path string, begin func(size int64) (io.Writer, error)) error {
	return untilSteady(path, func(resolved string, found files) error {
		if found.logged() || hasContent(found.journal) {
			return viewOnce(resolved, found, func(r *Reader) error { return r.writePages(begin) })
		}
		source, err := os.Open(resolved)
		if err != nil {
			return err
		}
		defer useFile(fileURI(resolved, ""))(source)
		to, err := begin(found.main.Size())
		if err == nil {
			_, err = io.CopyN(to, source, found.main.Size())
		}
		return err
	})
}

func (r *Reader) writePages(begin func(size int64) (io.Writer, error)) error {
	size, err := r.conn.first("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
	if err != nil {
		return err
	}
	to, err := begin(size.integer(0))
	if err != nil {
		return err
	}
	return r.conn.unlimited(func() error {
		return r.conn.each("SELECT data FROM sqlite_dbpage ORDER BY pgno", func(row record) error {
			page, _ := row.bytes(0)
			_, err := to.Write(page)
			return err
		})
	})
}

package adf

import (
	"path/filepath"
	"testing"
)

// A kill cannot show this, since the system still writes out what a dead process gave it. Only a power cut could.
func TestEveryCommitWaitsForTheDisk(t *testing.T) {
	const full = 2
	check := func(writer string, r *Reader) error {
		level, err := r.conn.first("PRAGMA synchronous")
		if err == nil && level.integer(0) < full {
			t.Errorf("%s commits with synchronous = %d", writer, level.integer(0))
		}
		return err
	}
	path := filepath.Join(t.TempDir(), "a.adf")
	if err := Create(path, "a", func(*Tx) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := Update(path, func(tx *Tx) error { return check("an update", tx.reader) }); err != nil {
		t.Fatal(err)
	}
	session, err := OpenSession(path)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if err := session.Transact(func(work *Work) error { return check("a session", work.Reader) }); err != nil {
		t.Fatal(err)
	}
}

//go:build linux

package main

import (
	"database/sql"
	"io"
	"os"

	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/secret"
	. "keyward/internal/bench/floor"
)

// copyDurably is what keeping one copy in place of the other would take.
func copyDurably(from, to string) {
	source, target := Must(os.Open(from)), Must(os.Create(to))
	Must(io.Copy(target, source))
	Check(target.Sync())
	Check(target.Close())
	Check(source.Close())
}

func benchMerge(w *workshop) {
	addTurns := func(path string, count, start int) {
		db := Must(sql.Open("sqlite", path))
		Must(db.Exec(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?1)
			INSERT INTO adf_loop (role, content_json, created_at) SELECT iif(i % 2, 'assistant', 'user'),
			json_array(json_object('type', 'text', 'text', hex(randomblob(500)))), ?2 + 2 * i FROM n`, count, start))
		Check(db.Close())
	}
	ours, theirs, work := w.newAgent().Path(), w.nextFile(), w.nextFile()
	addTurns(ours, 49_950, 0)
	copyDurably(ours, theirs)
	addTurns(ours, 50, 100_000)
	addTurns(theirs, 50, 100_001)
	Check(Must(agent.Open(w.me(), theirs, secret.Text{})).SetSecret("from the other copy", secret.Hide("value")))
	merging := func() func() {
		work = w.nextFile()
		copyDurably(ours, work)
		return func() {
			require(len(Must(copies.Merge(w.me(), work, theirs, copies.Options{})).Changes) == 2, "merge the secret and the turns")
		}
	}
	copying := func() func() {
		Check(os.Remove(work))
		Check(os.RemoveAll(w.path("copy")))
		return func() { copyDurably(ours, w.path("copy")) }
	}
	compare("Merge two copies of 50,000 rows that differ in 100", 15, merging, copying, "to copy the file", 3)
}

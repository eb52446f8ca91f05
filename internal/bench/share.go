//go:build linux

package main

import (
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/secret"
	. "keyward/internal/bench/floor"
)

// prose has words that begin as keys do, and addresses, so that the search for keys cannot pass over it.
const prose = "The task-list is at https://example.org/desk-top, and I will ask-around in the github thread for a hf_model. "

func benchShare(w *workshop) {
	recipient := newWorkshop()
	defer func() { Check(os.RemoveAll(recipient.folder)) }()
	options := agent.ShareOptions{To: new(Must(recipient.me().Contact()))}
	measure := func(work string, fill func(*sql.DB)) {
		sender, out := w.newAgent(), w.path("shared.adf")
		db := Must(sql.Open("sqlite", sender.Path()))
		fill(db)
		Check(db.Close())
		sharing := just(func() {
			require(len(Must(sender.PlanShare(options)).Leaks) == 1, "find the one key")
			Must(sender.Share(out, options))
		})
		claiming := func() func() {
			path := recipient.nextFile()
			Check(os.Rename(out, path))
			token := Must(claim.Inspect(recipient.me(), path, secret.Text{})).Token
			return func() { Must(claim.Claim(recipient.me(), path, claim.Options{Token: token})) }
		}
		compare(work, 3, sharing, claiming, "to claim it", 4)
	}
	measure("Share 300 MB of files, searched for keys", func(db *sql.DB) {
		const size = 5_000_000
		for i := range 60 {
			content := []byte(strings.Repeat(prose, size/len(prose)))
			if i%2 == 0 {
				Must(rand.Read(content))
			} else if i == 59 {
				content = append(content, secretValue...)
			}
			Must(db.Exec(`INSERT INTO adf_files VALUES (?, ?, NULL, ?, 'none', 0, '', '')`, fmt.Sprint("file-", i), content, len(content)))
		}
	})
	measure("Share 100,000 turns", func(db *sql.DB) {
		turn := func(text string) string {
			return string(Must(json.Marshal([]map[string]string{{"type": "text", "text": text}})))
		}
		Must(db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
			INSERT INTO adf_loop (role, content_json, created_at) SELECT 'user', iif(i < 100000, ?, ?), i FROM n`,
			turn(strings.Repeat(prose, 4)), turn(secretValue)))
	})
}

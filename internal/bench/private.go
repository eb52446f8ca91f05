//go:build linux

package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"keyward/backend/agent"
	"keyward/backend/runner"
	"keyward/backend/secret"
	. "keyward/internal/bench/floor"
)

const benchPassphrase = "a passphrase for the benchmark"

func fill(path string, rows int, insert string) {
	db := Must(sql.Open("sqlite", path))
	Must(db.Exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) %s FROM n`, rows, insert)))
	Check(db.Close())
	syscall.Sync()
}

const insertTurns = `INSERT INTO adf_loop (role, content_json, created_at)
	SELECT 'user', json_array(json_object('type', 'text', 'text', hex(randomblob(250)))), i`

// benchPrivate turns privacy on with the real command. The same command on an empty agent gives what scrypt costs, which is taken off.
func benchPrivate(w *workshop) {
	keyward := w.build("keyward/cmd/keyward")
	Check(os.WriteFile(w.path("passphrase"), []byte(benchPassphrase), 0o600))
	var peak float64
	convert := func(path string) {
		Check(w.command("time", "-f", "%M", "-o", w.path("peak"),
			keyward, "private", "on", path, "--workspace", "--yes", "--password-file", w.path("passphrase")).Run())
		peak = Must(strconv.ParseFloat(strings.TrimSpace(string(Must(os.ReadFile(w.path("peak"))))), 64)) * 1024 / 1e6
	}
	for _, load := range []struct {
		name, table, column, insert string
		rows, rounds                int
	}{
		{"100,000 rows", "adf_loop", "content_json", insertTurns, 100_000, 3},
		{
			"1 GiB of files", "adf_files", "content",
			`INSERT INTO adf_files SELECT i, randomblob(4 << 20), NULL, 4 << 20, 'none', 0, '', ''`, 256, 1,
		},
	} {
		var last string
		on := func(rows int, work func(path string)) task {
			return func() func() {
				_ = os.Remove(last)
				last = w.newAgent().Path()
				fill(last, rows, load.insert)
				return func() { work(last) }
			}
		}
		times := medians(load.rounds, on(1, convert), on(load.rows, func(path string) { Rewrite(path, load.table, load.column) }),
			on(load.rows, convert))
		reportTimes("Make "+load.name+" private", times[2]-times[0], times[1], "to rewrite", 3)
		const scryptMB = 134
		report("Its peak memory", fmt.Sprintf("%.0f MB", peak), "134 MB for scrypt", peak/scryptMB, "200 MB more", peak <= scryptMB+200)
	}

	plain, sealed := w.newAgent(), w.newAgent()
	opening := func(a *agent.Agent) task {
		fill(a.Path(), 100, insertTurns)
		return just(func() { require(len(Must(runner.Of(a.Source()).Conversation()).Entries) == 100, "read 100 messages") })
	}
	openPlain, openSealed := opening(plain), opening(sealed)
	Check(sealed.MakePrivate(context.Background(), agent.PrivateOptions{Passphrase: secret.Hide(benchPassphrase)}, nil))
	time.Sleep(time.Second)
	compare("Open its last 100 messages", 500, openSealed, openPlain, "when plain", 1.5)
}

package adf

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// removedTable names deleted rows, so that a merge does not take them for the other copy's new ones. It has none of their content.
const (
	removedTable      = "keyward_removed"
	removedDefinition = "CREATE TABLE " + removedTable + " (place TEXT NOT NULL, key TEXT NOT NULL, UNIQUE (place, key))"
	maxRemoved        = 200_000
)

// The tables that a merge treats in a way of their own, beside the two boxes.
const (
	TurnsTable  = "adf_loop"
	LogsTable   = "adf_logs"
	AuditTable  = "adf_audit"
	TasksTable  = "adf_tasks"
	TimersTable = "adf_timers"
	FilesTable  = "adf_files"
	WakesTable  = wakeTable
	SeenTable   = seenTable
)

// Removed names a row that was deleted.
type Removed struct{ Table, Key string }

// RemovedTurn is how a turn would be named.
func RemovedTurn(at int64, role string) Removed {
	return Removed{TurnsTable, fmt.Sprint(at, "/", role)}
}

// Removed is how the timer would be named.
func (t Timer) Removed() Removed {
	return Removed{TimersTable, fmt.Sprint(t.CreatedAt, "/", t.Purpose())}
}

// Purpose is the same for timers that do the same at the same times.
func (t Timer) Purpose() string {
	digest := sha256.Sum256([]byte(strings.Join([]string{t.Schedule, t.Scope, t.Lambda, t.Payload, t.Loop}, "\x00")))
	return base64.RawURLEncoding.EncodeToString(digest[:6])
}

// Removed is how the wake would be named.
func (w Wake) Removed() Removed { return Removed{WakesTable, fmt.Sprint(w.At, "/", w.Timer != 0)} }

// AllRemoved are the latest 200,000. Anyone with the file can add to them, so they count only where Keyward itself deletes.
func (r *Reader) AllRemoved() (map[Removed]bool, error) {
	removed := map[Removed]bool{}
	if own, err := r.hasOwn(removedTable, removedDefinition); !own {
		return removed, err
	}
	return removed, r.conn.each(`SELECT substr(place, 1, 100), substr(key, 1, 400) FROM `+removedTable+` LIMIT ?`, func(row record) error {
		if table := row.loose(0); slices.Contains([]string{TurnsTable, string(Inbox), TimersTable, WakesTable}, table) {
			removed[Removed{table, row.loose(1)}] = true
		}
		return nil
	}, maxRemoved)
}

// NoteRemoved records deletions.
func (tx *Tx) NoteRemoved(removed ...Removed) error { return tx.reader.noteRemoved(removed...) }

func (r *Reader) noteRemoved(removed ...Removed) error {
	if len(removed) == 0 {
		return nil
	}
	return r.addRemoved(func(insert string) error {
		return insertAll(r.conn, insert+"VALUES (?, ?)", removed, func(one Removed) []any { return []any{one.Table, one.Key} })
	})
}

func (r *Reader) noteTurnsRemoved() error {
	return r.addRemoved(func(insert string) error {
		return r.conn.exec(insert+`SELECT ?, CAST(created_at AS INTEGER) || '/' || role FROM adf_loop`, TurnsTable)
	})
}

func (r *Reader) addRemoved(add func(insert string) error) error {
	if _, err := r.makeOwn(removedTable, removedDefinition); err != nil {
		return err
	}
	return r.conn.unlimited(func() error {
		if err := add("INSERT OR IGNORE INTO " + removedTable + " "); err != nil {
			return err
		}
		return r.conn.exec(`DELETE FROM `+removedTable+` WHERE rowid <= (SELECT max(rowid) FROM `+removedTable+`) - ?`, maxRemoved)
	})
}

// noteTimerRemoved takes in the wakes that go with it.
func (tx *Tx) noteTimerRemoved(id int64) error {
	expired, err := tx.reader.ExpiredTimers(tx.Schema)
	if err != nil {
		return err
	}
	var removed []Removed
	for _, timer := range slices.Concat(tx.Timers, expired) {
		if timer.ID == id {
			removed = append(removed, timer.Removed())
		}
	}
	for _, wake := range tx.Wakes {
		if id != 0 && wake.Timer == id {
			removed = append(removed, wake.Removed())
		}
	}
	return tx.NoteRemoved(removed...)
}

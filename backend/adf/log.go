package adf

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"keyward/internal/text"
)

// LogOrigin marks Keyward's entries in an agent's log.
const LogOrigin = "keyward"

// LogEntry is one line of an agent's log. Whoever held the file could have written it.
type LogEntry struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level"`
	Origin  string    `json:"origin"`
	Event   string    `json:"event"`
	Target  string    `json:"target"`
	Message string    `json:"message"`
	Seal    Seal      `json:"seal,omitempty"`
}

const insertLog = `INSERT INTO adf_logs (id, level, origin, event, target, message, created_at) VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?)`

func (r *Reader) logColumns(entry LogEntry) ([]any, error) {
	id, err := r.nextID(logTable, "id")
	if err != nil {
		return nil, err
	}
	target, targetErr := r.inForce().seal(logTable, "target", fmt.Sprint(id), entry.Target, Intact)
	message, err := r.inForce().seal(logTable, "message", fmt.Sprint(id), entry.Message, Intact)
	level, origin := cmp.Or(entry.Level, "info"), cmp.Or(entry.Origin, LogOrigin)
	return []any{id, level, origin, entry.Event, target, message, time.Now().UnixMilli()}, cmp.Or(targetErr, err)
}

func (tx *Tx) writeLogs() error {
	for _, entry := range tx.logs {
		columns, err := tx.reader.logColumns(entry)
		if err == nil {
			err = tx.exec(insertLog, columns...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// AddLog records an event in the agent's log.
func (w *Work) AddLog(entry LogEntry) error {
	columns, err := w.logColumns(entry)
	if err != nil {
		return err
	}
	return w.insert(insertLog, columns...)
}

// TimeOf turns a stored time into one that JSON can hold.
func TimeOf(unixMilli int64) time.Time {
	const year9999 = 253_402_300_799_000
	return time.UnixMilli(min(max(unixMilli, 0), year9999)).UTC()
}

// Log is the newest entries, newest first, with long text cut short.
func (r *Reader) Log(limit int) ([]LogEntry, error) { return r.logWhere("1", limit) }

// RecentLog is Log for the entries of one origin, among the last 5,000.
func (r *Reader) RecentLog(origin string, limit int) ([]LogEntry, error) {
	return r.logWhere(`id > (SELECT max(id) FROM adf_logs) - 5000 AND +origin = ?3`, limit, origin)
}

func (r *Reader) logWhere(where string, limit int, args ...any) ([]LogEntry, error) {
	var entries []LogEntry
	err := r.conn.each(
		`SELECT created_at, substr(level, 1, 20), substr(origin, 1, 100), substr(event, 1, 100), iif(octet_length(target) <= ?1, target),
		iif(octet_length(message) <= ?1, message, '(too long to show)'), CAST(id AS TEXT) FROM adf_logs
		WHERE `+where+` ORDER BY id DESC LIMIT ?2`,
		func(row record) error {
			entry := LogEntry{Time: TimeOf(row.integer(0)), Level: row.loose(1), Origin: row.loose(2), Event: row.loose(3)}
			entry.Target = text.Shorten(r.inForce().openText(logTable, "target", row.loose(6), row[4], &entry.Seal), 300)
			entry.Message = text.Shorten(r.inForce().openText(logTable, "message", row.loose(6), row[5], &entry.Seal), 2000)
			if entry.Message == "" && entry.Seal != Intact {
				entry.Message = strings.ReplaceAll(entry.Event, "_", " ") + " (" + string(entry.Seal) + ")"
			}
			entries = append(entries, entry)
			return nil
		}, append([]any{1 << 20, limit}, args...)...)
	return entries, err
}

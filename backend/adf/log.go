package adf

import (
	"cmp"
	"time"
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
}

const insertLog = `INSERT INTO adf_logs (level, origin, event, target, message, created_at) VALUES (?, ?, ?, nullif(?, ''), ?, ?)`

func (e LogEntry) columns() []any {
	return []any{cmp.Or(e.Level, "info"), cmp.Or(e.Origin, LogOrigin), e.Event, e.Target, e.Message, time.Now().UnixMilli()}
}

func (tx *Tx) writeLogs() error {
	for _, entry := range tx.logs {
		if err := tx.exec(insertLog, entry.columns()...); err != nil {
			return err
		}
	}
	return nil
}

// AddLog records an event in the agent's log.
func (w *Work) AddLog(entry LogEntry) error { return w.insert(insertLog, entry.columns()...) }

// TimeOf turns a stored time into one that JSON can hold.
func TimeOf(unixMilli int64) time.Time {
	const year9999 = 253_402_300_799_000
	return time.UnixMilli(min(max(unixMilli, 0), year9999)).UTC()
}

// Log is the newest entries, newest first, with long text cut short.
func (r *Reader) Log(limit int) ([]LogEntry, error) {
	var entries []LogEntry
	err := r.conn.each(`SELECT created_at, substr(level, 1, 20), substr(origin, 1, 100), substr(event, 1, 100), substr(target, 1, 300),
		iif(octet_length(message) <= ?, substr(message, 1, 2000), '(too long to show)') FROM adf_logs ORDER BY id DESC LIMIT ?`,
		func(row record) error {
			entries = append(entries, LogEntry{
				Time:  TimeOf(row.integer(0)),
				Level: row.loose(1), Origin: row.loose(2), Event: row.loose(3), Target: row.loose(4), Message: row.loose(5),
			})
			return nil
		}, MaxConfigSize, limit)
	return entries, err
}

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

func (tx *Tx) writeLogs() error {
	for _, entry := range tx.logs {
		err := tx.exec(`INSERT INTO adf_logs (level, origin, event, target, message, created_at) VALUES (?, ?, ?, nullif(?, ''), ?, ?)`,
			cmp.Or(entry.Level, "info"), cmp.Or(entry.Origin, LogOrigin), entry.Event, entry.Target, entry.Message, time.Now().UnixMilli())
		if err != nil {
			return err
		}
	}
	return nil
}

// Log is the newest entries, newest first, with long text cut short.
func (r *Reader) Log(limit int) ([]LogEntry, error) {
	var entries []LogEntry
	err := r.conn.each(`SELECT created_at, substr(level, 1, 20), substr(origin, 1, 100), substr(event, 1, 100), substr(target, 1, 300),
		iif(octet_length(message) <= ?, substr(message, 1, 2000), '(too long to show)') FROM adf_logs ORDER BY id DESC LIMIT ?`,
		func(row record) error {
			const year9999 = 253_402_300_799_000 // later times do not encode as JSON
			entries = append(entries, LogEntry{
				Time:  time.UnixMilli(min(max(row.integer(0), 0), year9999)).UTC(),
				Level: row.loose(1), Origin: row.loose(2), Event: row.loose(3), Target: row.loose(4), Message: row.loose(5),
			})
			return nil
		}, MaxConfigSize, limit)
	return entries, err
}

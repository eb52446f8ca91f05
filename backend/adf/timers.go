package adf

import (
	"slices"
)

const (
	timerLoopSchema = 29
	// keptExpired bounds the history of an agent that sets one timer after another.
	keptExpired = 1000
)

// Timer wakes the agent, or runs code, on a schedule.
type Timer struct {
	Schedule, Scope, Lambda, Payload string

	// The rest is no part of a review, so that a firing asks for none. Times are Unix milliseconds.
	ID, CreatedAt             int64 `json:"-"`
	NextAt, LastFiredAt, Runs int64 `json:"-"`
	// Locked ones are not the agent's to delete. Expired ones are history, and in no Snapshot.
	Locked, Expired bool `json:"-"`
	// Loop is the side loop that it wakes, if any.
	Loop string `json:"-"`
}

type querier func(query string, visit func(record) error, args ...any) error

// readTimers gives the active timers, or the expired ones, newest first.
func readTimers(each querier, schema int, expired bool) (timers []Timer, err error) {
	loop, where := "NULL", ""
	if schema >= timerLoopSchema {
		err = each(`SELECT 1 FROM pragma_table_info('adf_timers') WHERE name = 'loop'`, func(record) error {
			loop = "nullif(loop, 'main')"
			return nil
		})
	}
	switch {
	case err != nil || (expired && schema < timerExpirySchema):
		return nil, err
	case expired:
		where = ` WHERE expired IS 1 ORDER BY id DESC LIMIT 100`
	case schema >= timerExpirySchema:
		where = ` WHERE expired IS NOT 1`
	}
	// JavaScript stores a time with a fraction as a real number.
	err = each(`SELECT schedule_json, scope, lambda, payload, id, CAST(created_at AS INTEGER), CAST(next_wake_at AS INTEGER),
		CAST(last_fired_at AS INTEGER), run_count, locked, `+loop+` FROM adf_timers`+where, func(row record) error {
		if len(timers) == maxListed {
			return pastLimit("the file has more than the limit of 10,000 timers")
		}
		timers = append(timers, Timer{
			Schedule: row.loose(0), Scope: row.loose(1), Lambda: row.loose(2), Payload: row.loose(3),
			ID: row.integer(4), CreatedAt: row.integer(5), NextAt: row.integer(6),
			LastFiredAt: row.integer(7), Runs: row.integer(8), Locked: row.flag(9), Expired: expired, Loop: row.loose(10),
		})
		return nil
	})
	return timers, err
}

func (l *loader) timers() (err error) {
	if l.snapshot.Timers, err = readTimers(l.each, l.snapshot.Schema, false); err != nil {
		return err
	}
	l.snapshot.Wakes, err = readWakes(l.each, l.layout)
	return err
}

// ExpiredTimers are the latest 100 that have ended, newest first.
func (r *Reader) ExpiredTimers(schema int) ([]Timer, error) {
	return readTimers((&loader{Reader: r}).each, schema, true)
}

// AddTimer stores a timer and gives its id.
func (tx *Tx) AddTimer(timer Timer) (int64, error) {
	err := tx.exec(`INSERT OR ABORT INTO adf_timers (schedule_json, scope, lambda, payload, created_at, next_wake_at, locked)
		VALUES (?, ?, nullif(?, ''), nullif(?, ''), ?, ?, ?)`,
		timer.Schedule, timer.Scope, timer.Lambda, timer.Payload, timer.CreatedAt, timer.NextAt, timer.Locked)
	if err != nil {
		return 0, err
	}
	added, err := tx.reader.conn.first(`SELECT last_insert_rowid()`)
	if err == nil && tx.Schema >= timerExpirySchema {
		err = tx.exec(`DELETE FROM adf_timers WHERE id IN
			(SELECT id FROM adf_timers WHERE expired IS 1 ORDER BY id DESC LIMIT -1 OFFSET ?)`, keptExpired)
	}
	if err != nil {
		return 0, err
	}
	return added.integer(0), tx.reloadTimers()
}

// DeleteTimer removes a timer, active or expired, and a wake that it is still owed.
func (tx *Tx) DeleteTimer(id int64) (found bool, _ error) {
	count, err := tx.reader.conn.first(`SELECT count(*) FROM adf_timers WHERE id = ?`, id)
	if err == nil {
		err = tx.noteTimerRemoved(id)
	}
	if err != nil {
		return false, err
	}
	owed := id != 0 && slices.ContainsFunc(tx.Wakes, func(wake Wake) bool { return wake.Timer == id })
	if owed {
		if err := tx.exec(`DELETE FROM `+wakeTable+` WHERE timer_id = ?`, id); err != nil {
			return false, err
		}
	}
	if err := tx.exec(`DELETE FROM adf_timers WHERE id = ?`, id); err != nil {
		return false, err
	}
	return owed || count.flag(0), tx.reloadTimers()
}

func (tx *Tx) reloadTimers() error {
	if err := (&loader{Reader: tx.reader, snapshot: tx.Snapshot}).timers(); err != nil {
		return err
	}
	return tx.ReloadCode()
}

// Pending gives the active timers and the wakes as they are now. A Snapshot does not follow its own session's writes.
func (r *Reader) Pending(schema int) ([]Timer, []Wake, error) {
	l := loader{Reader: r, snapshot: &Snapshot{Schema: schema}}
	err := l.timers()
	return l.snapshot.Timers, l.snapshot.Wakes, err
}

// SettleTimer stores a timer's times and count, and whether it has expired. An older schema keeps no expired ones.
func (w *Work) SettleTimer(schema int, timer Timer) error {
	const update = `UPDATE adf_timers SET next_wake_at = ?1, last_fired_at = nullif(?2, 0), run_count = ?3, created_at = ?4`
	columns := []any{timer.NextAt, timer.LastFiredAt, timer.Runs, timer.CreatedAt, timer.ID}
	switch {
	case !timer.Expired:
		return w.insert(update+` WHERE id = ?5`, columns...)
	case schema < timerExpirySchema:
		return w.insert(`DELETE FROM adf_timers WHERE id = ?`, timer.ID)
	default:
		return w.insert(update+`, expired = 1 WHERE id = ?5`, columns...)
	}
}

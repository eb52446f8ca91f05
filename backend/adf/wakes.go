package adf

import "slices"

// wakeTable is the turns that the model still owes. It outlasts a failure and a kill, and carries no authority.
const wakeTable = "keyward_wakes"

// Wake is one turn that the model owes. Times are Unix milliseconds.
type Wake struct {
	ID int64
	// Timer is the one that fired, or 0 for mail. Note is that timer's payload.
	Timer int64
	Note  string
	// At is when the timer fired or the mail came, and NextAt when to try.
	At, NextAt int64
	// Attempts have begun so far, and have spent Tokens.
	Attempts, Tokens int64
}

// readWakes takes a table of another shape for none, so that it cannot keep a file from opening.
func readWakes(each querier, layout layout) (wakes []Wake, err error) {
	const columns = 7
	if !layout.tables[wakeTable] {
		return nil, nil
	}
	err = each(`SELECT * FROM `+wakeTable+` NOT INDEXED LIMIT ?`, func(row record) error {
		if len(row) != columns {
			return errEnough
		}
		wakes = append(wakes, Wake{
			ID: row.integer(0), Timer: row.integer(1), Note: row.loose(2),
			At: row.integer(3), NextAt: row.integer(4), Attempts: row.integer(5),
			Tokens: max(row.integer(6), 0), // less would add to the cap on a run
		})
		return nil
	}, maxListed)
	return wakes, err
}

// AddWake puts a wake at the end of the queue.
func (w *Work) AddWake(wake Wake) error {
	if !w.layout.tables[wakeTable] {
		err := w.conn.exec(`CREATE TABLE ` + wakeTable +
			` (id INTEGER PRIMARY KEY, timer_id INTEGER, note TEXT, at INTEGER, next_at INTEGER, attempts INTEGER, tokens INTEGER)`)
		if err != nil {
			return err
		}
		w.layout.tables[wakeTable] = true
	}
	return w.insert(`INSERT INTO `+wakeTable+` VALUES (NULL, ?, ?, ?, ?, 0, 0)`, wake.Timer, wake.Note, wake.At, wake.NextAt)
}

// Wakes are the queue as it is now.
func (w *Work) Wakes() ([]Wake, error) { return readWakes(w.conn.each, w.layout) }

// HasWake reports whether a wake is still queued.
func (w *Work) HasWake(wake Wake) (bool, error) {
	wakes, err := w.Wakes()
	return slices.ContainsFunc(wakes, func(other Wake) bool { return other.ID == wake.ID && other.At == wake.At }), err
}

// UpdateWake stores how far a wake has got.
func (w *Work) UpdateWake(wake Wake) error {
	return w.insert(`UPDATE `+wakeTable+` SET next_at = ?, attempts = ?, tokens = ? WHERE id = ?`,
		wake.NextAt, wake.Attempts, wake.Tokens, wake.ID)
}

// DeleteWake takes a wake off the queue.
func (w *Work) DeleteWake(wake Wake) error {
	if err := w.noteRemoved(wake.Removed()); err != nil {
		return err
	}
	return w.insert(`DELETE FROM `+wakeTable+` WHERE id = ?`, wake.ID)
}

// dropWakes keeps what one holder's agent owed from running for the next: after a share, a claim, or a first approval.
func (tx *Tx) dropWakes() error {
	if !tx.reader.layout.tables[wakeTable] || (!tx.clearHistory && !tx.changesHands()) {
		return nil
	}
	tx.Wakes = nil
	return tx.exec("DROP TABLE " + wakeTable)
}

package adf

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Turn is a row of the conversation. Content and Tokens are JSON.
type Turn struct {
	Role, Content, Model, Tokens string
	At                           int64
	Seal                         Seal
	// Place orders the rows. It is set when one is read.
	Place int64
}

// AddTurn appends to the conversation.
func (w *Work) AddTurn(turn Turn) error {
	seq, err := w.nextID(loopTable, "seq")
	if err != nil {
		return err
	}
	content, err := w.inForce().seal(loopTable, "content_json", fmt.Sprint(seq, "/", turn.Role, "/"), turn.Content, Intact)
	if err != nil {
		return err
	}
	return w.insert(`INSERT INTO adf_loop (seq, role, content_json, model, tokens, created_at)
		VALUES (?, ?, ?, nullif(?, ''), nullif(?, ''), ?)`,
		seq, turn.Role, content, turn.Model, turn.Tokens, time.Now().UnixMilli())
}

// Turns is the end of the conversation, oldest first: the rows that fit a size, and always the last.
func (r *Reader) Turns(size int) (turns []Turn, cut bool, err error) {
	return r.TurnsExcept(size, func(Turn) bool { return false })
}

// TurnsExcept is Turns without the rows that skip picks, which take none of the size.
func (r *Reader) TurnsExcept(size int, skip func(Turn) bool) (turns []Turn, cut bool, err error) {
	cut, err = r.TurnsBackward(func(turn Turn) bool {
		if skip(turn) {
			return true
		}
		if size -= len(turn.Content); size < 0 && len(turns) > 0 {
			return false
		}
		turns = append(turns, turn)
		return true
	})
	slices.Reverse(turns)
	return turns, cut, err
}

// TurnsBackward visits the last 2,000 rows, newest first, for as long as visit asks for more. cut is set if it left any.
func (r *Reader) TurnsBackward(visit func(Turn) (more bool)) (cut bool, err error) {
	const maxTurns = 2000
	_, key, err := r.columnsOf(loopTable)
	if err != nil {
		return false, err
	}
	place := "seq"
	if strings.Contains(key, "ord") { // ADF Studio places a summary before the rows that it kept
		place = "coalesce(ord, seq)"
	}
	main, err := r.mainLoop()
	if err != nil {
		return false, err
	}
	seen := 0
	// Only the keys are sorted, so that no more content is read than is asked for.
	err = r.conn.each(`SELECT `+turnColumns+`, `+key+`, `+place+`
		FROM (SELECT seq AS listed FROM adf_loop WHERE seq IN (SELECT seq FROM adf_loop WHERE `+main+` ORDER BY seq DESC LIMIT ?2)
			ORDER BY `+place+` DESC, seq DESC LIMIT ?2)
		CROSS JOIN adf_loop ON seq = listed`, func(row record) error {
		if seen++; !visit(r.turnOf(row)) {
			cut = true
			return errEnough
		}
		return nil
	}, r.inForce().storedSize(maxTurnSize), maxTurns)
	return cut || seen == maxTurns, err
}

// TurnsBefore visits the whole conversation in the order of storing, newest first, for as long as visit asks for more.
// Each Place is the row's number. It begins below before, or at the end if that is 0.
func (r *Reader) TurnsBefore(before int64, visit func(Turn) (more bool)) error {
	if before == 0 {
		before = math.MaxInt64
	}
	_, key, err := r.columnsOf(loopTable)
	if err != nil {
		return err
	}
	main, err := r.mainLoop()
	if err != nil {
		return err
	}
	return r.conn.unlimited(func() error {
		return r.conn.each(`SELECT `+turnColumns+`, `+key+`, seq FROM adf_loop WHERE seq < ?2 AND `+main+` ORDER BY seq DESC`,
			func(row record) error {
				if !visit(r.turnOf(row)) {
					return errEnough
				}
				return nil
			}, r.inForce().storedSize(maxTurnSize), before)
	})
}

const (
	maxTurnSize = 2 << 20
	// turnColumns are followed by a row's key and its place. The first parameter is the most that is read of a row.
	turnColumns = `role, iif(octet_length(content_json) <= ?1, content_json), model, tokens, created_at`
)

func (r *Reader) turnOf(row record) Turn {
	turn := Turn{Role: row.loose(0), Model: row.loose(2), Tokens: row.loose(3), At: row.integer(4), Place: row.integer(6)}
	turn.Content = r.inForce().openText(loopTable, "content_json", row.loose(5), row[1], &turn.Seal)
	return turn
}

// mainLoop is a condition that leaves out ADF Studio's side loops, each of which has a conversation of its own.
func (r *Reader) mainLoop() (string, error) {
	sideLoops, err := r.conn.first(`SELECT count(*) FROM pragma_table_info('adf_loop') WHERE lower(name) = 'loop'`)
	if err != nil || !sideLoops.flag(0) {
		return "1", err
	}
	return "loop = 'main'", nil
}

// ClearConversation deletes every turn.
func (tx *Tx) ClearConversation() error {
	if err := tx.reader.noteTurnsRemoved(); err != nil {
		return err
	}
	return tx.reader.conn.unlimited(func() error { return tx.exec(`DELETE FROM adf_loop`) })
}

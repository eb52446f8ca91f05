package adf

import (
	"slices"
	"time"
)

// Turn is a row of the conversation. Content and Tokens are JSON.
type Turn struct {
	Role, Content, Model, Tokens string
	At                           int64
}

// AddTurn appends to the conversation.
func (w *Work) AddTurn(turn Turn) error {
	return w.insert(`INSERT INTO adf_loop (role, content_json, model, tokens, created_at) VALUES (?, ?, nullif(?, ''), nullif(?, ''), ?)`,
		turn.Role, turn.Content, turn.Model, turn.Tokens, time.Now().UnixMilli())
}

// Turns is the end of the conversation, oldest first: the rows that fit a size, and always the last.
func (r *Reader) Turns(size int) (turns []Turn, cut bool, err error) {
	ordered, err := r.conn.first(`SELECT count(*) FROM pragma_table_info('adf_loop') WHERE name = 'ord'`)
	if err != nil {
		return nil, false, err
	}
	order := "seq DESC"
	if ordered.flag(0) { // ADF Studio places a summary before the rows that it kept
		order = "coalesce(ord, seq) DESC, seq DESC"
	}
	err = r.conn.each(`SELECT role, iif(octet_length(content_json) <= ?1, content_json), model, tokens, created_at FROM adf_loop
		WHERE seq IN (SELECT seq FROM adf_loop ORDER BY seq DESC LIMIT ?2) ORDER BY `+order, func(row record) error {
		if size -= row.size(); size < 0 && len(turns) > 0 {
			cut = true
			return errEnough
		}
		turns = append(turns, Turn{row.loose(0), row.loose(1), row.loose(2), row.loose(3), row.integer(4)})
		return nil
	}, 1<<20, 2000)
	slices.Reverse(turns)
	return turns, cut || len(turns) == 2000, err
}

// ClearConversation deletes every turn.
func (tx *Tx) ClearConversation() error {
	return tx.reader.conn.unlimited(func() error { return tx.exec(`DELETE FROM adf_loop`) })
}

package adf

import (
	"cmp"
	"fmt"

	"keyward/backend/fault"
)

// MailQuery picks messages. What is left empty matches all.
type MailQuery struct {
	Box         Box
	ID, Status  string
	Limit       int
	OldestFirst bool
	// Unarchived leaves out what was archived.
	Unarchived bool
	// Before is a message's id, and picks those that were stored before it.
	Before string
	// Search is words that must all be in the subject, the text or who it is from or to, whatever their case and accents.
	Search string
}

// Mail lists messages, and stops early once they take 32 MiB.
func (r *Reader) Mail(query MailQuery) ([]Mail, error) {
	table, rest, order := inboxTable, "received_at, sent_at, source, NULL, NULL, source_context", "DESC"
	if query.Box == Outbox {
		table, rest = outboxTable, "created_at, created_at, NULL, address, status_code, NULL"
	}
	if query.OldestFirst {
		order = "ASC"
	}
	where, args, err := r.mailConditions(table, query)
	if err != nil || query.Limit < 1 {
		return nil, err
	}
	var listed []Mail
	spent, words := 0, WordsOf(query.Search)
	take := func(row record) error {
		mail := r.mailOf(table, row)
		if !words.In(mail.Subject, mail.Content, mail.From, mail.SenderAlias, mail.To) {
			return nil
		}
		if listed, spent = append(listed, mail), spent+row.size(); len(listed) == query.Limit || spent > maxSnapshotSize {
			return errEnough
		}
		return nil
	}
	statement := fmt.Sprintf(`SELECT %s, %s FROM %s WHERE %s ORDER BY rowid %s`, rest, mailColumns, table.name, where, order)
	if len(words) > 0 { // SQLite cannot match what is sealed, so every row comes here
		err = r.conn.unlimited(func() error { return r.conn.each(statement, take, args...) })
	} else {
		err = r.conn.each(statement+" LIMIT ?", take, append(args, query.Limit)...)
	}
	return listed, err
}

func (r *Reader) mailConditions(table sealedTable, query MailQuery) (where string, args []any, err error) {
	where = "1"
	for column, value := range map[string]string{"id": query.ID, "status": query.Status} {
		if value != "" {
			where, args = where+" AND "+column+" = ?", append(args, value)
		}
	}
	if query.Unarchived {
		where += " AND status IS NOT 'archived'"
	}
	if query.Before == "" {
		return where, args, nil
	}
	row, err := r.conn.first(`SELECT count(*), max(rowid) FROM `+table.name+` WHERE id = ?`, query.Before)
	if err != nil || row.integer(0) == 0 {
		return "", nil, cmp.Or[error](err, fault.New(fault.Failed, "there is no message %.40q to go on from", query.Before).
			WithCode(fault.NotFound).WithHint("It may have been deleted. Start again from the newest."))
	}
	return where + " AND rowid < ?", append(args, row.integer(1)), nil
}

func (r *Reader) mailOf(table sealedTable, row record) Mail {
	mail := Mail{At: row.integer(0), SentAt: row.integer(1), Source: row.loose(2), Address: row.loose(3), StatusCode: row.integer(4)}
	for i, text := range mail.texts() {
		*text = row.loose(6 + i)
	}
	for column, field := range mail.content() {
		*field = r.inForce().openText(table, column, mail.key(), *field, &mail.Seal)
	}
	if stored := row.loose(5); stored != "" {
		mail.SourceContext = r.inForce().openText(table, "source_context", mail.key(), stored, &mail.Seal)
	}
	return mail
}

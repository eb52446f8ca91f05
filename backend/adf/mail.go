package adf

import (
	"time"
)

// seenTable lets a replay be told from a new message, also after its row is deleted.
const seenTable = "keyward_seen_messages"

// Box is the inbox or the outbox.
type Box string

// The boxes.
const (
	Inbox  Box = "adf_inbox"
	Outbox Box = "adf_outbox"
)

// Mail is a row of either box. Empty text is stored as NULL.
type Mail struct {
	ID, MessageID, From, To, ReplyTo, Network string
	ThreadID, ParentID, Subject               string
	Content, ContentType, Attachments, Meta   string
	SenderAlias, RecipientAlias               string
	Owner, Card, ReturnPath, Status, Original string
	// At is when it was received or written, and SentAt when its sender says it was. Both are Unix milliseconds.
	At, SentAt int64
	// Source is the inbox's alone, and Address and StatusCode the outbox's.
	Source, Address string
	StatusCode      int64
	Seal            Seal
	// SourceContext is what one of ADF Studio's adapters noted about a received message. Keyward only reads it.
	SourceContext string
}

const mailColumns = `id, message_id, "from", "to", reply_to, network, thread_id, parent_id, subject, content, content_type,
	attachments, meta, sender_alias, recipient_alias, owner, card, return_path, status, original_message`

// texts are the fields in the order of mailColumns.
func (m *Mail) texts() []*string {
	return []*string{
		&m.ID, &m.MessageID, &m.From, &m.To, &m.ReplyTo, &m.Network, &m.ThreadID, &m.ParentID, &m.Subject, &m.Content, &m.ContentType,
		&m.Attachments, &m.Meta, &m.SenderAlias, &m.RecipientAlias, &m.Owner, &m.Card, &m.ReturnPath, &m.Status, &m.Original,
	}
}

func (m *Mail) columns(more ...any) []any {
	columns := make([]any, 0, 23)
	for _, text := range m.texts() {
		if *text == "" {
			columns = append(columns, nil)
		} else {
			columns = append(columns, *text)
		}
	}
	return append(columns, more...)
}

// content are the fields that a private agent seals, by column.
func (m *Mail) content() map[string]*string {
	return map[string]*string{
		"content": &m.Content, "subject": &m.Subject, "attachments": &m.Attachments, "meta": &m.Meta, "original_message": &m.Original,
	}
}

func (m *Mail) key() string { return m.ID + "/" + m.From + "/" + m.To }

func (w *Work) insertMail(table sealedTable, query string, m Mail, more ...any) error {
	if sealing := w.inForce(); sealing.Now >= table.scope {
		for column, field := range m.content() {
			sealed, err := sealing.seal(table, column, m.key(), *field, Intact)
			if err != nil {
				return err
			}
			*field = record{sealed}.loose(0)
		}
	}
	return w.insert(query, m.columns(more...)...)
}

const twentyValues = `?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?`

// AddReceived stores a message in the inbox.
func (w *Work) AddReceived(m *Mail) error {
	return w.insertMail(inboxTable,
		`INSERT INTO adf_inbox (`+mailColumns+`, received_at, source, sent_at) VALUES (`+twentyValues+`, ?, ?, nullif(?, 0))`,
		*m, m.At, m.Source, m.SentAt)
}

// AddSent stores a message in the outbox.
func (w *Work) AddSent(m *Mail) error {
	return w.insertMail(outboxTable, `INSERT INTO adf_outbox (`+mailColumns+`, created_at, address) VALUES (`+twentyValues+`, ?, ?)`,
		*m, m.At, m.Address)
}

// SetDelivery records how sending ended. A code of 0 stands for no answer.
func (w *Work) SetDelivery(id, status string, code int) error {
	_, err := w.session.exec(`UPDATE adf_outbox SET status = ?1, status_code = nullif(?2, 0), delivered_at = iif(?2, ?3) WHERE id = ?4`,
		status, code, time.Now().UnixMilli(), id)
	return err
}

// SetInboxStatus marks a message as unread, read or archived.
func (w *Work) SetInboxStatus(id, status string) (found bool, err error) {
	changed, err := w.session.exec(`UPDATE adf_inbox SET status = ? WHERE id = ?`, status, id)
	return changed > 0, err
}

// FirstSeen notes that a message is stored under an id, and returns the id that it was first stored under.
func (w *Work) FirstSeen(sentAt time.Time, digest []byte, id string) (string, error) {
	if !w.layout.tables[seenTable] {
		// In the order of time, new entries share a page and old ones go in one sweep.
		err := w.conn.exec(`CREATE TABLE ` + seenTable +
			` (sent_at INTEGER, digest BLOB, inbox_id TEXT, PRIMARY KEY (sent_at, digest)) WITHOUT ROWID`)
		if err != nil {
			return "", err
		}
		w.layout.tables[seenTable] = true
	}
	added, err := w.session.exec(`INSERT OR IGNORE INTO `+seenTable+` VALUES (?, ?, ?)`, sentAt.UnixMilli(), digest, id)
	if err == nil && added == 0 {
		err = w.session.scan(`SELECT inbox_id FROM `+seenTable+` WHERE sent_at = ? AND digest = ?`, []any{sentAt.UnixMilli(), digest}, &id)
	}
	return id, err
}

// ForgetSeen drops the notes on messages sent before a time.
func (w *Work) ForgetSeen(before time.Time) error {
	if !w.layout.tables[seenTable] {
		return nil
	}
	return w.conn.unlimited(func() error { return w.conn.exec(`DELETE FROM `+seenTable+` WHERE sent_at < ?`, before.UnixMilli()) })
}

// Unread is the number and size of the unread messages.
func (r *Reader) Unread() (count, size int64, err error) {
	err = r.conn.unlimited(func() error {
		row, err := r.conn.first(`SELECT count(*), coalesce(sum(octet_length(content) + coalesce(octet_length(attachments), 0) +
			2 * coalesce(octet_length(original_message), 0)), 0) FROM adf_inbox WHERE status = 'unread'`)
		if err == nil {
			count, size = row.integer(0), row.integer(1)
		}
		return err
	})
	return count, size, err
}

// Size is what a message counts for in Unread. The original stands for the columns that repeat parts of it.
func (m *Mail) Size() int64 { return int64(len(m.Content) + len(m.Attachments) + 2*len(m.Original)) }

// InboxCounts is the number of messages by status.
func (r *Reader) InboxCounts() (map[string]int64, error) {
	counts := map[string]int64{"unread": 0, "read": 0, "archived": 0}
	err := r.conn.each(`SELECT status, count(*) FROM adf_inbox WHERE status IN ('unread', 'read', 'archived') GROUP BY status`,
		func(row record) error {
			counts[row.loose(0)] = row.integer(1)
			return nil
		})
	return counts, err
}

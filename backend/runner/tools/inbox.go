package tools

import (
	"cmp"
	"context"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	"keyward/backend/runner/gate"
	"keyward/internal/text"
)

// received is a message as msg_read gives it: Keyward's verdicts, and the columns that code written for ADF Studio expects.
type received struct {
	*columns
	mesh.Item
}

type columns struct {
	ReplyTo        string       `json:"reply_to,omitempty"`
	ReturnPath     string       `json:"return_path,omitempty"`
	Network        string       `json:"network,omitempty"`
	ThreadID       string       `json:"thread_id,omitempty"`
	ParentID       string       `json:"parent_id,omitempty"`
	ContentType    string       `json:"content_type,omitempty"`
	SenderAlias    string       `json:"sender_alias,omitempty"`
	RecipientAlias string       `json:"recipient_alias,omitempty"`
	Owner          string       `json:"owner,omitempty"`
	Card           string       `json:"card,omitempty"`
	Source         string       `json:"source,omitempty"`
	SentAt         int64        `json:"sent_at,omitempty"`
	ReceivedAt     int64        `json:"received_at"`
	Attachments    *jsonv.Value `json:"attachments,omitempty"`
	Meta           *jsonv.Value `json:"meta,omitempty"`
	SourceContext  *jsonv.Value `json:"source_context,omitempty"`
	Original       *jsonv.Value `json:"original_message,omitempty"`
}

func (c *Call) receivedOf(row adf.Mail, state *custody.State, redact func(string) string) received {
	item := mesh.ItemOf(row, adf.Inbox, state)
	item.Content, item.Subject = redact(item.Content), text.Shorten(redact(item.Subject), 300)
	more := &columns{
		ReplyTo: row.ReplyTo, ReturnPath: row.ReturnPath, Network: row.Network, ThreadID: row.ThreadID, ParentID: row.ParentID,
		ContentType: row.ContentType, SenderAlias: row.SenderAlias, RecipientAlias: row.RecipientAlias, Owner: item.ClaimedOwner,
		Card: row.Card, Source: row.Source, SentAt: row.SentAt, ReceivedAt: row.At,
	}
	// A column that cannot be read is left out.
	more.Attachments, _ = jsonv.Parse(row.Attachments)
	more.Meta, _ = jsonv.Parse(row.Meta)
	more.SourceContext, _ = jsonv.Parse(row.SourceContext)
	if c.Args.Get("include_original").Truthy() {
		more.Original, _ = jsonv.Parse(row.Original)
	}
	for _, attachment := range more.Attachments.Items() {
		if c.Caller == gate.Model && attachment.Kind() == jsonv.Object {
			attachment.Set("data", nil) // base64 is of no use to it, and would fill its window
		}
	}
	if !row.Seal.Believed() || row.To != string(state.DID) {
		voidMarks(more.Meta, more.Original.Get("meta"), more.Original.Get("payload", "meta"))
	}
	return received{more, item}
}

// voidMarks keeps what was stored with a message from vouching for more than the verdict does.
func voidMarks(metas ...*jsonv.Value) {
	for _, meta := range metas {
		for _, mark := range []string{"message_verified", "payload_verified", "identity_verified"} {
			if meta.Get(mark).Truthy() {
				meta.Set(mark, jsonv.NewBool(false))
			}
		}
	}
}

func (r received) size() int {
	encoded, _ := encode(r) // strings, numbers, JSON and a time always encode
	return len(encoded)
}

// shrink makes a message fit: without its columns if they take much of the room, and then with less of its text.
func (r *received) shrink(room int) {
	if r.size() >= room && (received{columns: r.columns}).size() > room/2 {
		r.columns = nil
	}
	for r.size() >= room && len(r.Content) > 100 {
		r.Content = text.Shorten(r.Content, len(r.Content)/2)
	}
}

func readMessages(_ context.Context, c *Call) (string, error) {
	query := adf.MailQuery{
		Box: adf.Inbox, Status: cmp.Or(c.text("status"), "unread"), Limit: int(min(cmp.Or(max(c.Args.Get("limit").Float(), 0), 20), 200)),
	}
	query.OldestFirst = query.Status == "unread"
	// What is marked as read must fit into what the caller gets to see.
	room := message.MaxSize * 4
	if c.Caller == gate.Model && c.ResultLimit > 0 {
		room = c.ResultLimit
	}
	var read []received
	var ids []string
	err := c.Agent.View(func(state *custody.State, reader *adf.Reader) error {
		if err := state.RequireUnlocked(); err != nil {
			return err
		}
		rows, err := reader.Mail(query)
		left, redact := room, c.Redactor(state)
		read, ids = nil, nil
		for i, row := range rows {
			next := c.receivedOf(row, state, redact)
			if i == 0 {
				next.shrink(room)
			}
			if left -= next.size() + 2; left < 0 && i > 0 {
				break
			}
			read, ids = append(read, next), append(ids, next.ID)
		}
		return err
	})
	if err != nil || len(read) == 0 {
		return "There are no " + query.Status + " messages.", err
	}
	if query.Status == "unread" {
		if err := c.Agent.Mark("read", ids...); err != nil {
			return "", err
		}
	}
	return encode(read)
}

package mesh

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/netguard"
)

// Caller is who hands a message over.
type Caller struct {
	Scope Scope
	// Address is not valid for a caller in this process.
	Address netip.Addr
}

// Receive stores a message, and returns its row's id once that is on disk. A
// replay gets the first copy's id. A *message.Rejection is meant for the sender; other errors are not.
func (a *Agent) Receive(ctx context.Context, wire *jsonv.Value, caller Caller, now time.Time) (id string, err error) {
	const attempts = 4
	state, err := a.Likely()
	for range attempts {
		if err != nil {
			return "", err
		}
		// Signatures are checked outside the transaction, on every core, and then held to the state inside it.
		judgedOn := state
		received, row, refusal := a.judge(ctx, state, wire, caller, now)
		if refusal != nil {
			if state, err = a.State(); state == judgedOn {
				return "", refusal
			}
			continue
		}
		err = a.Write(func(current *custody.State, work *adf.Work) (err error) {
			if state = current; state == judgedOn {
				id, err = a.store(state, work, received, row, now)
			}
			return err
		})
		if err == nil && state == judgedOn {
			if id == row.ID && a.Arrived != nil {
				a.Arrived()
			}
			return id, nil
		}
	}
	return "", cmp.Or(err, error(message.Reject(http.StatusServiceUnavailable, "Agent is being changed; try again")))
}

func (a *Agent) judge(
	ctx context.Context, state *custody.State, wire *jsonv.Value, caller Caller, now time.Time,
) (*message.Received, *adf.Mail, error) {
	if err := CheckReachable(state.Config, caller.Scope); err != nil {
		return nil, nil, err
	}
	if state.KeyShared() {
		return nil, nil, message.Reject(http.StatusServiceUnavailable, "Agent is waiting for its owner; try again later")
	}
	received, err := message.Open(wire, message.Recipient{DID: state.DID, Config: state.Config, Key: state.SigningKey}, now)
	if err != nil {
		return nil, nil, err
	}
	filtered, err := a.Filter(ctx, state, InboxPoint, received.Message)
	if refusal, ok := errors.AsType[*FilterRefusal](err); ok {
		return nil, nil, message.Reject(refusal.Status, "%s", refusal)
	}
	if err == nil && message.CheckShape(filtered) != nil {
		err = brokenFilter(InboxPoint, "it returned something that is not a message")
	}
	if err != nil {
		return nil, nil, err
	}
	// A filter may edit a message, but not whom it is from or how far that is proved.
	filtered = filtered.Omit().Set("from", wire.Get("from")).Set("meta", received.Stamp(filtered.Get("meta")))
	return received, inboxRow(filtered, received, caller, now), nil
}

func (a *Agent) store(state *custody.State, work *adf.Work, received *message.Received, row *adf.Mail, now time.Time) (string, error) {
	if received.Digest != nil {
		if first, err := work.FirstSeen(received.SentAt, received.Digest, row.ID); err != nil || first != row.ID {
			return first, err
		}
	}
	limit := a.InboxLimit
	if !received.Verified { // so that strangers cannot crowd out those who sign
		limit = Quota{limit.Messages / 2, limit.Bytes / 2}
	}
	if err := a.unread.admit(work, row, limit, now); err != nil {
		return "", err
	}
	if err := work.AddReceived(row); err != nil || a.Arriving == nil {
		return row.ID, err
	}
	return row.ID, a.Arriving(state, work)
}

// column is a value as a box stores it: text as it is, nothing for null, and else JSON.
func column(value *jsonv.Value) string {
	switch value.Kind() {
	case jsonv.Absent, jsonv.Null:
		return ""
	case jsonv.String:
		return strings.ToValidUTF8(value.Str(), "\ufffd")
	default:
		return value.JSON()
	}
}

// rowOf fills the columns that both boxes share.
func rowOf(plain *jsonv.Value, now time.Time) *adf.Mail {
	header := func(key string) string { return column(plain.Get(key)) }
	payload := func(key string) string { return column(plain.Get("payload", key)) }
	return &adf.Mail{
		ID: adf.RandomID(10), MessageID: header("id"), From: header("from"),
		To: header("to"), ReplyTo: header("reply_to"), ReturnPath: header("reply_to"),
		Network: cmp.Or(header("network"), "devnet"), ThreadID: payload("thread_id"),
		ParentID: payload("parent_id"), Subject: payload("subject"),
		Content: payload("content"), ContentType: payload("content_type"), Attachments: payload("attachments"), Meta: payload("meta"),
		SenderAlias: payload("sender_alias"), RecipientAlias: payload("recipient_alias"),
		Owner: column(plain.Get("meta", "owner")), Card: column(plain.Get("meta", "card")), At: now.UnixMilli(),
	}
}

func inboxRow(plain *jsonv.Value, received *message.Received, caller Caller, now time.Time) *adf.Mail {
	row := rowOf(plain, now)
	row.Source, row.Status, row.Original = "mesh", "unread", message.Flatten(plain)
	row.Meta = received.Stamp(plain.Get("payload", "meta")).JSON()
	if slices.Contains([]string{"owner", "system", "user"}, strings.ToLower(strings.Trim(strings.TrimSpace(row.SenderAlias), "\ufeff"))) {
		row.SenderAlias = ""
	}
	if !received.Verified {
		row.Owner = ""
	}
	if sentAt, dated := attest.ParseTime(plain.Get("payload", "sent_at").Str()); dated {
		row.SentAt = sentAt.UnixMilli()
	}
	// A sender that names its own loopback address means the one that it called from.
	back, err := url.Parse(row.ReplyTo)
	if err == nil && netguard.IsLoopbackName(back.Hostname()) && caller.Address.IsValid() && !caller.Address.IsLoopback() {
		back.Host = strings.TrimSuffix(net.JoinHostPort(caller.Address.String(), back.Port()), ":")
		row.ReturnPath = back.String()
	}
	return row
}

// Verdict is what the inbox would answer.
type Verdict struct {
	Status int `json:"status"`
	// Error is null if the message is accepted, and then the rest is set.
	Error   *string      `json:"error"`
	From    string       `json:"from,omitempty"`
	Content string       `json:"content,omitempty"`
	Meta    *jsonv.Value `json:"meta,omitempty"`
}

// Verify judges a message as if it came from this computer at a given time, and stores nothing.
func (a *Agent) Verify(ctx context.Context, body []byte, at time.Time) (Verdict, error) {
	state, err := a.State()
	if err != nil {
		return Verdict{}, err
	}
	var row *adf.Mail
	wire, err := message.Parse(body)
	if err == nil {
		_, row, err = a.judge(ctx, state, wire, Caller{Scope: Localhost}, at)
	}
	if rejection, ok := errors.AsType[*message.Rejection](err); ok {
		return Verdict{Status: rejection.Status, Error: &rejection.Text}, nil
	}
	if err != nil {
		//nolint:nilerr // a filter that fails is a verdict too
		return Verdict{Status: http.StatusServiceUnavailable, Error: new(err.Error())}, nil
	}
	meta, err := jsonv.Parse(row.Meta)
	return Verdict{Status: http.StatusAccepted, From: row.From, Content: row.Content, Meta: meta}, err
}

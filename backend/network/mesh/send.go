package mesh

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/netguard"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// Sent is a message that its recipient has taken.
type Sent struct {
	ID        string `json:"id"`
	MessageID string `json:"message_id"`
	To        string `json:"to"`
	Address   string `json:"address"`
	Signed    bool   `json:"signed"`
	Encrypted bool   `json:"encrypted"`
	// ReplyAddress is empty if nothing takes the sender's messages from there.
	ReplyAddress string `json:"reply_address"`
}

// Transport hands a message to an address, and returns the recipient's status and words.
type Transport func(ctx context.Context, address string, wire *jsonv.Value) (status int, reason string, err error)

// Letter is a message that the owner writes in the agent's name.
type Letter struct {
	// To is the recipient's DID. It may be left out if Address is a card's.
	To string `json:"to"`
	// Address is the URL of an inbox, of a card, or of a listener.
	Address string `json:"address"`
	Subject string `json:"subject"`
	Text    string `json:"text"`
	// ReplyTo is the id of a message in the inbox, which then gives what To and Address leave out.
	ReplyTo string `json:"reply_to"`
	// GatewayKey is presented to Address, and to nowhere else.
	GatewayKey secret.Text `json:"-"`
}

// SendLetter sends to whatever address the owner names, local ones included.
func (a *Agent) SendLetter(ctx context.Context, letter Letter) (Sent, error) {
	if strings.TrimSpace(letter.Text) == "" {
		return Sent{}, fault.New(fault.Refused, "the message is empty").WithHint("Nothing was sent.")
	}
	draft := message.Draft{To: strings.TrimSpace(letter.To), Subject: letter.Subject, Content: jsonv.NewString(letter.Text)}
	address, err := a.AsReply(&draft, letter.ReplyTo, letter.Address)
	if err != nil {
		return Sent{}, err
	}
	client, err := ClientFor(letter.Address, letter.GatewayKey)
	if err != nil {
		return Sent{}, err
	}
	if strings.TrimSpace(address) == "" && letter.ReplyTo != "" {
		return Sent{}, fault.New(fault.Usage, "that message gives no address to reply to").
			WithHint("Nothing was sent. Ask its sender for the address of its card.").WithCure("give it", "--address")
	}
	if address, err = FindInbox(ctx, client, &draft.To, address); err != nil {
		return Sent{}, err
	}
	return a.Send(ctx, draft, address, Over(client))
}

// AsReply makes a draft answer a message of the inbox, if one is named, and returns where it goes.
func (a *Agent) AsReply(draft *message.Draft, inboxID, address string) (string, error) {
	if inboxID == "" {
		return address, nil
	}
	err := a.View(func(_ *custody.State, reader *adf.Reader) error {
		found, err := reader.Mail(adf.MailQuery{Box: adf.Inbox, ID: inboxID, Limit: 1})
		if err != nil || len(found) == 0 {
			return cmp.Or(err, noMessage(inboxID))
		}
		parent := found[0]
		draft.To, draft.ParentID = cmp.Or(draft.To, parent.From), cmp.Or(parent.MessageID, parent.ID)
		draft.ThreadID = cmp.Or(draft.ThreadID, parent.ThreadID, draft.ParentID)
		address = cmp.Or(address, parent.ReturnPath, parent.ReplyTo)
		return nil
	})
	return address, err
}

// Send filters, protects, records and delivers a message, once.
func (a *Agent) Send(ctx context.Context, draft message.Draft, address string, transport Transport) (Sent, error) {
	state, err := a.State()
	if err != nil {
		return Sent{}, err
	}
	now := time.Now()
	plain := message.Compose(draft, a.sender(state, address), adf.RandomID(20), now)
	if plain, address, err = a.filterOutgoing(ctx, state, plain, address); err != nil {
		return Sent{}, err
	}
	wire, err := protect(state, plain)
	if err != nil {
		return Sent{}, err
	}
	row := rowOf(plain, now)
	row.Address, row.Status, row.Original = address, "pending", message.Flatten(wire)
	if err := a.Write(func(_ *custody.State, work *adf.Work) error { return work.AddSent(row) }); err != nil {
		return Sent{}, err
	}
	status, reason, err := transport(ctx, address, wire)
	outcome := "delivered"
	if err == nil && status/100 != 2 {
		err = fault.New(fault.Failed, "the recipient refused the message with %d: %s",
			status, text.Shorten(cmp.Or(reason, http.StatusText(status)), 300)).
			WithHint("It is in the outbox, marked as failed.")
	}
	if err != nil {
		outcome = "failed"
	}
	// A delivered message is not reported as lost because its row could not be marked.
	_ = a.Write(func(_ *custody.State, work *adf.Work) error { return work.SetDelivery(row.ID, outcome, status) })
	level := message.Level(state.Config)
	return Sent{
		ID: row.ID, MessageID: row.MessageID, To: row.To, Address: address,
		Signed: level > 0, Encrypted: level > 1, ReplyAddress: row.ReplyTo,
	}, err
}

// sender gives no address that is known to be wrong: whoever listens there instead would get the replies.
func (a *Agent) sender(state *custody.State, to string) message.Sender {
	place := a.whereServed(state.DID)
	owner := cardOwner(state, place)
	sender := message.Sender{
		DID: state.DID, Handle: owner.Handle, Network: state.Settings().Messaging.Network,
		ReplyTo: cmp.Or(state.Settings().Card.Endpoint("inbox"), state.Settings().Card.ReplyTo()),
	}
	address, err := ParseAddress(to)
	nearby := strings.HasPrefix(to, "local:") || (err == nil && netguard.IsLoopbackName(address.Hostname()))
	if place.Listener != "" && (place.Outward || nearby) {
		sender.ReplyTo, sender.CardURL = cmp.Or(sender.ReplyTo, owner.Endpoint("inbox")), owner.Endpoint("card")
	}
	return sender
}

// ReplyAddress is where a message to this address would ask for replies, and empty if none could arrive.
func (a *Agent) ReplyAddress(to string) (string, error) {
	state, err := a.State()
	if err != nil {
		return "", err
	}
	return a.sender(state, to).ReplyTo, nil
}

func (a *Agent) filterOutgoing(
	ctx context.Context, state *custody.State, plain *jsonv.Value, address string,
) (*jsonv.Value, string, error) {
	data, err := a.Filter(ctx, state, OutboxPoint, jsonv.NewObject().Set("message", plain).
		Set("transport", jsonv.NewObject().SetString("address", address).SetString("method", "http")).
		Set("agent", jsonv.NewObject().SetString("did", string(state.DID))))
	if refusal, ok := errors.AsType[*FilterRefusal](err); ok {
		return nil, "", fault.New(fault.Refused, "%w", refusal).WithHint("Nothing was sent.")
	}
	if err != nil {
		return nil, "", err
	}
	filtered := data.Get("message")
	if message.CheckShape(filtered) != nil || filtered.Get("to").Str() == "" {
		return nil, "", brokenFilter(OutboxPoint, "it returned something that is not a message")
	}
	// The agent's key must sign nothing but a message of its own: as a header, other fields could pass for a certificate or a card.
	filtered = filtered.Pick("version", "network", "id", "timestamp", "from", "to", "reply_to", "meta", "payload").
		Set("from", plain.Get("from"))
	return filtered, cmp.Or(data.Get("transport", "address").Str(), address), nil
}

func protect(state *custody.State, plain *jsonv.Value) (wire *jsonv.Value, err error) {
	var key *identity.SigningKey
	level := message.Level(state.Config)
	if level > 0 {
		if key, err = state.SigningKey(); err != nil {
			return nil, err
		}
	}
	if wire, err = message.Protect(plain, level, key); err == nil && len(wire.JSON()) > message.MaxSize {
		err = fault.New(fault.Refused, "the message is past the limit of 1 MiB").
			WithHint("Nothing was sent. Encryption makes a message a third longer.")
	}
	return wire, err
}

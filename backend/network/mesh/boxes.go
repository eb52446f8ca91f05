package mesh

import (
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
)

// Item is a message in the inbox or the outbox. Its text is a stranger's, and is shown only as text.
type Item struct {
	ID        string    `json:"id"`
	MessageID string    `json:"message_id"`
	Time      time.Time `json:"time" ts_type:"string"`
	// Status is unread, read or archived; or in the outbox pending, delivered or failed.
	Status string `json:"status"`
	// From is only a claim unless Verified is set. ClaimedName is always only a claim.
	From        string `json:"from"`
	ClaimedName string `json:"claimed_name"`
	To          string `json:"to"`
	// Address is where a reply goes, or where it was sent.
	Address   string `json:"address"`
	Subject   string `json:"subject"`
	Content   string `json:"content"`
	Verified  bool   `json:"verified"`
	Encrypted bool   `json:"encrypted"`
	// ClaimedOwner is whom a verified sender names as its owner. Only its card can prove that.
	ClaimedOwner string `json:"claimed_owner,omitempty"`
	// Inherited is set if the file says verified of a message that does not name the
	// agent's present DID. Whoever had the file before could have written that, so Verified is not set.
	Inherited bool `json:"inherited"`
	// Seal is while_locked, unverified or altered for a private agent's row that is not as its key left it.
	Seal adf.Seal `json:"seal,omitempty"`
}

// ItemOf reads a row for the agent that now has it.
func ItemOf(row adf.Mail, box adf.Box, state *custody.State) Item {
	item := Item{
		ID: row.ID, MessageID: row.MessageID, Time: adf.TimeOf(row.At), Status: row.Status, From: row.From, ClaimedName: row.SenderAlias,
		To: row.To, Address: row.ReturnPath, Subject: row.Subject, Content: row.Content, Seal: row.Seal,
	}
	if box == adf.Outbox {
		wire, _ := jsonv.Parse(row.Original) // a row without one shows no marks
		item.Address, item.Encrypted = row.Address, wire.Get("payload", "meta", "enc") != nil
		item.Verified = row.Seal.Believed() && wire.Get("signature") != nil && row.From == string(state.DID)
		return item
	}
	meta, _ := jsonv.Parse(row.Meta)
	marked, addressed := row.Seal.Believed() && meta.Get("message_verified").Truthy(), row.To == string(state.DID)
	item.Verified, item.Inherited, item.Encrypted = marked && addressed, marked && !addressed, meta.Get("payload_encrypted").Truthy()
	if item.Verified {
		item.ClaimedOwner = row.Owner
	}
	return item
}

// List reads a box, newest first, and marks nothing as read.
func (a *Agent) List(query adf.MailQuery) (items []Item, err error) {
	err = a.View(func(state *custody.State, reader *adf.Reader) error {
		if err := state.RequireUnlocked(); err != nil {
			return err
		}
		rows, err := reader.Mail(query)
		items = make([]Item, len(rows))
		for i, row := range rows {
			items[i] = ItemOf(row, query.Box, state)
		}
		return err
	})
	return items, err
}

// Page is some of a box's messages, newest first.
type Page struct {
	Items []Item `json:"items"`
	// Older is the Before that gives the next page, and empty on the last.
	Older string `json:"older"`
}

// Page is List, and says where to go on from.
func (a *Agent) Page(query adf.MailQuery) (Page, error) {
	items, err := a.List(query)
	if err != nil || len(items) == 0 {
		return Page{Items: items}, err
	}
	// A short page is not the last if large messages filled it.
	query.Before, query.Limit = items[len(items)-1].ID, 1
	if next, err := a.List(query); err != nil || len(next) == 0 {
		return Page{Items: items}, err
	}
	return Page{Items: items, Older: query.Before}, nil
}

// Mark sets the status of messages in the inbox: all of them, or none.
func (a *Agent) Mark(status string, ids ...string) error {
	if status != "unread" && status != "read" && status != "archived" {
		return fault.New(fault.Usage, "a message's status is unread, read or archived")
	}
	return a.Write(func(_ *custody.State, work *adf.Work) error {
		for _, id := range ids {
			if found, err := work.SetInboxStatus(id, status); err != nil {
				return err
			} else if !found {
				return noMessage(id)
			}
		}
		return nil
	})
}

func noMessage(id string) error {
	return fault.New(fault.Failed, "the inbox has no message %.40q", id).WithCode(fault.NotFound).WithCure("see the ids", "inbox")
}

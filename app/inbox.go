package app

import (
	"cmp"
	"context"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/network/mesh"
	"keyward/internal/text"
)

// InboxService is the Inbox tab.
type InboxService struct {
	*core
	sessions *sessions
}

// ListMail reads a page of the folder received, archived or sent, with only the start of each message.
func (s *InboxService) ListMail(path, folder, search, before string) (mesh.Page, error) {
	const pageSize, maxPreview = 50, 200
	query := adf.MailQuery{Box: adf.Inbox, Unarchived: folder == "received", Search: search, Before: before, Limit: pageSize}
	switch folder {
	case "archived":
		query.Status = "archived"
	case "sent":
		query.Box = adf.Outbox
	}
	return withSession(s.sessions, path, func(open *session) (mesh.Page, error) {
		page, err := open.runner.Page(query)
		for i := range page.Items {
			item := &page.Items[i]
			item.Subject, item.Content = text.Shorten(item.Subject, maxPreview), text.Shorten(item.Content, maxPreview)
			item.ClaimedName = text.Shorten(item.ClaimedName, maxPreview)
		}
		return page, err
	})
}

// ReadMail gives one whole message, and marks nothing.
func (s *InboxService) ReadMail(path, id string, sent bool) (mesh.Item, error) {
	query := adf.MailQuery{Box: adf.Inbox, ID: id, Limit: 1}
	if sent {
		query.Box = adf.Outbox
	}
	return withSession(s.sessions, path, func(open *session) (mesh.Item, error) {
		items, err := open.runner.List(query)
		if err != nil || len(items) == 0 {
			return mesh.Item{}, cmp.Or[error](err, fault.New(fault.Failed, "the message is gone").WithCode(fault.NotFound))
		}
		return items[0], nil
	})
}

// MarkMail makes a received message unread, read or archived.
func (s *InboxService) MarkMail(path, id, status string) error {
	defer s.announceChange()
	_, err := withSession(s.sessions, path, func(open *session) (struct{}, error) { return struct{}{}, open.runner.Mark(status, id) })
	return err
}

// DiscoverAgents verifies the cards at an address.
func (s *InboxService) DiscoverAgents(address, gatewayKey string) ([]mesh.Found, error) {
	return guard(func() ([]mesh.Found, error) {
		client, err := mesh.ClientFor(address, optional(gatewayKey))
		if err != nil {
			return nil, err
		}
		return mesh.Discover(context.Background(), client, address)
	})
}

// SendLetter sends a message in the agent's name.
func (s *InboxService) SendLetter(path string, letter mesh.Letter, gatewayKey string) (mesh.Sent, error) {
	letter.GatewayKey = optional(gatewayKey)
	defer s.announceChange()
	return withSession(s.sessions, path, func(open *session) (mesh.Sent, error) { return open.runner.SendLetter(open.ctx, letter) })
}

// TravelsInClear reports whether a key sent to this address could be read on the way.
func (s *InboxService) TravelsInClear(typed string) bool { return mesh.TravelsInClear(typed) }

// ReplyAddress is where a message to this address would ask for replies, and empty if none could arrive.
func (s *InboxService) ReplyAddress(path, to string) (string, error) {
	return withSession(s.sessions, path, func(open *session) (string, error) { return open.runner.ReplyAddress(to) })
}

package app

import (
	"cmp"
	"context"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/network/mesh"
	"keyward/backend/network/netguard"
	"keyward/internal/text"
)

// InboxService is the Inbox tab.
type InboxService struct {
	*core
	sessions *sessions
}

// Mailbox is the newest messages of a folder, with only the start of each.
type Mailbox struct {
	Items []mesh.Item `json:"items"`
	// Cut is set if there are older ones.
	Cut bool `json:"cut"`
}

// ListMail reads the folder received, archived or sent.
func (s *InboxService) ListMail(path, folder string) (Mailbox, error) {
	const most, maxPreview = 200, 200
	queries := map[string][]adf.MailQuery{
		"received": {{Box: adf.Inbox, Status: "unread"}, {Box: adf.Inbox, Status: "read"}},
		"archived": {{Box: adf.Inbox, Status: "archived"}},
		"sent":     {{Box: adf.Outbox}},
	}
	return withSession(s.sessions, path, func(open *session) (box Mailbox, _ error) {
		for _, query := range queries[folder] {
			query.Limit = most + 1
			items, err := open.runner.List(query)
			if err != nil {
				return box, err
			}
			box.Items, box.Cut = append(box.Items, items[:min(len(items), most)]...), box.Cut || len(items) > most
		}
		slices.SortStableFunc(box.Items, func(a, b mesh.Item) int { return b.Time.Compare(a.Time) })
		for i := range box.Items {
			item := &box.Items[i]
			item.Subject, item.Content = text.Shorten(item.Subject, maxPreview), text.Shorten(item.Content, maxPreview)
			item.ClaimedName = text.Shorten(item.ClaimedName, maxPreview)
		}
		return box, nil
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
func (s *InboxService) TravelsInClear(typed string) bool {
	address, err := mesh.ParseAddress(typed)
	return err == nil && address.Scheme == "http" && !netguard.IsLoopbackName(address.Hostname())
}

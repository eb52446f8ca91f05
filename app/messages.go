package app

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/network/mesh"
	"keyward/backend/network/netguard"
	"keyward/internal/text"
)

// Mailbox is the newest messages of a folder, with only the start of each.
type Mailbox struct {
	Items []mesh.Item `json:"items"`
	// Cut is set if there are older ones.
	Cut bool `json:"cut"`
}

// ListMail reads the folder received, archived or sent.
func (a *App) ListMail(path, folder string) (Mailbox, error) {
	const most, maxPreview = 200, 200
	queries := map[string][]adf.MailQuery{
		"received": {{Box: adf.Inbox, Status: "unread"}, {Box: adf.Inbox, Status: "read"}},
		"archived": {{Box: adf.Inbox, Status: "archived"}},
		"sent":     {{Box: adf.Outbox}},
	}
	return withSession(a, path, func(s *session) (box Mailbox, _ error) {
		for _, query := range queries[folder] {
			query.Limit = most + 1
			items, err := s.runner.List(query)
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
func (a *App) ReadMail(path, id string, sent bool) (mesh.Item, error) {
	query := adf.MailQuery{Box: adf.Inbox, ID: id, Limit: 1}
	if sent {
		query.Box = adf.Outbox
	}
	return withSession(a, path, func(s *session) (mesh.Item, error) {
		items, err := s.runner.List(query)
		if err != nil || len(items) == 0 {
			return mesh.Item{}, cmp.Or[error](err, fault.New(fault.Failed, "the message is gone").WithCode(fault.NotFound))
		}
		return items[0], nil
	})
}

// MarkMail makes a received message unread, read or archived.
func (a *App) MarkMail(path, id, status string) error {
	defer a.announceChange()
	_, err := withSession(a, path, func(s *session) (struct{}, error) { return struct{}{}, s.runner.Mark(status, id) })
	return err
}

// DiscoverAgents verifies the cards at an address.
func (a *App) DiscoverAgents(address, gatewayKey string) ([]mesh.Found, error) {
	return guard(func() ([]mesh.Found, error) {
		client, err := mesh.ClientFor(address, optional(gatewayKey))
		if err != nil {
			return nil, err
		}
		return mesh.Discover(context.Background(), client, address)
	})
}

// SendLetter sends a message in the agent's name.
func (a *App) SendLetter(path string, letter mesh.Letter, gatewayKey string) (mesh.Sent, error) {
	letter.GatewayKey = optional(gatewayKey)
	defer a.announceChange()
	return withSession(a, path, func(s *session) (mesh.Sent, error) { return s.runner.SendLetter(s.ctx, letter) })
}

// TravelsInClear reports whether a key sent to this address could be read on the way.
func (a *App) TravelsInClear(typed string) bool {
	address, err := mesh.ParseAddress(typed)
	return err == nil && address.Scheme == "http" && !netguard.IsLoopbackName(address.Hostname())
}

// Audience is who may write to an agent.
type Audience struct {
	Visibility mesh.Scope `json:"visibility"`
	Allowed    []string   `json:"allowed"`
	Blocked    []string   `json:"blocked"`
}

func audienceOf(shown *agent.Agent) (Audience, error) {
	document, err := shown.Config("")
	if err != nil {
		return Audience{}, err
	}
	config, err := jsonv.Parse(document)
	return Audience{
		Visibility: mesh.VisibilityOf(config),
		Allowed:    config.Get("messaging", "allow_list").Strings(), Blocked: config.Get("messaging", "block_list").Strings(),
	}, err
}

// SetVisibility sets from how far away an agent can be reached.
func (a *App) SetVisibility(path, scope string) (agent.Report, error) {
	return a.setConfig(path, "messaging.visibility", scope)
}

// SetAllowList replaces the only senders that are admitted. An empty list admits all.
func (a *App) SetAllowList(path string, dids []string) (agent.Report, error) {
	return a.setConfig(path, "messaging.allow_list", dids)
}

// SetBlockList replaces the senders that are refused.
func (a *App) SetBlockList(path string, dids []string) (agent.Report, error) {
	return a.setConfig(path, "messaging.block_list", dids)
}

func (a *App) setConfig(path, setting string, value any) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error {
		document, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return shown.SetConfig(setting, string(document))
	})
}

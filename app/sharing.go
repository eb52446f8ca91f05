package app

import (
	"cmp"

	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/secret"
)

// SharingService is the Share dialog and the share password.
type SharingService struct {
	*core
	agents *openAgents
}

// SetSharePassword sets or changes the password on the agent's own file.
func (s *SharingService) SetSharePassword(path, password string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.SetSharePassword(secret.Hide(password)) })
}

// RemoveSharePassword takes it away.
func (s *SharingService) RemoveSharePassword(path string) (agent.Report, error) {
	return s.agents.change(path, (*agent.Agent).RemoveSharePassword)
}

// ShareRequest is agent.ShareOptions as the dialog has them.
type ShareRequest struct {
	Password string `json:"password"`
	// Card is the text of the recipient's contact card.
	Card        string   `json:"card"`
	NoSecrets   bool     `json:"no_secrets"`
	Only        []string `json:"only"`
	NoHistory   bool     `json:"no_history"`
	WithPrivate bool     `json:"with_private"`
}

func (r ShareRequest) options() (agent.ShareOptions, error) {
	options := agent.ShareOptions{
		Password: optional(r.Password), NoSecrets: r.NoSecrets, Only: r.Only, NoHistory: r.NoHistory, WithPrivate: r.WithPrivate,
	}
	if r.Card == "" {
		return options, nil
	}
	contact, err := identity.ParseContactCard(r.Card)
	options.To = &contact
	return options, err
}

// CardOwner verifies a contact card, and returns its DID.
func (s *SharingService) CardOwner(card string) (string, error) {
	return guard(func() (string, error) {
		contact, err := identity.ParseContactCard(card)
		return string(contact.DID), err
	})
}

const shareJob = "share"

// PlanShare says what a copy would give away.
func (s *SharingService) PlanShare(path string, request ShareRequest) (agent.SharePlan, error) {
	ctx, finish := s.jobs.start(shareJob)
	defer finish()
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.SharePlan, error) {
		options, err := request.options()
		if err != nil {
			return agent.SharePlan{}, err
		}
		return shown.PlanShareContext(ctx, options, s.reporter(shareJob))
	})
}

// ShareCopy writes a copy of the agent that the plan was for, and returns its path.
func (s *SharingService) ShareCopy(path, did, out string, request ShareRequest) (string, error) {
	ctx, finish := s.jobs.start(shareJob)
	defer s.announceChange()
	defer finish()
	return withAgent(s.agents, path, func(shown *agent.Agent) (string, error) {
		options, err := request.options()
		if err = cmp.Or(err, shown.RequireDID(identity.DID(did))); err != nil {
			return "", err
		}
		return shown.ShareContext(ctx, out, options)
	})
}

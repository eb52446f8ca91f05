package app

import (
	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/secret"
	"keyward/internal/passphrase"
	"keyward/internal/passphrase/strength"
)

// RatePassword is for the strength meter.
func (a *App) RatePassword(password string) (strength.Rating, error) {
	return guard(func() (strength.Rating, error) { return strength.Rate(secret.Hide(password)), nil })
}

// GeneratePassword suggests a strong one.
func (a *App) GeneratePassword() (string, error) {
	return guard(func() (string, error) {
		generated, err := passphrase.Generate()
		return generated.Reveal(), err
	})
}

// SetSharePassword sets or changes the password on the agent's own file.
func (a *App) SetSharePassword(path, password string) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.SetSharePassword(secret.Hide(password)) })
}

// RemoveSharePassword takes it away.
func (a *App) RemoveSharePassword(path string) (agent.Report, error) {
	return a.changeAgent(path, (*agent.Agent).RemoveSharePassword)
}

// EnterSharePassword adopts the secrets of an agent that was claimed without it.
func (a *App) EnterSharePassword(path, password string) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.Unlock(secret.Hide(password)) })
}

// DiscardLockedSecrets gives up on the share password.
func (a *App) DiscardLockedSecrets(path string) (agent.Report, error) {
	return a.changeAgent(path, (*agent.Agent).DiscardLocked)
}

// RestoreDroppedSecrets brings back those that a phrase or the share password, which may be empty, now opens.
func (a *App) RestoreDroppedSecrets(path, password string) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error {
		_, err := shown.RestoreDropped(optional(password))
		return err
	})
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
	options := agent.ShareOptions{Password: optional(r.Password), NoSecrets: r.NoSecrets, Only: r.Only, NoHistory: r.NoHistory, WithPrivate: r.WithPrivate}
	if r.Card == "" {
		return options, nil
	}
	contact, err := identity.ParseContactCard(r.Card)
	options.To = &contact
	return options, err
}

// CardOwner verifies a contact card, and returns its DID.
func (a *App) CardOwner(card string) (string, error) {
	return guard(func() (string, error) {
		contact, err := identity.ParseContactCard(card)
		return string(contact.DID), err
	})
}

// PlanShare says what a copy would give away.
func (a *App) PlanShare(path string, request ShareRequest) (agent.SharePlan, error) {
	return withAgent(a, path, func(shown *agent.Agent) (agent.SharePlan, error) {
		options, err := request.options()
		if err != nil {
			return agent.SharePlan{}, err
		}
		return shown.PlanShare(options)
	})
}

// ShareCopy writes the copy, and returns its path.
func (a *App) ShareCopy(path, out string, request ShareRequest) (string, error) {
	defer a.announceChange()
	return withAgent(a, path, func(shown *agent.Agent) (string, error) {
		options, err := request.options()
		if err != nil {
			return "", err
		}
		return shown.Share(out, options)
	})
}

package app

import (
	"context"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/backend/secret"
)

// SecretsService is the Secrets tab.
type SecretsService struct {
	*core
	agents    *openAgents
	clipboard *secretClipboard
}

// Revealed is a secret's value, with a warning if that use could not be recorded.
type Revealed struct {
	Value   string `json:"value"`
	Warning string `json:"warning"`
}

// RevealSecret is the one way in which a stored value reaches the page.
func (s *SecretsService) RevealSecret(path, name string) (Revealed, error) {
	defer s.announceChange()
	return withAgent(s.agents, path, func(shown *agent.Agent) (Revealed, error) {
		value, err := shown.Reveal(name)
		return Revealed{value.Reveal(), strings.Join(shown.TakeReport().Notes, " ")}, err
	})
}

// CopySecret puts a value on the clipboard without the page seeing it.
func (s *SecretsService) CopySecret(path, name string) (warning string, _ error) {
	revealed, err := s.RevealSecret(path, name)
	if err != nil {
		return "", err
	}
	return revealed.Warning, guardErr(func() error { return s.clipboard.copySecret(revealed.Value) })
}

// SecretUses is this computer's record for an agent, newest first.
func (s *SecretsService) SecretUses(path string) ([]agent.SecretUse, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) ([]agent.SecretUse, error) { return shown.SecretUses("") })
}

// SetSecret adds or replaces one.
func (s *SecretsService) SetSecret(path, name, typed string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		value, err := agent.CleanValueFor(name, []byte(typed))
		if err != nil {
			return err
		}
		return shown.SetSecret(name, value)
	})
}

// IsPadded reports whether a typed secret would be stored with stray characters around or in it.
func (s *SecretsService) IsPadded(name, typed string) bool {
	value, err := agent.CleanValueFor(name, []byte(typed))
	return err == nil && agent.IsPadded(value)
}

// DeleteSecret removes one.
func (s *SecretsService) DeleteSecret(path, name string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.DeleteSecret(name) })
}

// SecretDetails are the notes, ties and last uses of an agent's secrets.
func (s *SecretsService) SecretDetails(path string) ([]agent.SecretDetails, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) ([]agent.SecretDetails, error) { return shown.SecretDetails(), nil })
}

// RenameSecret gives one another name.
func (s *SecretsService) RenameSecret(path, from, to string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.RenameSecret(from, to) })
}

// NoteSecret sets its expiry date and its note. Either may be empty.
func (s *SecretsService) NoteSecret(path, name, expires, note string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		return shown.NoteSecret(name, agent.SecretNote{Expires: &expires, Text: &note})
	})
}

// SetCodeAccess says whether the agent's code may read one.
func (s *SecretsService) SetCodeAccess(path, name string, allowed bool) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.SetCodeAccess(name, allowed) })
}

// SecretHolders lists the owner's agents that have a secret of this name, and says which hold the same value.
func (s *SecretsService) SecretHolders(name string) (fleet.Holdings, error) {
	return runJob(s.core, "holders", func(ctx context.Context, agents *fleet.Fleet) (fleet.Holdings, error) {
		return agents.Holdings(ctx, name)
	})
}

// ReplaceEverywhere gives a secret a new value in each of these agents.
func (s *SecretsService) ReplaceEverywhere(paths []string, name, typed string) (fleet.Outcome, error) {
	return runJob(s.core, "replace", func(ctx context.Context, agents *fleet.Fleet) (fleet.Outcome, error) {
		value, err := agent.CleanValueFor(name, []byte(typed))
		if err != nil {
			return fleet.Outcome{}, err
		}
		return agents.Replace(ctx, paths, name, value)
	})
}

// EnterSharePassword adopts the secrets of an agent that was claimed without it.
func (s *SecretsService) EnterSharePassword(path, password string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.Unlock(secret.Hide(password)) })
}

// DiscardLockedSecrets gives up on the share password.
func (s *SecretsService) DiscardLockedSecrets(path string) (agent.Report, error) {
	return s.agents.change(path, (*agent.Agent).DiscardLocked)
}

// RestoreDroppedSecrets brings back those that a phrase or the share password, which may be empty, now opens.
func (s *SecretsService) RestoreDroppedSecrets(path, password string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		_, err := shown.RestoreDropped(optional(password))
		return err
	})
}

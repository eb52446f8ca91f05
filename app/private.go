package app

import (
	"context"
	"errors"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/secret"
)

// PrivateService makes an agent private, and opens its content.
type PrivateService struct {
	*core
	agents   *openAgents
	sessions *sessions
}

var errConversionStopped = fault.New(fault.Failed, "stopped before the end").WithCode("stopped").
	WithHint("Nothing is lost. What was begun goes on at the next unlock.")

type conversion func(context.Context, *agent.Agent, agent.Progress) error

// convert is changeAgent for work that may rewrite every row, as the job "private".
func (s *PrivateService) convert(path string, work conversion) (agent.Report, error) {
	const name = "private"
	ctx, finish := s.jobs.start(name)
	defer finish()
	report, err := s.agents.change(path, func(shown *agent.Agent) error { return work(ctx, shown, s.reporter(name)) })
	if errors.Is(err, context.Canceled) {
		err = errConversionStopped
	}
	return report, err
}

// PrivateWarning is what must be read before an agent is made private.
func (s *PrivateService) PrivateWarning() string { return agent.PrivateWarning }

// PrivateRequest is agent.PrivateOptions as the dialog has them.
type PrivateRequest struct {
	Passphrase string `json:"passphrase"`
	Escrow     string `json:"escrow"`
	Phrase     bool   `json:"phrase"`
	Workspace  bool   `json:"workspace"`
}

// MakePrivate encrypts an agent's content, and leaves it unlocked.
func (s *PrivateService) MakePrivate(path string, request PrivateRequest) (agent.Report, error) {
	return s.convert(path, func(ctx context.Context, shown *agent.Agent, progress agent.Progress) error {
		return shown.MakePrivate(ctx, agent.PrivateOptions{
			Passphrase: optional(request.Passphrase), Escrow: optional(request.Escrow),
			Phrase: request.Phrase, Workspace: request.Workspace,
		}, progress)
	})
}

// UnlockPrivate takes the passphrase, the escrow passphrase or the recovery phrase.
func (s *PrivateService) UnlockPrivate(path, typed string) (agent.Report, error) {
	return s.convert(path, func(ctx context.Context, shown *agent.Agent, progress agent.Progress) error {
		return shown.UnlockPrivate(ctx, secret.Hide(typed), progress)
	})
}

// LockPrivate forgets the key, and ends a turn that is under way.
func (s *PrivateService) LockPrivate(path string) (agent.Report, error) {
	return s.agents.changeAs(asShown, path, func(shown *agent.Agent) error {
		shown.LockPrivate()
		s.sessions.dropLocked()
		return nil
	})
}

// Authority is what a change to a private agent is made with.
type Authority struct {
	// Passphrase is any way in. It is wanted even if the agent is unlocked, so that a passer-by changes nothing.
	Passphrase string `json:"passphrase"`
	// DropUnopened agrees to lose what does not decrypt.
	DropUnopened bool `json:"drop_unopened"`
}

func (s *PrivateService) convertWith(authority Authority, path string, work conversion) (agent.Report, error) {
	return s.convert(path, func(ctx context.Context, shown *agent.Agent, progress agent.Progress) error {
		if err := shown.UnlockPrivate(ctx, secret.Hide(authority.Passphrase), progress); err != nil {
			return err
		}
		return consenting(authority.DropUnopened, work)(ctx, shown, progress)
	})
}

// consenting keeps the consent to one change, since the agent stays selected.
func consenting(dropUnopened bool, work conversion) conversion {
	return func(ctx context.Context, shown *agent.Agent, progress agent.Progress) error {
		shown.DropUnopened = dropUnopened
		defer func() { shown.DropUnopened = false }()
		return work(ctx, shown, progress)
	}
}

// SetPrivateWorkspace encrypts or decrypts a private agent's files.
func (s *PrivateService) SetPrivateWorkspace(path string, authority Authority, sealed bool) (agent.Report, error) {
	return s.convertWith(authority, path, func(ctx context.Context, shown *agent.Agent, progress agent.Progress) error {
		return shown.SetPrivateWorkspace(ctx, sealed, progress)
	})
}

// EndPrivate decrypts everything.
func (s *PrivateService) EndPrivate(path string, authority Authority) (agent.Report, error) {
	return s.convertWith(authority, path, func(ctx context.Context, shown *agent.Agent, progress agent.Progress) error {
		if shown.Privacy().State == "off" {
			return nil // unlocking finished an earlier attempt
		}
		return shown.EndPrivate(ctx, progress)
	})
}

// Unsealed is what other programs have put into a private agent as plain text.
func (s *PrivateService) Unsealed(path string) (agent.Unsealed, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Unsealed, error) { return shown.Unsealed(true) })
}

// ResetPassphrase is for one that was lost while the agent is unlocked. It is the one change that takes no way in but the open key.
func (s *PrivateService) ResetPassphrase(path, passphrase string, dropUnopened bool) (agent.Report, error) {
	return s.convert(path, consenting(dropUnopened, func(ctx context.Context, shown *agent.Agent, progress agent.Progress) error {
		return shown.ChangeWraps(ctx, agent.WrapChange{Passphrase: secret.Hide(passphrase)}, progress)
	}))
}

// DiscardPrivate deletes what is encrypted, for a lost passphrase.
func (s *PrivateService) DiscardPrivate(path string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		shown.LockPrivate()
		s.sessions.dropLocked()
		return shown.DiscardPrivate()
	})
}

// WrapRequest is agent.WrapChange as the dialogs have it.
type WrapRequest struct {
	Passphrase   string `json:"passphrase,omitempty"`
	Escrow       string `json:"escrow,omitempty"`
	AddPhrase    bool   `json:"add_phrase,omitempty"`
	RemovePhrase bool   `json:"remove_phrase,omitempty"`
	RemoveEscrow bool   `json:"remove_escrow,omitempty"`
	BindRelay    string `json:"bind_relay,omitempty"`
	UnbindRelay  string `json:"unbind_relay,omitempty"`
	KeepKey      bool   `json:"keep_key,omitempty"`
	// RelayPassphrase makes this computer's relay key first.
	RelayPassphrase string `json:"relay_passphrase,omitempty"`
}

// ChangeWraps adds, replaces or removes ways in.
func (s *PrivateService) ChangeWraps(path string, authority Authority, request WrapRequest) (agent.Report, error) {
	return s.convertWith(authority, path, func(ctx context.Context, shown *agent.Agent, progress agent.Progress) error {
		if request.RelayPassphrase != "" {
			if err := shown.Source().Profile.MakeRelayKey(secret.Hide(request.RelayPassphrase)); err != nil {
				return err
			}
		}
		return shown.ChangeWraps(ctx, agent.WrapChange{
			Passphrase: optional(request.Passphrase), Escrow: optional(request.Escrow),
			AddPhrase: request.AddPhrase, RemovePhrase: request.RemovePhrase, RemoveEscrow: request.RemoveEscrow,
			BindRelay: request.BindRelay, UnbindRelay: request.UnbindRelay, KeepKey: request.KeepKey,
		}, progress)
	})
}

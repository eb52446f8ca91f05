package agent

import (
	"context"
	"path/filepath"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/private"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// ShareOptions say what a copy holds and who can open it. Share needs exactly
// one of Password, To and NoSecrets.
type ShareOptions struct {
	Password secret.Text
	// To is the recipient's verified contact card.
	To        *identity.Contact
	NoSecrets bool
	// Only are the secrets to include. Empty means all.
	Only []string
	// NoHistory leaves out the conversation, inbox, outbox, audit records, tasks and logs.
	NoHistory bool
	// WithPrivate includes what a private agent has encrypted, under the share password. Otherwise that is left out.
	WithPrivate bool
}

// SharePlan is what a copy would give away, to be shown before it is written.
type SharePlan struct {
	// Secrets go into the copy, sealed. Their names stay readable.
	Secrets []string `json:"secrets"`
	LeftOut []string `json:"left_out"`
	// Readable are the parts that anyone who gets the copy can read.
	Readable []ReadablePart `json:"readable"`
	// Private is history or workspace if the agent has encrypted that much, which stays out of the copy unless asked for.
	Private string `json:"private"`
	// Leaks are keys in those parts. Each needs the sender's agreement.
	Leaks []Leak `json:"leaks"`
}

// PlanShare reads the whole file, and writes nothing.
func (a *Agent) PlanShare(options ShareOptions) (SharePlan, error) {
	return a.PlanShareContext(context.Background(), options, nil)
}

// PlanShareContext is a PlanShare that can be stopped, and counts rows.
func (a *Agent) PlanShareContext(ctx context.Context, options ShareOptions, progress Progress) (SharePlan, error) {
	included, err := includedSecrets(a.state, options)
	if err != nil {
		return SharePlan{}, err
	}
	if options.WithPrivate {
		if err := a.state.RequireUnlocked(); err != nil {
			return SharePlan{}, err
		}
	}
	plan := SharePlan{Secrets: included, LeftOut: a.state.SecretNames(func(row adf.Row) bool { return !isAmong(included, row.Purpose) })}
	if a.state.Privacy != nil {
		plan.Private = map[bool]string{true: "workspace", false: "history"}[a.Privacy().Workspace]
	}
	err = a.view(func(reader *adf.Reader) (err error) {
		plan.Readable, plan.Leaks, err = surveyReadable(ctx, a.state, reader, options.NoHistory, progress)
		return err
	})
	return plan, unlessStopped(ctx, err)
}

func isAmong(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

func includedSecrets(state *custody.State, options ShareOptions) ([]string, error) {
	included := []string{}
	switch {
	case options.NoSecrets && len(options.Only) > 0:
		return nil, fault.New(fault.Usage, "a copy cannot have both no secrets and chosen ones")
	case options.NoSecrets:
		return included, nil
	case len(options.Only) == 0 && slices.ContainsFunc(state.Secrets(), state.AwaitsKey):
		return nil, state.ClosedError()
	case len(options.Only) == 0:
		return state.SecretNames(state.Opens), nil
	}
	for _, name := range options.Only {
		name = StoredName(state.Snapshot, name)
		if _, err := secrets.Hold(state, name); err != nil {
			return nil, err
		}
		included = append(included, name)
	}
	slices.Sort(included)
	return slices.Compact(included), nil
}

// CheckShareTarget says why a copy cannot be written there, so that nobody types a password in vain.
func CheckShareTarget(out string) error { return adf.CheckFree(out) }

// Share writes one self-contained copy under fresh data keys, and returns its
// path. It keeps the agent's DID and has no receipt. The agent's own file is only read.
func (a *Agent) Share(out string, options ShareOptions) (string, error) {
	return a.ShareContext(context.Background(), out, options)
}

// ShareContext is a Share that can be stopped, and then leaves no copy.
func (a *Agent) ShareContext(ctx context.Context, out string, options ShareOptions) (string, error) {
	out, err := filepath.Abs(out)
	if err != nil {
		return "", err
	}
	if err := CheckShareTarget(out); err != nil {
		return "", err
	}
	admit, audience, err := a.admission(options)
	if err != nil {
		return "", err
	}
	var holder *private.Holder
	if options.WithPrivate {
		if !options.Password.Given() {
			return "", fault.New(fault.Usage, "encrypted content can be shared only under a share password")
		}
		made, err := private.NewHolder(options.Password, a.state.Install.Profile.Cost)
		if err != nil {
			return "", err
		}
		holder = &made
	}
	copied, _, err := a.state.Access().Export(ctx, a.Path(), out, func(e *custody.Edit) error {
		if err := e.RequireUsable(a.DID()); err != nil {
			return err
		}
		included, err := includedSecrets(e.State, options)
		if err != nil {
			return err
		}
		if _, err := secrets.Take(e.State, a.ownUse(secrets.Share, out), included...); err != nil {
			return err
		}
		if err := e.Detach(func(name string) bool { return isAmong(included, name) }); err != nil {
			return err
		}
		if err := sharePrivate(e, holder); err != nil {
			return err
		}
		if options.NoHistory {
			e.Tx.ClearHistory()
		}
		return admit(e)
	})
	if err != nil {
		return "", unlessStopped(ctx, err)
	}
	a.logUse("shared", copied.Path, "Shared a copy "+audience+" as "+filepath.Base(out))
	return copied.Path, nil
}

func unlessStopped(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return fault.New(fault.Failed, "stopped, and no copy was written").WithCode("stopped")
	}
	return err
}

// admission is how the recipient gets into the copy's credentials.
func (a *Agent) admission(options ShareOptions) (admit func(*custody.Edit) error, audience string, err error) {
	switch password, card, none := options.Password.Given(), options.To != nil, options.NoSecrets; {
	case password && !card && !none:
		stretched, err := envelope.NewPasswordKey(options.Password, a.state.Install.Profile.Cost)
		return func(e *custody.Edit) error {
			e.AddSharePassword(stretched)
			return nil
		}, "with a password", err
	case card && !password && !none:
		return func(e *custody.Edit) error { return e.AddRecipient(options.To) }, "for " + string(options.To.DID), nil
	case none && !password && !card:
		return func(*custody.Edit) error { return nil }, "without secrets", nil
	default:
		return nil, "", fault.New(fault.Usage, "a copy needs exactly one of a password, a contact card, or no secrets")
	}
}

// Package setup is how an owner builds an agent: its instructions, files, tools and filters.
//
// Each change is one transaction that ends with a new receipt, so none leads to a review. One that the
// owner may not have meant is not made: it returns its concerns, and is made when they come back as agreed.
package setup

import (
	"errors"
	"fmt"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/internal/custody"
	"keyward/backend/secrets"
)

// Outcome is how a change ended.
type Outcome struct {
	// Concerns are whole sentences. If there are any, nothing was changed.
	Concerns []string     `json:"concerns"`
	Report   agent.Report `json:"report"`
	// Version is that of the document that was saved.
	Version string `json:"version"`
}

// edit is a transaction, and what the owner should hear before it commits.
type edit struct {
	*custody.Edit
	concerns []string
	search   *secrets.Search
}

var errUnagreed = errors.New("the owner has not agreed")

func change(a *agent.Agent, agreed []string, do func(*edit) error) (Outcome, error) {
	state, err := a.Source().Read()
	if err != nil {
		return Outcome{}, err
	}
	var concerns []string
	_, report, err := state.Change(func(inner *custody.Edit) error {
		if err := inner.RequireUsable(a.DID()); err != nil {
			return err
		}
		e := &edit{Edit: inner}
		if err := do(e); err != nil {
			return err
		}
		if concerns = e.concerns; slices.ContainsFunc(concerns, func(concern string) bool { return !slices.Contains(agreed, concern) }) {
			return errUnagreed
		}
		return nil
	})
	if errors.Is(err, errUnagreed) {
		return Outcome{Concerns: concerns, Report: custody.NewReport()}, nil
	}
	return Outcome{Report: report}, err
}

func view(a *agent.Agent, read func(*custody.State, *adf.Reader) error) error {
	state, err := a.Source().Read()
	if err != nil {
		return err
	}
	return state.View(func(reader *adf.Reader) error { return read(state, reader) })
}

func (e *edit) concern(format string, args ...any) {
	e.concerns = append(e.concerns, fmt.Sprintf(format, args...))
}

// lookForSecrets names each secret whose value is about to be stored outside its seal.
func (e *edit) lookForSecrets(place string, content []byte) {
	if e.search == nil {
		e.search = new(secrets.NewSearch(e.State))
	}
	for _, name := range e.search.In(content) {
		e.concern("The value of the secret %.200q is in %s. There it is not sealed as a secret, and can leave with a copy of the agent.",
			name, place)
	}
}

// requireFilesOpen fails if the agent's files are encrypted under a key that is away, or that someone else has.
func (e *edit) requireFilesOpen() error {
	if sealing := e.Sealing(); max(sealing.Now, sealing.Before) == adf.Workspace {
		return e.RequireRunnable()
	}
	return nil
}

// Package secrets is the only way to a secret's bytes. Take checks a use against what
// the owner has granted, records it, and only then hands the value over. What must
// know the values without using them, the redactor and the leak search, lives here too.
package secrets

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/text/unicode/norm"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/backend/secret"
)

// Use is why secrets are wanted, and where they go.
type Use struct {
	Purpose Purpose
	// Destination is recorded, so it holds no secret: an origin, a program or a file.
	Destination string
	// Server is the name of the MCP server, for that purpose.
	Server string
	// Request is the one that the secrets go with, for a tie to some methods or paths.
	Request *http.Request
	// Tally, if set, counts a flood of uses where the record would get a line for each.
	Tally *Tally
	// Grants stand in for the receipt's, where a daemon holds more in memory.
	Grants *receipt.Grants
	// Warn marks a use as the owner's own, which goes ahead if it cannot be recorded. Any other use then fails.
	Warn func(sentence string)
}

// ErrNotRecorded is in the error of a use that was allowed, and failed only for want of a record.
var ErrNotRecorded = errors.New("the use of a secret could not be recorded, so it was not made")

// Take hands over the secrets with exactly these names: all of them, or none.
func Take(state *custody.State, use Use, names ...string) ([]secret.Text, error) {
	held := make([]Held, len(names))
	for i, name := range names {
		var err error
		if held[i], err = Hold(state, name); err != nil {
			return nil, err
		}
	}
	return handOver(state, use, held)
}

// TakeOne is Take for a single secret.
func TakeOne(state *custody.State, use Use, name string) (secret.Text, error) {
	held, err := Hold(state, name)
	if err != nil {
		return secret.Text{}, err
	}
	return held.take(use)
}

func handOver(state *custody.State, use Use, held []Held) ([]secret.Text, error) {
	names, values := make([]string, len(held)), make([]secret.Text, len(held))
	for i, one := range held {
		if !use.grants(state, one.row) {
			return nil, fault.New(fault.Refused, "the secret %.200q may not go to %.200s", one.row.Purpose, use.Destination)
		}
		names[i], values[i] = one.recordedName(), one.value
	}
	switch err := record(state, use, names); {
	case err == nil:
	case use.Warn != nil:
		use.Warn("This use is missing from the record: " + err.Error() + ".")
	default:
		return nil, fmt.Errorf("%w: %w", ErrNotRecorded, err)
	}
	return values, nil
}

// StoredName is the name under which a typed one is stored: itself if the
// agent has it, and otherwise without the spaces and the accent forms that typing adds.
func StoredName(agent *adf.Snapshot, typed string) string {
	if _, found := agent.Row(typed); found {
		return typed
	}
	return norm.NFC.String(strings.TrimSpace(typed))
}

// Find looks up a secret's row, which is still sealed.
func Find(state *custody.State, name string) (adf.Row, error) {
	if err := CheckName(name); err != nil {
		return adf.Row{}, err
	}
	row, found := state.Row(name)
	if !found {
		return row, missing(state, name)
	}
	return row, nil
}

func missing(state *custody.State, name string) error {
	var sets []profile.Dropped
	if state.Install != nil {
		sets, _ = state.Install.Profile.DroppedFrom(state.ID()) // the secret is not in the agent either way
	}
	for _, set := range sets {
		if _, kept := set.Sealed[name]; kept {
			return fault.New(fault.Failed, "%.200q was set aside from %s, because no key of yours opened it", name, state.FileName()).
				WithCode(fault.NotFound).WithHint("It is kept on this computer, still sealed.").WithCure("restore it", "secret restore")
		}
	}
	return fault.New(fault.Failed, "%s has no secret named %.200q", state.FileName(), name).WithCode(fault.NotFound).
		WithHint("Capitals count.").WithCure("see the names", "secret list")
}

// CheckName refuses the names of key material.
func CheckName(name string) error {
	if custody.IsSecret(name) {
		return nil
	}
	return fault.New(fault.Refused, "names that begin with crypto: are the agent's own keys").
		WithHint("They cannot be read or set as secrets.")
}

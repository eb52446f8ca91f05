package agent

import (
	"slices"
	"strings"
	"unicode"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// Secret describes a stored secret. It never holds the value.
type Secret struct {
	Name       string `json:"name"`
	CodeAccess bool   `json:"code_access"`
	// State is sealed, plain, locked (its password is still needed) or damaged.
	State string `json:"state"`
	// NeverForCode is set for token stores and credential files, which agent code may not read.
	NeverForCode bool `json:"never_for_code"`
}

// Secrets lists them by name.
func (a *Agent) Secrets() []Secret {
	listed := []Secret{}
	for _, row := range a.state.Secrets() {
		state := "sealed"
		switch {
		case custody.IsPlain(row):
			state = "plain"
		case a.state.AwaitsKey(row):
			state = "locked"
		case !a.state.Opens(row):
			state = "damaged"
		}
		listed = append(listed, Secret{
			Name: row.Purpose, CodeAccess: row.CodeAccess, State: state, NeverForCode: NeverForCode(row.Purpose),
		})
	}
	return listed
}

// NeverForCode marks token stores and credential files.
func NeverForCode(name string) bool { return secrets.NeverForCode(name) }

// Reveal opens a secret for its owner, and records that in the profile.
func (a *Agent) Reveal(name string) (secret.Text, error) {
	return secrets.TakeOne(a.state, a.ownUse(secrets.Reveal, "you"), StoredName(a.state.Snapshot, name))
}

// SecretsFor opens secrets that are to be handed to a program: all of them, or none.
func (a *Agent) SecretsFor(program string, names []string) ([]secret.Text, error) {
	stored := make([]string, len(names))
	for i, name := range names {
		stored[i] = StoredName(a.state.Snapshot, name)
	}
	return secrets.Take(a.state, a.ownUse(secrets.Exec, program), stored...)
}

func (a *Agent) ownUse(purpose secrets.Purpose, destination string) secrets.Use {
	return secrets.Use{Purpose: purpose, Destination: destination, Warn: a.note}
}

// SecretUse is one time that a secret was handed over. It never holds the value.
type SecretUse = profile.SecretUse

// SecretUses is this computer's record of one secret, deleted or not, or of all for the empty name. It is newest first.
func (a *Agent) SecretUses(name string) ([]SecretUse, error) {
	uses, err := secrets.Uses(a.state)
	if err != nil || name == "" {
		return uses, err
	}
	name = StoredName(a.state.Snapshot, name)
	if uses = slices.DeleteFunc(uses, func(use SecretUse) bool { return use.Name != name }); len(uses) == 0 {
		_, err = secrets.Find(a.state, name) // a mistyped name must not pass for one that was never used
	}
	return uses, err
}

// StoredName is the name under which a typed one is stored: itself if the
// agent has it, and otherwise without the spaces and the accent forms that typing adds.
func StoredName(agent *adf.Snapshot, typed string) string { return secrets.StoredName(agent, typed) }

func findSecret(state *custody.State, typed string) (adf.Row, error) {
	return secrets.Find(state, StoredName(state.Snapshot, typed))
}

// CleanValue turns typed, piped or pasted input into a secret. One line loses
// its line ending; several, such as a PEM file, keep theirs.
func CleanValue(input []byte) (secret.Text, error) {
	value, err := text.Decode(input)
	if err != nil {
		return secret.Text{}, fault.New(fault.Refused, "the value cannot be read as text: %w", err)
	}
	if strings.TrimSpace(value) == "" {
		return secret.Text{}, fault.New(fault.Refused, "the value is empty").
			WithHint("Nothing was stored.").WithCure("store exactly what is given", "--raw")
	}
	if line := text.TrimLineEnding(value); !strings.Contains(line, "\n") {
		value = line
	}
	return secret.Hide(value), nil
}

// CleanValueFor is CleanValue for the secret with this name. A provider's key also loses what came along with a copy.
func CleanValueFor(name string, input []byte) (secret.Text, error) {
	value, err := CleanValue(input)
	if err != nil || !secrets.IsProviderKey(strings.TrimSpace(name)) {
		return value, err
	}
	return secrets.CleanProviderKey(value)
}

// IsPadded reports whether a value comes with what a careless copy picks up: an invisible character anywhere, or space around one line.
func IsPadded(value secret.Text) bool {
	core := strings.TrimFunc(value.Reveal(), func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) })
	hides := func(r rune) bool { return r == '\u00a0' || (text.Unsafe(r) && !unicode.IsSpace(r)) }
	return (core != value.Reveal() && !strings.ContainsAny(core, "\r\n")) || strings.ContainsFunc(value.Reveal(), hides)
}

// SetSecret adds or replaces a secret with exactly this value. Code cannot read a new one.
func (a *Agent) SetSecret(name string, value secret.Text) error {
	return a.change(func(e *custody.Edit) error {
		keepAddress(e, StoredName(e.Snapshot, name))
		return PutSecret(e, name, value)
	})
}

// ReplaceSecret is SetSecret for one that must exist already.
func (a *Agent) ReplaceSecret(name string, value secret.Text) error {
	return a.change(func(e *custody.Edit) error {
		if _, err := findSecret(e.State, name); err != nil {
			return err
		}
		return PutSecret(e, name, value)
	})
}

// PutSecret is SetSecret inside an edit.
func PutSecret(e *custody.Edit, typed string, value secret.Text) error {
	name := StoredName(e.Snapshot, typed)
	if err := checkSecret(e.State, name, value); err != nil {
		return err
	}
	if _, exists := e.Row(name); exists {
		e.Log("secret_replaced", name, "Replaced the secret %s", name)
	} else {
		e.Log("secret_added", name, "Added the secret %s", name)
	}
	return e.PutSecret(name, value)
}

func checkSecret(state *custody.State, name string, value secret.Text) error {
	const maxName = 1024
	switch _, exists := state.Row(name); {
	case !exists && (!isPlainLine(name) || len(name) > maxName):
		return fault.New(fault.Refused, "a secret's name must be one line of visible characters, at most %d bytes long", maxName).
			WithHint("A provider's key is named like provider:openai:apiKey.")
	case len(value.Reveal()) > adf.MaxSecretSize:
		return fault.New(fault.Refused, "the value is past the limit of 1 MiB for one secret").WithHint("Nothing was stored.")
	}
	return secrets.CheckName(name)
}

// DeleteSecret removes a secret, and its bytes from the file.
func (a *Agent) DeleteSecret(name string) error {
	return a.change(func(e *custody.Edit) error {
		row, err := findSecret(e.State, name)
		if err != nil {
			return err
		}
		e.DeleteRow(row.Purpose)
		e.Log("secret_deleted", row.Purpose, "Deleted the secret %s", row.Purpose)
		return nil
	})
}

// SetCodeAccess says whether the agent's code may read a secret.
func (a *Agent) SetCodeAccess(name string, allowed bool) error {
	return a.change(func(e *custody.Edit) error {
		row, err := findSecret(e.State, name)
		if err != nil {
			return err
		}
		if allowed && NeverForCode(row.Purpose) {
			return fault.New(fault.Refused, "agent code may never read an MCP server's tokens or credential files").
				WithHint("Store what the code needs as a secret of its own.")
		}
		row.CodeAccess = allowed
		e.PutRow(row)
		if allowed {
			e.Log("code_access_granted", row.Purpose, "Let the agent's code read %s", row.Purpose)
		} else {
			e.Log("code_access_withdrawn", row.Purpose, "Stopped the agent's code from reading %s", row.Purpose)
		}
		return nil
	})
}

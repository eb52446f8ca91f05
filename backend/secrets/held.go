package secrets

import (
	"crypto/subtle"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
)

// Held is a secret that opens, and is still behind the door. Holding one is no use of it.
type Held struct {
	secret.Redacted
	state *custody.State
	row   adf.Row
	value secret.Text
	// lent is set for this computer's key for a provider.
	lent bool
}

// Hold says why a secret cannot be used: it is missing, locked or damaged.
func Hold(state *custody.State, name string) (Held, error) {
	row, err := Find(state, name)
	if err != nil {
		return Held{}, err
	}
	value, opens := state.SecretBytes(row)
	switch {
	case opens:
		return Held{state: state, row: row, value: secret.Hide(string(value))}, nil
	case state.AwaitsKey(row):
		return Held{}, state.ClosedError()
	default:
		return Held{}, fault.New(fault.Refused, "the secret %.200q is damaged", name).
			WithHint("The other secrets are not affected. Set this one again, or take it from a backup of the file.")
	}
}

// HoldLent is Hold for the key that this computer lends its agents for a provider. It is empty if there is none.
func HoldLent(state *custody.State, provider string) (Held, error) {
	value, err := state.Install.ProviderKey(provider)
	return Held{state: state, row: adf.Row{Purpose: ProviderKeyName(provider)}, value: value, lent: true}, err
}

// Unchosen says why a secret admits nobody, if it is stored and its owner did not set it. Otherwise it is nil.
func Unchosen(state *custody.State, name string) *fault.Error {
	if row, stored := state.Row(name); !stored || state.IsChosen(row) {
		return nil
	}
	return fault.New(fault.Refused, "the secret %.200q of %s admits nobody, because its owner did not set it", name, state.FileName()).
		WithHint("It came with the file, or another program or the agent stored it. So someone else may have chosen it.")
}

// ProviderKeyName is the name of an agent's own key for a provider.
func ProviderKeyName(provider string) string { return "provider:" + provider + ":apiKey" }

// Empty reports whether the value has no bytes.
func (h Held) Empty() bool { return h.value.Reveal() == "" }

// Equal reports whether two secrets have one value.
func (h Held) Equal(other Held) bool {
	return subtle.ConstantTimeCompare([]byte(h.value.Reveal()), []byte(other.value.Reveal())) == 1
}

// ForProvider hands a key over for one request to a model.
func (h Held) ForProvider(origin string) (secret.Text, error) {
	var err error
	if h.value, err = forSending(h.value); err != nil {
		return secret.Text{}, err
	}
	return h.take(Use{Purpose: Provider, Destination: origin})
}

func (h Held) take(use Use) (secret.Text, error) {
	values, err := handOver(h.state, use, []Held{h})
	if err != nil {
		return secret.Text{}, err
	}
	return values[0], nil
}

func (h Held) recordedName() string {
	if h.lent {
		return h.row.Purpose + " (this computer's)"
	}
	return h.row.Purpose
}

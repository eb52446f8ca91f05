package agent

import (
	"maps"
	"slices"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// Dropped names the secrets that left this agent because no key opened them.
func (a *Agent) Dropped() ([]string, error) {
	sets, err := a.state.Install.Profile.DroppedFrom(a.state.ID())
	names := []string{}
	for _, set := range sets {
		names = slices.AppendSeq(names, maps.Keys(set.Sealed))
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// RestoreDropped brings back those that a phrase imported since, or their share
// password, now opens. A name that has another value by now gets ".restored" added.
func (a *Agent) RestoreDropped(sharePassword secret.Text) (restored []string, err error) {
	sets, err := a.state.Install.Profile.DroppedFrom(a.state.ID())
	if err != nil {
		return nil, err
	}
	if len(sets) == 0 {
		return nil, fault.New(fault.Failed, "no secrets were dropped from %s on this computer", a.state.FileName()).WithCode(fault.NotFound)
	}
	failure := error(fault.New(fault.Locked, "no key of yours opens the dropped secrets").
		WithHint("Import the phrase that they were sealed with, or give their share password."))
	for _, set := range sets {
		key, err := a.state.OpenDropped(set, sharePassword)
		if err != nil {
			failure = err
		}
		if key == nil {
			continue
		}
		names, err := a.restore(set, key.Open)
		if restored = append(restored, names...); err != nil {
			return restored, err
		}
	}
	if len(restored) == 0 {
		return nil, failure
	}
	return restored, nil
}

func (a *Agent) restore(set profile.Dropped, open func(sealed []byte) ([]byte, bool)) (names []string, err error) {
	err = a.change(func(e *custody.Edit) error {
		names = nil
		for _, name := range slices.Sorted(maps.Keys(set.Sealed)) {
			value, opens := open(set.Sealed[name])
			if !opens {
				e.Note("The dropped secret %s is damaged.", name)
				continue
			}
			name = freeName(e.State, name, string(value))
			if err := e.PutSecret(name, secret.Hide(string(value))); err != nil {
				return err
			}
			e.Log("secret_restored", name, "Restored the secret %s", name)
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(names) < len(set.Sealed) {
		return names, nil
	}
	return names, a.state.Install.Profile.ForgetDropped(set)
}

func freeName(state *custody.State, name, value string) string {
	for {
		row, taken := state.Row(name)
		if current, opens := state.Keys.Open(row); !taken || (opens && string(current) == value) {
			return name
		}
		name += ".restored"
	}
}

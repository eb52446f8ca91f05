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
		opened, err := a.state.OpenForRestore(set, sharePassword)
		if err != nil {
			failure = err
		}
		if opened == nil {
			continue
		}
		names, err := a.restore(set, opened)
		if restored = append(restored, names...); err != nil {
			return restored, err
		}
	}
	if len(restored) == 0 {
		return nil, failure
	}
	return restored, nil
}

func (a *Agent) restore(set profile.Dropped, opened *custody.OpenedDropped) (names []string, err error) {
	err = a.change(func(e *custody.Edit) (err error) {
		names, err = e.Restore(opened)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(names) < len(set.Sealed) {
		return names, nil
	}
	return names, a.state.Install.Profile.ForgetDropped(set)
}

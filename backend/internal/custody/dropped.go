package custody

import (
	"bytes"
	"maps"
	"slices"

	"keyward/backend/envelope"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// DropCredentials removes a closed credentials envelope and its secrets, which
// are first kept, still sealed, in the profile.
func (e *Edit) DropCredentials() error {
	if names := e.Stranded(); len(names) > 0 {
		dropped := profile.Dropped{
			AgentID: e.ID(), AgentName: e.Name(),
			Descriptor: string(e.Envelopes[envelope.Credentials].Marshal()), Sealed: map[string][]byte{},
		}
		for _, name := range names {
			row, _ := e.Row(name)
			dropped.Sealed[name] = row.Value
			e.DeleteRow(name)
		}
		if err := e.Install.Profile.KeepDropped(dropped); err != nil {
			return err
		}
		e.Report.Dropped = names
		e.Log("secrets_dropped", "", "Removed %s that no key opened", text.Count(len(names), "secret"))
	}
	delete(e.Envelopes, envelope.Credentials)
	return nil
}

// OpenedDropped is secrets that DropCredentials kept, with the key that only Restore can use.
type OpenedDropped struct {
	sealed map[string][]byte
	key    *envelope.DataKey
}

// OpenDropped tries this install's keys, and then the password, on them. It gives nil if none fits.
// Like Keys, it is exported for other programs.
func (s *State) OpenDropped(dropped profile.Dropped, password secret.Text) (*envelope.DataKey, error) {
	descriptor, err := envelope.ParseDescriptor(envelope.Credentials, []byte(dropped.Descriptor))
	if err != nil {
		return nil, err
	}
	key, err := (&State{Install: s.Install}).unwrap(descriptor)
	if key == nil && err == nil && password.Given() && descriptor.State(nil) == envelope.Locked {
		return descriptor.UnwrapPassword(password)
	}
	return key, err
}

// OpenForRestore is OpenDropped without handing out the key.
func (s *State) OpenForRestore(dropped profile.Dropped, password secret.Text) (*OpenedDropped, error) {
	key, err := s.OpenDropped(dropped, password)
	if key == nil {
		return nil, err
	}
	return &OpenedDropped{dropped.Sealed, key}, nil
}

// Restore seals them into the agent again, and returns their names. A name that has another value by now gets ".restored" added.
func (e *Edit) Restore(dropped *OpenedDropped) (names []string, _ error) {
	for _, name := range slices.Sorted(maps.Keys(dropped.sealed)) {
		value, opens := dropped.key.Open(dropped.sealed[name])
		if !opens {
			e.Note("The dropped secret %s is damaged.", name)
			continue
		}
		name = e.freeName(name, value)
		_, stored := e.Row(name)
		unchosen := !stored || e.unchosen[name] // anyone can seal a value for the owner
		if err := e.PutSecret(name, secret.Hide(string(value))); err != nil {
			return nil, err
		}
		e.unchosen[name] = unchosen
		e.Log("secret_restored", name, "Restored the secret %s", name)
		names = append(names, name)
	}
	return names, nil
}

func (s *State) freeName(name string, value []byte) string {
	for {
		row, taken := s.Row(name)
		if current, opens := s.Keys.Open(row); !taken || (opens && bytes.Equal(current, value)) {
			return name
		}
		name += ".restored"
	}
}

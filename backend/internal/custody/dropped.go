package custody

import (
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
			AgentID: e.ID(), AgentName: e.Name(), Descriptor: string(e.Envelopes[envelope.Credentials].Marshal()), Sealed: map[string][]byte{},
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

// OpenDropped tries this install's keys on secrets that DropCredentials kept. It gives nil if none fits.
func (s *State) OpenDropped(dropped profile.Dropped, password secret.Text) (*envelope.DataKey, error) {
	descriptor, err := envelope.ParseDescriptor(envelope.Credentials, []byte(dropped.Descriptor))
	if err != nil {
		return nil, err
	}
	key, err := (&State{Install: s.Install}).unwrap(descriptor)
	if key == nil && err == nil && password.Given() && descriptor.HasPassword() {
		return descriptor.UnwrapPassword(password)
	}
	return key, err
}

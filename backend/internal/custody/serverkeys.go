package custody

import (
	"slices"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/secret"
)

// ServerKeys are the keys that the entries of MCP servers have in clear.
func (s *State) ServerKeys() (keys []config.PlainKey) {
	for _, server := range s.Settings().Servers {
		keys = append(keys, server.PlainKeys()...)
	}
	return keys
}

// Holds reports whether a secret has this value.
func (s *State) Holds(name string, value secret.Text) bool {
	row, stored := s.Row(name)
	current, opens := s.Keys.Open(row)
	return stored && opens && string(current) == value.Reveal()
}

// secretFor names the secret that a server would read a key from, if it can have one. taken is set if that has another value.
func (s *State) secretFor(settings *config.Settings, key config.PlainKey) (name string, taken bool) {
	names := settings.NamesFor(key)
	for _, name := range names {
		if _, stored := s.Row(name); stored {
			return name, !s.Holds(name, key.Value)
		}
	}
	if own := config.SecretName(key.Server, key.Variable); slices.Contains(names, own) {
		return own, false
	}
	return "", false
}

// owesSealing is true of a key that can be sealed with no loss: of another secret, or of the entry's use in ADF Studio.
func (s *State) owesSealing(settings *config.Settings, key config.PlainKey) bool {
	name, taken := s.secretFor(settings, key)
	return key.Portable() && name != "" && !taken && s.Keys.holdsKeyOf(s.homeOf(name))
}

func (s *State) hasKeysToSeal() bool {
	return slices.ContainsFunc(s.ServerKeys(), func(key config.PlainKey) bool { return s.owesSealing(s.Settings(), key) })
}

// SealServerKey moves a key from its entry into a secret. It never replaces another value.
func (e *Edit) SealServerKey(key config.PlainKey) error {
	switch name, taken := e.secretFor(e.Settings(), key); {
	case name == "":
		return fault.New(fault.Refused, "the MCP server %.100q could not be given %.100q as a secret", key.Server, key.Variable).
			WithHint("Give the server a name that no other has as its name or package, and variables without a colon.")
	case taken:
		return fault.New(fault.Failed, "the secret %.200q has another value than the one in the server's entry", name).
			WithCode(fault.Exists).
			WithHint("Delete the secret, or take the key out of the entry.")
	default:
		return e.sealAs(name, key)
	}
}

func (e *Edit) sealAs(name string, key config.PlainKey) error {
	if err := e.PutSecret(name, key.Value); err != nil {
		return err
	}
	e.MarkUnchosen(name) // it was in clear, where anyone could write
	config.TakeOut(e.Config, key)
	e.Log("secrets_sealed", name, "Sealed a key of the MCP server %.100s as the secret %.200s", key.Server, name)
	e.Note("A key that the entry of the MCP server %.100s had in clear is now the sealed secret %.200s.", key.Server, name)
	return nil
}

// sealServerKeys ends every edit that is signed, however a key came into an entry.
func (e *Edit) sealServerKeys() error {
	isAmong := func(keys []config.PlainKey, key config.PlainKey) bool {
		return slices.ContainsFunc(keys, func(other config.PlainKey) bool { return other.Value.Reveal() == key.Value.Reveal() })
	}
	settings := e.Settings()
	for _, key := range e.ServerKeys() {
		name, taken := e.secretFor(settings, key)
		// Writing a new key into the entry is how its owner replaces the old one, but never another server's.
		shared := taken && slices.ContainsFunc(settings.Servers, func(other config.Server) bool {
			return other.Name != key.Server && other.IsGiven(name)
		})
		replaces := taken && !shared && key.Portable() && !isAmong(e.began.serverKeys, key) && e.Keys.holdsKeyOf(e.homeOf(name))
		if replaces || e.owesSealing(settings, key) {
			if err := e.sealAs(name, key); err != nil {
				return err
			}
		}
	}
	left := e.ServerKeys()
	for _, key := range e.began.serverKeys {
		if !isAmong(left, key) {
			if err := e.Tx.Blank(key.Value.Reveal()); err != nil {
				return err
			}
		}
	}
	return nil
}

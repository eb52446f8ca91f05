package custody

import (
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/secret"
)

// SharedKey is a data key that a share password has opened, and that only Adopt can use.
type SharedKey struct {
	key        *envelope.DataKey
	descriptor string
}

// OpenWithSharePassword is slow, and so comes before the file is opened for writing.
func (s *State) OpenWithSharePassword(password secret.Text) (*SharedKey, error) {
	credentials := s.Envelopes[envelope.Credentials]
	key, err := credentials.UnwrapPassword(password)
	if err != nil {
		return nil, err
	}
	return &SharedKey{key, string(credentials.Marshal())}, nil
}

// Adopt opens the credentials with that key, if they are closed and are still those that it came from.
func (e *Edit) Adopt(shared *SharedKey) (adopted bool) {
	credentials := e.Envelopes[envelope.Credentials]
	if shared == nil || e.CredentialsOpen() || credentials == nil || string(credentials.Marshal()) != shared.descriptor {
		return false
	}
	e.Keys.Credentials = shared.key
	return true
}

// AddSharePassword lets a password open the credentials, which must be open.
func (e *Edit) AddSharePassword(password *envelope.PasswordKey) {
	e.Envelopes[envelope.Credentials].AddPassword(e.Keys.Credentials, password)
}

// AddRecipient lets another owner open them.
func (e *Edit) AddRecipient(contact *identity.Contact) error {
	_, err := e.Envelopes[envelope.Credentials].Wrap(e.Keys.Credentials, envelope.OwnerSlot, string(contact.DID), contact.Key)
	return err
}

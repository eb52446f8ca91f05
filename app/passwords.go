package app

import (
	"keyward/backend/secret"
	"keyward/internal/passphrase"
	"keyward/internal/passphrase/strength"
)

// PasswordsService is behind every field for a new password.
type PasswordsService struct{}

// RatePassword is for the strength meter.
func (s *PasswordsService) RatePassword(password string) (strength.Rating, error) {
	return guard(func() (strength.Rating, error) { return strength.Rate(secret.Hide(password)), nil })
}

// GeneratePassword suggests a strong one.
func (s *PasswordsService) GeneratePassword() (string, error) {
	return guard(func() (string, error) {
		generated, err := passphrase.Generate()
		return generated.Reveal(), err
	})
}

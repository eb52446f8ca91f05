package keystore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
	"keyward/backend/secret"
)

// plainStore keeps each item in a file that only its owner can read.
type plainStore struct{ folder string }

func (s plainStore) path(item string) string { return filepath.Join(s.folder, filepath.Base(item)) }

func (s plainStore) Get(item string) (secret.Text, error) {
	content, err := os.ReadFile(s.path(item))
	if errors.Is(err, fs.ErrNotExist) {
		return secret.Text{}, missing(s.folder)
	}
	if err != nil {
		return secret.Text{}, fault.New(fault.Locked, "cannot read your keys: %w", err).WithCode(fault.KeyStoreLocked).
			WithHint("Check who may read %s, and try again.", s.folder)
	}
	return secret.Hide(string(content)), nil
}

func (s plainStore) Set(item string, value secret.Text) error {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	return durable.Create(s.path(item), strings.NewReader(value.Reveal()))
}

// Delete also takes the item of a Set that was killed before it had its name. The profile's lock keeps out any that is under way.
func (s plainStore) Delete(item string) error {
	durable.RemoveTemporaries(s.folder, 0)
	if err := os.Remove(s.path(item)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

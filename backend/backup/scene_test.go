//go:build unix

package backup

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

const words = "legal winner thank year wave sausage worth useful legal winner thank yellow"

// computer has a profile, and a folder for agents.
type computer struct {
	t *testing.T
	Person
	folder string
}

func tempFolder(t *testing.T) string { return Must(filepath.EvalSymlinks(t.TempDir())) }

// freshComputer has no identity, and its folder does not exist yet.
func freshComputer(t *testing.T) computer {
	return computer{t, Person{Profile: ProfileAt(tempFolder(t))}, filepath.Join(tempFolder(t), "Agents")}
}

func newComputer(t *testing.T) computer {
	t.Parallel()
	return freshComputer(t).setUp()
}

func (c computer) setUp() computer {
	OK(c.t, c.Import(Phrase(words), profile.ImportOptions{}))
	OK(c.t, os.Mkdir(c.folder, 0o700))
	Must(fleet.Of(c.Profile).Track(c.folder))
	return c
}

func (c computer) at(name string) string { return filepath.Join(c.folder, name) }

func (c computer) backUp() Made { return Must(Create(c.t.Context(), c.Me(), c.t.TempDir(), nil)) }

func typing(phrase string) func() (identity.Phrase, error) {
	return func() (identity.Phrase, error) { return Phrase(phrase), nil }
}

func (c computer) tryRestore(archive, folder string) (Outcome, error) {
	opened, err := Open(c.t.Context(), c.Profile, archive, typing(words), nil)
	if err != nil {
		return Outcome{}, err
	}
	defer opened.Close()
	return opened.Restore(c.t.Context(), folder, profile.ImportOptions{}, nil)
}

func (c computer) restore(made Made) Outcome { return Must(c.tryRestore(made.Path, c.folder)) }

func (c computer) expectSecret(path, name, want string) {
	c.t.Helper()
	equal(c.t, name+" in "+filepath.Base(path), Readable(c.Open(c.t, path))[name], want)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func write(t *testing.T, path, content string) {
	OK(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

func read(path string) string { return string(Must(os.ReadFile(path))) }

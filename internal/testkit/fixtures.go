package testkit

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"keyward/backend/identity"
	"keyward/backend/profile"
)

// Root is the top of the repository.
func Root() string {
	for folder := Must(os.Getwd()); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	panic("testkit: not inside the repository")
}

func outsidePath(parts ...string) string {
	return filepath.Join(append([]string{cmp.Or(os.Getenv("KEYWARD_SHARED"), filepath.Join(Root(), "..", "shared"))}, parts...)...)
}

// HasOutside reports whether one of the test files that are kept beside the repository is there.
func HasOutside(t testing.TB, parts ...string) bool {
	t.Helper()
	_, err := os.Stat(outsidePath(parts...))
	if err != nil && os.Getenv("KEYWARD_REQUIRE_FIXTURES") != "" {
		t.Fatal(err)
	}
	return err == nil
}

// HasStudioFiles reports whether Fixture gives ADF Studio's own files.
func HasStudioFiles(t testing.TB) bool { return HasOutside(t, "fixtures", "adf") }

// Outside is the path of published vectors, or of what another program wrote. Without it the test is skipped.
func Outside(t testing.TB, parts ...string) string {
	t.Helper()
	if !HasOutside(t, parts...) {
		t.Skipf("compares Keyward with what others wrote, which a test cannot make: it needs %s", outsidePath(parts...))
	}
	return outsidePath(parts...)
}

// LoadJSON reads a file below fixtures into target.
func LoadJSON(t testing.TB, target any, parts ...string) {
	t.Helper()
	OK(t, json.Unmarshal(Must(os.ReadFile(Outside(t, append([]string{"fixtures"}, parts...)...))), target))
}

// Fixture copies a file that ADF Studio wrote, and any log beside it, into a folder. Without those files it writes a Lookalike.
func Fixture(t testing.TB, name, folder string) string {
	t.Helper()
	source, target := outsidePath("fixtures", "adf", name), filepath.Join(folder, name)
	if !HasStudioFiles(t) {
		made := LookalikeOf(name)
		if made.log != nil {
			OK(t, os.WriteFile(target+"-wal", made.log, 0o600))
		}
		OK(t, os.WriteFile(target, made.content, 0o600))
		return target
	}
	if _, err := os.Stat(source + "-wal"); err == nil {
		Copy(t, source+"-wal", target+"-wal")
	}
	return Copy(t, source, target)
}

// StudioPerson is the very install that wrote the fixtures of alice, bob, carol or stranger.
func StudioPerson(t testing.TB, name string) Person {
	t.Helper()
	if !HasStudioFiles(t) {
		return lookalikePerson(t.TempDir(), name)
	}
	var manifest struct {
		Installs map[string]struct {
			Phrase     string
			Signing    []byte `json:"runtime_private_key_pkcs8"`
			Encryption []byte `json:"runtime_enc_private_key_pkcs8"`
		}
	}
	LoadJSON(t, &manifest, "adf", "manifest.json")
	install, p := manifest.Installs[name], ProfileAt(t.TempDir())
	OK(t, p.Import(Phrase(install.Phrase), profile.ImportOptions{Runtime: &profile.Runtime{
		Signing: Must(identity.ParseSigningKey(install.Signing)), Encryption: Must(identity.ParseEncryptionKey(install.Encryption)),
	}}))
	return Person{p}
}

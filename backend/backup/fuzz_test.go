//go:build unix

package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/attest"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

// Whatever a signed backup holds, a restore stays in its folder and the profile, writes over nothing, and leaves a profile that works.
func FuzzRestore(f *testing.F) {
	phrase := Phrase(words)
	owner, blank := phrase.Owner(), Restored(f.TempDir(), phrase).Home
	delegation := attest.Issue(owner.Signing, attest.Statement{Subject: owner.DID(), Role: attest.Runtime}, time.Unix(0, 0))
	f.Add("agents/mine.adf", []byte("theirs"), []byte(`{"identity":{"providers":[{"id":"p","type":"openai"}]}}`))
	f.Add("workspaces/w/link/planted", []byte("text"), []byte("{}"))
	f.Add("profile/agents/a", []byte(`{"paths":["/old"]}`), []byte("{}"))
	f.Add("profile/handles.json/a", []byte("{}"), []byte("{}"))
	f.Add("profile/agents/a/b", []byte("{}"), []byte("{}"))
	f.Fuzz(func(t *testing.T, name string, content, settings []byte) {
		outside := filepath.Join(t.TempDir(), "outside")
		home, folder := ProfileAt(filepath.Join(outside, "home")), filepath.Join(outside, "agents")
		path, mine := filepath.Join(outside, "backup.tar.age"), filepath.Join(folder, "mine.adf")
		var sealed bytes.Buffer
		err := seal(t.Context(), &sealed, owner.Encryption.Recipient(), owner.Signing, func(w *writer) error {
			return errors.Join(w.document(settingsEntry, settings), w.document(keysEntry, []byte(`{"provider_keys":{"p":"sk-one"}}`)),
				w.WriteHeader(&tar.Header{Name: "workspaces/w/link", Typeflag: tar.TypeSymlink, Linkname: outside}),
				w.document(name, content),
				w.document(manifestEntry, encode(manifest{Format: formatVersion, Delegation: delegation.JSON()})))
		})
		if err != nil || strings.Count(name, "..") > 2 { // more could leave the test's folder, if they were ever followed
			return
		}
		OK(t, errors.Join(os.CopyFS(home.Home, os.DirFS(blank)), os.Mkdir(folder, 0o700), os.WriteFile(mine, []byte("mine"), 0o600),
			os.WriteFile(path, sealed.Bytes(), 0o600)))
		OK(t, filepath.WalkDir(home.Home, func(path string, _ os.DirEntry, _ error) error { return os.Chmod(path, 0o700) }))
		defer Unchanged(t, outside)()
		defer Unchanged(t, filepath.Dir(outside))()
		archive, err := Open(t.Context(), home, path, nil, nil)
		if err != nil {
			if string(settings) == "{}" && name == "profile/agents/a" { // or the seeds would prove nothing
				t.Fatalf("a good backup does not open: %v", err)
			}
			return
		}
		defer archive.Close()
		_, _ = archive.Restore(t.Context(), folder, profile.ImportOptions{}, nil) // the same holds of one that stops halfway
		if kept := Must(os.ReadFile(mine)); string(kept) != "mine" {
			t.Errorf("a file that was there now holds %q", kept)
		}
		home = ProfileAt(home.Home)
		install, err := home.Install()
		OK(t, err)
		if now, err := install.Owner(); err != nil || now.DID() != owner.DID() {
			t.Fatalf("the profile has lost its phrase: %v", err)
		}
		_, badPins := home.Pins()
		_, badHandles := home.GivenHandles()
		_, badAgents := home.AllKnown()
		OK(t, errors.Join(badPins, badHandles, badAgents))
	})
}

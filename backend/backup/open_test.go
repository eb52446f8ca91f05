//go:build unix

package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"

	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// forge writes an archive to the test phrase's key, signed by any install.
func forge(t *testing.T, signer *profile.Install, format int, entries ...tar.Header) string {
	var archive bytes.Buffer
	OK(t, seal(t.Context(), &archive, Phrase(words).Owner().Encryption.Recipient(), Must(signer.Runtime()).Signing, func(w *writer) error {
		for _, header := range entries {
			OK(t, w.WriteHeader(&header))
		}
		return w.document(manifestEntry, encode(manifest{Format: format, Delegation: signer.Delegation}))
	}))
	return saved(t, archive.Bytes())
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "backup.tar.age")
	write(t, path, string(content))
	return path
}

func decrypted(path string) []byte {
	return Must(io.ReadAll(Must(age.Decrypt(strings.NewReader(read(path)), Must(identityOf(Phrase(words).Owner().Encryption))))))
}

func encrypted(t *testing.T, plain []byte) string {
	var archive bytes.Buffer
	OK(t, encrypt(&archive, Must(recipientOf(Phrase(words).Owner().Encryption.Recipient())), bytes.NewReader(plain)))
	return saved(t, archive.Bytes())
}

func TestABadArchiveWritesNothing(t *testing.T) {
	c, stranger := newComputer(t), NewPerson(t)
	c.Create(t, c.at("scout.adf"))
	made := c.backUp()
	whole, plain := []byte(read(made.Path)), decrypted(made.Path)
	flipped, borrowed := bytes.Clone(whole), stranger.Me()
	flipped[len(flipped)/2] ^= 1
	borrowed.Delegation = c.Me().Delegation
	var extra bytes.Buffer
	OK(t, tar.NewWriter(&extra).WriteHeader(&tar.Header{Name: "agents/extra.adf"}))
	header := bytes.Index(whole, []byte("\n--- ")) + len("\n--- \n") + 43 + 16
	const cut, unsigned, odd = "cut short or damaged", "none of your computers signed", "no backup has"
	for name, bad := range map[string]struct{ path, words string }{
		"empty":                  {saved(t, nil), "not a backup"},
		"cut in the header":      {saved(t, whole[:60]), cut},
		"cut at a block's end":   {saved(t, whole[:header+64<<10+16]), cut},
		"without its last byte":  {saved(t, whole[:len(whole)-1]), cut},
		"with a bit flipped":     {saved(t, flipped), cut},
		"with Windows' newlines": {saved(t, bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n"))), "as text"},
		"no tar":                 {encrypted(t, bytes.Repeat([]byte("text"), 500)), unsigned},
		"edited": {
			encrypted(t, bytes.Replace(plain, []byte("trackedDirectories"), []byte("trackedDirectorieS"), 1)), unsigned,
		},
		"added to":              {encrypted(t, append(bytes.Clone(plain[:len(plain)-1024]), extra.Bytes()...)), unsigned},
		"a stranger's":          {forge(t, stranger.Me(), 1), unsigned},
		"a borrowed delegation": {forge(t, borrowed, 1), unsigned},
		"newer":                 {forge(t, c.Me(), 2), "newer Keyward"},
		"leading up":            {forge(t, c.Me(), 1, tar.Header{Name: "agents/../../a.adf"}), odd},
		"absolute":              {forge(t, c.Me(), 1, tar.Header{Name: c.at("a.adf")}), odd},
		"a link as an agent":    {forge(t, c.Me(), 1, tar.Header{Name: "agents/a.adf", Typeflag: tar.TypeSymlink, Linkname: "b"}), odd},
		"a link as a workspace": {forge(t, c.Me(), 1, tar.Header{Name: "workspaces/w", Typeflag: tar.TypeSymlink, Linkname: "b"}), odd},
		"a hard link":           {forge(t, c.Me(), 1, tar.Header{Name: "workspaces/w/a", Typeflag: tar.TypeLink, Linkname: "b"}), odd},
	} {
		t.Run(name, func(t *testing.T) {
			next := freshComputer(t)
			_, err := next.tryRestore(bad.path, next.folder)
			Fails(t, err, fault.Refused, bad.words)
			equal(t, "something written", exists(next.folder) || len(Must(os.ReadDir(next.Home))) > 0, false)
		})
	}
}

func TestASignedArchiveReachesNoFurtherThanABackupDoes(t *testing.T) {
	c, outside := newComputer(t), t.TempDir()
	untouched := Unchanged(t, outside)
	_, err := c.tryRestore(forge(t, c.Me(), 1,
		tar.Header{Name: "profile/seats/id"}, tar.Header{Name: "agents/.profile"},
		tar.Header{Name: "workspaces/w/out", Typeflag: tar.TypeSymlink, Linkname: outside}, tar.Header{Name: "workspaces/w/out/file"},
	), c.folder)
	Fails(t, err, fault.Failed, "escapes")
	untouched()
	equal(t, "a seat, or half a workspace", exists(c.Path("seats")) || len(Must(os.ReadDir(c.Path("workspaces")))) > 0, false)
	equal(t, "the agent's name", Must(os.ReadDir(c.folder))[0].Name(), "profile.adf")
}

func TestAnArchiveThatChangesAfterItsCheckLeavesNoHalfFile(t *testing.T) {
	c := newComputer(t)
	c.Create(t, c.at("scout.adf"))
	made := c.backUp()
	whole := read(made.Path)
	for _, swapped := range []string{whole[:len(whole)/2], read(encrypted(t, decrypted(made.Path)))} {
		next, path := freshComputer(t), saved(t, []byte(whole))
		opened := Must(Open(t.Context(), next.Profile, path, typing(words), nil))
		defer opened.Close()
		write(t, path, swapped)
		_, err := opened.Restore(t.Context(), next.folder, profile.ImportOptions{}, nil)
		Fails(t, err, fault.Refused, "cut short or damaged")
		equal(t, "the number of files", len(Must(os.ReadDir(next.folder))), 0)
	}
}

func TestTheManualsStepsOpenABackupWithAge(t *testing.T) {
	if _, err := exec.LookPath("age"); err != nil {
		t.Skip(err)
	}
	c := newComputer(t)
	path := c.Create(t, c.at("scout.adf"), "token", "sk").Path()
	OK(t, c.Me().PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide("sk-provider")))
	manual := read(filepath.Join(Root(), "docs", "guides", "backup.md"))
	steps := regexp.MustCompile("(?s)## Without Keyward.*?```sh\n(.*?)```").FindStringSubmatch(manual)
	shell := exec.Command("sh", "-ec", steps[1])
	shell.Dir, shell.Stdin = filepath.Dir(saved(t, []byte(read(c.backUp().Path)))), strings.NewReader(" "+strings.ToUpper(words)+"\n")
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, Python reads the words from stdin
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	equal(t, "the agent", read(filepath.Join(shell.Dir, "opened/agents/scout.adf")) == read(path), true)
	equal(t, "the provider's key", strings.Contains(read(filepath.Join(shell.Dir, "opened/keys.json")), `"openai": "sk-provider"`), true)
}

// The fuzzer has the owner's public key, as anyone may, so it writes the plain stream.
func FuzzReadIndex(f *testing.F) {
	// Each of the fuzzer's processes makes the seed anew, and must make the same.
	owner, runtime := Phrase(words).Owner(), Phrase(strings.Repeat("abandon ", 11)+"about").Owner().Signing
	delegation := attest.Issue(owner.Signing, attest.Statement{Subject: runtime.DID(), Role: attest.Runtime}, time.Unix(0, 0))
	var seed bytes.Buffer
	digest := sha256.New()
	w := &writer{Writer: tar.NewWriter(io.MultiWriter(digest, &seed)), digest: digest}
	OK(f, w.document("agents/"+strings.Repeat("é", 80)+".adf", []byte("agent")))
	OK(f, w.WriteHeader(&tar.Header{Name: "workspaces/w/link", Typeflag: tar.TypeSymlink, Linkname: "file"}))
	OK(f, w.document(manifestEntry, encode(manifest{Format: formatVersion, Delegation: delegation.JSON()})))
	OK(f, w.sign(runtime))
	Must(readIndex(bytes.NewReader(seed.Bytes()), owner.DID()))
	signedPart, _, _ := bytes.Cut(seed.Bytes(), []byte(signatureEntry+"\x00"))
	f.Add(seed.Bytes())
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, plain []byte) {
		found, err := readIndex(bytes.NewReader(plain), owner.DID())
		for _, agent := range found.agents {
			if !filepath.IsLocal(localName(visible(agent.name))) {
				t.Fatalf("%q leads out of the folder", agent.name)
			}
		}
		if err == nil && !bytes.HasPrefix(plain, signedPart) {
			t.Fatal("it took an archive that the owner did not sign")
		}
	})
}

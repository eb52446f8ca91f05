package pack

import (
	"archive/zip"
	"bytes"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/keystore"
	. "keyward/internal/testkit"
)

type zipped struct {
	name, content string
	// claims is a false size for the directory to state.
	claims uint64
}

func readFile(path string) []byte { return Must(os.ReadFile(path)) }

func unzip(data []byte) (entries []zipped) {
	for _, file := range Must(zip.NewReader(bytes.NewReader(data), int64(len(data)))).File {
		entries = append(entries, zipped{name: file.Name, content: string(Must(io.ReadAll(Must(file.Open()))))})
	}
	return entries
}

func zipOf(entries ...zipped) []byte {
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, entry := range entries {
		header, create := &zip.FileHeader{Name: entry.name}, writer.CreateHeader
		if entry.claims != 0 {
			header.UncompressedSize64, header.CompressedSize64, create = entry.claims, uint64(len(entry.content)), writer.CreateRaw
		}
		Must(io.WriteString(Must(create(header)), entry.content))
	}
	_ = writer.Close()
	return out.Bytes()
}

func readBytes(data []byte) (*Package, error) { return read(bytes.NewReader(data), int64(len(data))) }

func folderWith(t testing.TB, files map[string]string) string {
	folder := t.TempDir()
	for name, content := range files {
		OK(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		OK(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

// draftOf has scripts, given as names and contents.
func draftOf(t testing.TB, version string, scripts ...string) *Draft {
	files, objects := map[string]string{}, []string{}
	for script := range slices.Chunk(scripts, 2) {
		files[script[0]] = script[1]
		objects = append(objects, fmt.Sprintf(`{"type": "script", "name": %[1]q, "path": %[1]q}`, script[0]))
	}
	files[manifestEntry] = fmt.Sprintf(`{"package": "ada.notes", "version": %q, "objects": [%s]}`, version, strings.Join(objects, ","))
	return Must(ReadFolder(folderWith(t, files)))
}

func TestBadArchivesAreRefused(t *testing.T) {
	good := unzip(Must(draftOf(t, "1", "a.js", "one").sign(keyNamed("A"))))
	with := func(more ...zipped) []byte { return zipOf(slices.Concat(good, more)...) }
	many := func(count int, claims uint64, padding int) (entries []zipped) {
		for i := range count {
			entries = append(entries, zipped{name: fmt.Sprint(strings.Repeat("n", padding), i), claims: claims})
		}
		return entries
	}
	manifest := func(old, with string) []byte {
		return zipOf(zipped{name: manifestEntry, content: strings.Replace(good[0].content, old, with, 1)}, good[1], good[2], good[3])
	}
	for _, name := range []string{
		"../a", "a/../b", "/a", `a\b`, "a//b", "./a", "C:/a", "a b", "a\x00", "é", "../", "", strings.Repeat("a", 256),
	} {
		_, err := readBytes(with(zipped{name: name}))
		Fails(t, err, fault.Refused, "not a plain relative path")
	}
	for _, bad := range []struct {
		words string
		data  []byte
	}{
		{"occurs twice", with(good[3])},
		{"occurs twice", with(zipped{name: "PFP.json"})},
		{"occurs twice", manifest("{", `{"vers\u0069on":"9",`)},
		{"surrogate", manifest("{", `{"a":"\ud800",`)},
		{"too large", manifest("{", `{"a":1e999,`)},
		{`"pfp.json" was changed`, manifest(`"version":"1"`, `"version":"2"`)},
		{`"extra" was changed`, with(zipped{name: "extra"})},
		{`"a.js" was changed`, zipOf(good[:3]...)},
		{"no signature.ed25519", zipOf(good[0], good[1], good[3])},
		{"64 MiB", with(zipped{name: "big", claims: maxEntry + 1})},
		{"256 MiB", with(many(5, maxEntry, 0)...)},
		{"10,000", with(many(maxEntries, 0, 0)...)},
		{"10,000", with(many(200, 0, 60_000)...)},
		{"damaged", zipOf(good[0], good[1], good[2], zipped{"a.js", "more than it claims", 3})},
		{"not a zip", with()[:200]},
	} {
		_, err := readBytes(bad.data)
		Fails(t, err, fault.Refused, bad.words)
	}
	// Formatting and folder entries are not signed.
	Must(readBytes(manifest("{", "{\r\n  ")))
	Must(readBytes(with(zipped{name: "folder/"})))
}

func TestEverySpellingIsOneKey(t *testing.T) {
	der := Must(keyNamed("A").DID().SPKI())
	key := keyFromSPKI(der)
	for _, written := range []string{
		" " + formatKey(key) + "\n", formatKey(key)[8:], hex.EncodeToString(key),
		string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})),
	} {
		if !key.Equal(parseKey(written)) {
			t.Errorf("did not read %q", written)
		}
	}
}

func TestVersionOrder(t *testing.T) {
	ordered := []string{
		"0.9", "1.0.0-2", "1.0.0-rc", "1.0.0-rc.2", "1.0.0-rc.10", "v1", "1.0.1+build", "1.2", "1.10", "99999999999999999999",
	}
	for i, a := range ordered {
		for j, b := range ordered {
			if follows(a, b) != (i >= j) {
				t.Errorf("follows(%s, %s) is wrong", a, b)
			}
		}
	}
	if follows("spring", "1") || follows("2", "spring") || !follows("spring", "spring") || !follows("1", "1.0.0") {
		t.Error("a version that cannot be ordered must follow only itself")
	}
}

func TestBuildRefusesLinks(t *testing.T) {
	folder := folderWith(t, map[string]string{manifestEntry: "{}"})
	if os.Symlink(manifestEntry, filepath.Join(folder, "link")) != nil {
		t.Skip("cannot make links")
	}
	_, err := ReadFolder(folder)
	Fails(t, err, fault.Refused, "is a link")
}

func TestALostPublisherKeyIsNotReplaced(t *testing.T) {
	ada, draft := NewPerson(t), draftOf(t, "1", "a.js", "one")
	build := func(newKey bool) (Built, error) {
		return draft.Build(ada.Me(), BuildOptions{Out: filepath.Join(t.TempDir(), "a.pfp"), NewKey: newKey})
	}
	first := Must(build(false))
	if !bytes.Equal(readFile(first.Path), readFile(Must(build(false)).Path)) {
		t.Error("two builds differ")
	}
	OK(t, ada.Host.Open(ada.Me().KeyStore, ada.Path("keys")).Delete(ada.Me().PublisherItem))
	for range 2 {
		_, err := build(false)
		Fails(t, err, fault.Locked, "--new-key")
		OK(t, ada.MoveKeys(keystore.Kind("file")))
	}
	if Must(build(true)).Key == first.Key {
		t.Error("the key is the old one")
	}
}

// FuzzRead also varies the entries of a sound archive, since few changed zips pass their checksums.
func FuzzRead(f *testing.F) {
	signed := Must(draftOf(f, "1.0.0", "a.js", "one").sign(keyNamed("A")))
	good, digest := unzip(signed), Must(readBytes(signed)).summary.Digest
	f.Add(zipOf(good...), good[0].content, good[1].content, "a.j")
	f.Add(signed, `{"a":[1.5e-7,"\u00e9",{"b":null}]}`, good[1].content, "a/../b")
	f.Fuzz(func(t *testing.T, raw []byte, manifest, lock, name string) {
		// The last letter keeps the name from being a folder's, which can have no content.
		rezipped := zipOf(zipped{name: manifestEntry, content: manifest}, zipped{name: lockEntry, content: lock}, good[2],
			zipped{name: name[:min(len(name), 300)] + "s", content: "one"})
		for _, data := range [][]byte{raw, rezipped} {
			p, err := readBytes(data)
			if err != nil && fault.From(err).Kind != fault.Refused {
				t.Fatalf("not a refusal: %v", err)
			}
			if err == nil && (p.summary.Digest != digest || len(p.content) != 1 || string(p.content["a.js"]) != "one") {
				t.Fatalf("accepted what was not signed: %+v", p.summary)
			}
		}
		if value, err := parseStrictly(manifest); err == nil {
			summarize(value, map[string][]byte{"a.js": raw})
			if once := canonical(value); !bytes.Equal(once, canonical(Must(parseStrictly(string(once))))) {
				t.Fatalf("the canonical form of %s is not stable", once)
			}
		}
	})
}

// Package pack reads, writes and installs signed packages, in PawFlow's .pfp format.
//
// Open is the only way to a Package, so every Package is verified. That proves
// that it is whole, but not who made it, since it carries its own key. So the
// first install pins the key in the profile, and later ones must match.
//
// Call PreviewInstall, show the result, and give its token to Install. A package
// only ever writes below its own folder in the agent, and authorizes nothing.
package pack

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
)

// The reasons for which a package, or a change to an agent, is refused.
const (
	Malformed    fault.Code = "malformed_package"
	MissingEntry fault.Code = "missing_entry"
	LockMismatch fault.Code = "lock_mismatch"
	BadSignature fault.Code = "bad_signature"
	KeyMismatch  fault.Code = "key_mismatch"
	Downgrade    fault.Code = "downgrade"
	LocalEdits   fault.Code = "local_edits"
)

const (
	manifestEntry  = "pfp.json"
	lockEntry      = "pfp.lock.json"
	signatureEntry = "signature.ed25519"

	manifestFormat = "pawflow.package.v1"
	lockFormat     = "pawflow.package.lock.v1"
)

// Summary is what a package says and holds.
type Summary struct {
	Package     string `json:"package"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Developer is what the signer calls itself, which nothing proves.
	Developer string `json:"developer"`
	// Key is the signer's, always spelled the same way.
	Key string `json:"key"`
	// Digest is the hash of the signed bytes.
	Digest  string   `json:"digest"`
	Objects []Object `json:"objects"`
	Entries []Entry  `json:"entries"`
	// Dependencies are other packages that it asks for. Keyward fetches none.
	Dependencies []string `json:"dependencies"`
}

// Entry is a file in a package.
type Entry struct {
	Path string `json:"path"`
	Size int    `json:"size"`
	// Used is set if installing writes it.
	Used bool `json:"used"`
}

// Package is a package whose hashes and signature are good.
type Package struct {
	summary Summary
	content map[string][]byte
}

// Summary describes the package.
func (p *Package) Summary() Summary { return p.summary }

// Content is an entry's bytes, to read before installing.
func (p *Package) Content(entry string) (content []byte, found bool) {
	content, found = p.content[entry]
	return slices.Clone(content), found
}

// Open reads and verifies a package. What is installed later is what was read here.
func Open(path string) (*Package, error) {
	unreadable := func(err error) error {
		return fault.New(fault.Failed, "cannot read the package: %w", err).WithHint("Give the path of a .pfp file.")
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(err)
	}
	if !info.Mode().IsRegular() {
		return nil, refuse(Malformed, "%s is not a package file", path).WithCure("make one from a folder", "package build")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close()
	return read(file, info.Size())
}

func refuse(code fault.Code, format string, args ...any) *fault.Error {
	return fault.New(fault.Refused, format, args...).WithCode(code).
		WithHint("Do not use this copy. Get the package from its publisher again.")
}

func read(source io.ReaderAt, size int64) (*Package, error) {
	archive, err := openArchive(source, size)
	if err != nil {
		return nil, err
	}
	manifest, err := archive.takeJSON(manifestEntry)
	if err != nil {
		return nil, err
	}
	lock, err := archive.takeJSON(lockEntry)
	if err != nil {
		return nil, err
	}
	signature, err := archive.take(signatureEntry)
	if err != nil {
		return nil, err
	}
	if err := checkManifest(manifest); err != nil {
		return nil, refuse(Malformed, "%s is not valid: %w", manifestEntry, err)
	}
	key := parseKey(manifest.Get("developer", "public_key").Str())
	if key == nil {
		return nil, refuse(Malformed, "%s has no Ed25519 key in developer.public_key", manifestEntry)
	}
	content, err := readLocked(archive, manifest, lock)
	if err != nil {
		return nil, err
	}
	signed := signedBytes(manifest, lock)
	signature, err = base64.StdEncoding.DecodeString(strings.TrimSpace(string(signature)))
	if err != nil || !ed25519.Verify(key, signed, signature) {
		return nil, refuse(BadSignature, "the package's signature does not match what it holds")
	}
	summary := summarize(manifest, content)
	summary.Key, summary.Digest = formatKey(key), hashOf(signed)
	return &Package{summary, content}, nil
}

// readLocked reads the content, which must be exactly what the lock lists.
func readLocked(archive archive, manifest, lock *jsonv.Value) (map[string][]byte, error) {
	if lock.Get("format").Str() != lockFormat {
		return nil, refuse(Malformed, "%s is not in the format %s", lockEntry, lockFormat)
	}
	changed := func(name string) error {
		return refuse(LockMismatch, "%.100q was changed, added or removed after the package was signed", name)
	}
	hashes := maps.Collect(lock.Get("files").Members())
	if hashes[manifestEntry].Str() != hashOf(canonical(manifest)) {
		return nil, changed(manifestEntry)
	}
	// Names come first, so that nothing unlisted is ever inflated.
	for name := range lock.Get("files").Members() {
		if archive[name] == nil && name != manifestEntry {
			return nil, changed(name)
		}
	}
	names := slices.Sorted(maps.Keys(archive))
	if at := slices.IndexFunc(names, func(name string) bool { return hashes[name] == nil }); at >= 0 {
		return nil, changed(names[at])
	}
	content := map[string][]byte{}
	for _, name := range names {
		data, err := archive.take(name)
		if err != nil {
			return nil, err
		}
		if hashOf(data) != hashes[name].Str() {
			return nil, changed(name)
		}
		content[name] = data
	}
	return content, nil
}

func signedBytes(manifest, lock *jsonv.Value) []byte {
	return canonical(jsonv.NewObject().Set("lock", lock).Set("manifest", manifest))
}

func hashOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// Package testkit sets up real profiles and agent files for tests.
package testkit

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/advice"
)

// TB is the part of a test that these helpers need. A property test has only this much.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
}

// NoPassword is the lock password of an agent that has no lock.
var NoPassword secret.Text

// Must is the value of a call that a test relies on rather than checks.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OK ends the test on an error.
func OK(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Fails ends the test unless err has this kind and its message or hint these words.
func Fails(t TB, err error, kind fault.Kind, words string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %s with %q", kind, words)
	}
	if got := fault.From(err); got.Kind != kind || !bytes.Contains([]byte(got.Message+" "+advice.For(got)), []byte(words)) {
		t.Fatalf("got %s: %s (%s), want %s with %q", got.Kind, got.Message, advice.For(got), kind, words)
	}
}

// ProfileAt is a profile with its keys in a plain file, and passwords that are cheap to stretch.
func ProfileAt(home string) *profile.Profile {
	p := profile.At(home, keystore.Host{Getenv: Env(keystore.ChoiceVariable, string(keystore.PlainFile))})
	p.Cost = envelope.Cost{ScryptN: 16, LockRounds: 10}
	return p
}

// Env is an environment of the given names and values.
func Env(pairs ...string) func(string) string {
	return func(name string) string {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1]
			}
		}
		return ""
	}
}

// Person is one install with an identity.
type Person struct{ *profile.Profile }

// NewPerson has a random phrase.
func NewPerson(t testing.TB) Person { return Restored(t.TempDir(), identity.NewPhrase()) }

// Restored is a fresh install that has only a phrase.
func Restored(home string, phrase identity.Phrase) Person {
	p := ProfileAt(home)
	if err := p.Import(phrase, profile.ImportOptions{}); err != nil {
		panic(err)
	}
	return Person{p}
}

// Phrase parses words that are known to be good.
func Phrase(words string) identity.Phrase { return Must(identity.ParsePhrase(secret.Hide(words))) }

// Me is the identity as it is now.
func (p Person) Me() *profile.Install { return Must(p.Install()) }

// Phrase is the current one.
func (p Person) Phrase() identity.Phrase { return Must(p.Me().Phrase()) }

// Card is the person's verified contact card.
func (p Person) Card() *identity.Contact {
	return new(Must(identity.ParseContactCard(p.Me().ContactCard)))
}

// Create makes an agent with secrets, given as names and values.
func (p Person) Create(t TB, path string, secrets ...string) *agent.Agent {
	t.Helper()
	created, err := agent.Create(p.Me(), path, "")
	OK(t, err)
	for i := 0; i < len(secrets); i += 2 {
		OK(t, created.SetSecret(secrets[i], secret.Hide(secrets[i+1])))
	}
	return created
}

// Open opens an agent that has no lock.
func (p Person) Open(t TB, path string) *agent.Agent {
	t.Helper()
	opened, err := agent.Open(p.Me(), path, NoPassword)
	OK(t, err)
	return opened
}

// Inspect reviews a file.
func (p Person) Inspect(t TB, path string) claim.Inspection {
	t.Helper()
	inspection, err := claim.Inspect(p.Me(), path, NoPassword)
	OK(t, err)
	return inspection
}

// Accept reviews a file and accepts what it showed.
func (p Person) Accept(t TB, path string, options claim.Options) (claim.Result, error) {
	t.Helper()
	options.Token = p.Inspect(t, path).Token
	return claim.Accept(p.Me(), path, options)
}

// Claim reviews a file and claims what it showed.
func (p Person) Claim(t TB, path string, options claim.Options) (claim.Result, error) {
	t.Helper()
	options.Token = p.Inspect(t, path).Token
	return claim.Claim(p.Me(), path, options)
}

// SnapshotOf is a file's keys and settings, as anyone who has it sees them.
func SnapshotOf(path string) (snapshot *adf.Snapshot) {
	err := adf.View(path, func(reader *adf.Reader) (err error) {
		snapshot, err = reader.Snapshot()
		return err
	})
	return Must(snapshot, err)
}

// Readable is every secret that opens, by name.
func Readable(a *agent.Agent) map[string]string {
	values := map[string]string{}
	for _, listed := range a.Secrets() {
		if value, err := a.Reveal(listed.Name); err == nil {
			values[listed.Name] = value.Reveal()
		}
	}
	return values
}

// Database opens a file as another program would. It stays open until closed.
func Database(path string) *sql.DB {
	db := Must(sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: "_busy_timeout=10000"}).String()))
	db.SetMaxOpenConns(1)
	return db
}

// SQL edits a file as another program would.
func SQL(t TB, path, statements string, args ...any) {
	t.Helper()
	db := Database(path)
	_, err := db.Exec(statements, args...)
	OK(t, err)
	OK(t, db.Close())
}

// Query is the first column of the first row, as text.
func Query(t TB, path, query string, args ...any) string {
	t.Helper()
	db := Database(path)
	defer func() { _ = db.Close() }()
	var value string
	OK(t, db.QueryRow(query, args...).Scan(&value))
	return value
}

// Copy copies a file, and returns the new path.
func Copy(t TB, from, to string) string {
	t.Helper()
	OK(t, os.WriteFile(to, Must(os.ReadFile(from)), 0o600))
	return to
}

// Unchanged notes a folder's listing, times and bytes. The function that it returns fails if any differ.
func Unchanged(t TB, folder string) (check func()) {
	state := func() map[string]string {
		files := map[string]string{".": Must(os.Stat(folder)).ModTime().String()}
		for _, entry := range Must(os.ReadDir(folder)) {
			if entry.Type().IsRegular() {
				digest := sha256.Sum256(Must(os.ReadFile(filepath.Join(folder, entry.Name()))))
				files[entry.Name()] = fmt.Sprintf("%x %s", digest[:6], Must(entry.Info()).ModTime())
			}
		}
		return files
	}
	before := state()
	return func() {
		t.Helper()
		if after := state(); !maps.Equal(before, after) {
			t.Fatalf("the folder changed:\nbefore %v\nafter  %v", before, after)
		}
	}
}

// OnDisk reports whether a file, or anything beside it that begins with its name, holds these bytes.
func OnDisk(path string, content []byte) bool {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if data, _ := os.ReadFile(path + suffix); bytes.Contains(data, content) {
			return true
		}
	}
	return false
}

// Stressed picks the size of a run: short for every test run, long for `make stress`.
func Stressed(short, long int) int {
	if os.Getenv("KEYWARD_STRESS") != "" {
		return long
	}
	return short
}

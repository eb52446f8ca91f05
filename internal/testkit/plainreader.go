package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"keyward/backend/attest"
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/secret"
)

const signingRow = "crypto:signing:private_key"

type storedRow struct {
	value, salt []byte
	algorithm   string
}

// plainFile is what any program finds in an agent file.
type plainFile struct {
	meta         map[string]string
	rows         map[string]storedRow
	certificates []string
	integrity    string
}

// PlainOpinion stands in for the independent reader, and takes its arguments. It shares Keyward's ciphers and parsers,
// so it cannot find a mistake in a format. But it knows no profile or receipt, and so still tells who can open what.
func PlainOpinion(path string, args ...string) SecondOpinion {
	file := readPlainly(path)
	opinion := SecondOpinion{
		DID: file.meta["adf_did"], Slots: map[string][]string{}, DataKeys: map[string]string{}, Secrets: map[string]string{},
	}
	require := func(holds bool, format string, args ...any) {
		if !holds {
			opinion.Faults = append(opinion.Faults, fmt.Sprintf(format, args...))
		}
	}
	require(file.integrity == "ok", "SQLite says %s", file.integrity)
	_ = json.Unmarshal([]byte(file.meta["adf_did_history"]), &opinion.DIDHistory) // absent until the first change

	given := map[string]string{}
	for pair := range slices.Chunk(args, 2) {
		given[pair[0]] = pair[1]
	}
	keys := file.openEnvelopes(given, opinion.Slots)
	for algorithm, key := range keys {
		opinion.DataKeys[algorithm] = key.Fingerprint()
	}
	lock := file.openLock(given["--password"])
	if lock != nil {
		opinion.DataKeys[lockAlgorithm] = lock.Fingerprint()
	}
	for _, name := range slices.Sorted(maps.Keys(file.rows)) {
		row, isSecret := file.rows[name], !strings.HasPrefix(name, "crypto:")
		value, opens := row.value, row.algorithm == "plain"
		if opens && (isSecret || name == signingRow) {
			opinion.StoredPlain = append(opinion.StoredPlain, name)
		}
		if key := keys[row.algorithm]; key != nil {
			value, opens = key.Open(row.value)
			require(opens, "the key of its envelope does not open %s", name)
		} else if lock != nil && row.algorithm == lockAlgorithm {
			value, opens = lock.OpenRow(row.salt, row.value)
		}
		if opens && isSecret {
			opinion.Secrets[name] = string(value)
		} else if opens && name == signingRow {
			key, err := identity.ParseSigningKey(value)
			opinion.CanSign = true
			require(err == nil && string(key.DID()) == opinion.DID, "the signing key is not that of the DID")
		}
	}

	ways, sealed := opinion.Slots["credentials"]
	require(len(opinion.Slots) != 1, "an envelope is missing")
	require(!sealed || slices.Contains(ways, "owner") || slices.Contains(ways, "password"), "no phrase or password opens the secrets")
	require(!slices.Contains(opinion.Slots["identity"], "password"), "a password opens the signing key")
	for _, document := range file.certificates {
		certificate := Must(attest.Parse(document))
		require(certificate.Issuer().Verify(certificate.SignedBytes(), certificate.Signature()), "a certificate is forged: %s", document)
		if opinion.Owner == "" && certificate.Proves("owner", identity.DID(opinion.DID), time.Now()) {
			opinion.Owner = string(certificate.Issuer())
		}
	}
	return opinion
}

// openEnvelopes notes each envelope's slots, and gives the keys that open by the algorithm of their rows.
func (f plainFile) openEnvelopes(given map[string]string, slots map[string][]string) map[string]*envelope.DataKey {
	keys := map[string]*envelope.DataKey{}
	for _, name := range envelope.Names() {
		row, present := f.rows["crypto:envelope:"+string(name)]
		if !present {
			continue
		}
		descriptor := Must(envelope.ParseDescriptor(name, row.value))
		for _, slot := range descriptor.Slots() {
			slots[string(name)] = append(slots[string(name)], string(slot.Type()))
		}
		var key *envelope.DataKey
		if words, has := given["--phrase"]; has {
			key = descriptor.Unwrap(envelope.OwnerSlot, "", Phrase(words).Owner().Encryption)
		}
		if password, has := given["--password"]; has && key == nil {
			key, _ = descriptor.UnwrapPassword(secret.Hide(password)) // a wrong one opens nothing
		}
		if key != nil {
			keys["env:"+string(name)] = key
		}
	}
	return keys
}

const lockAlgorithm = "aes-256-gcm"

func (f plainFile) openLock(password string) *envelope.LockKey {
	salt, locked := f.rows["crypto:kdf:salt"]
	if !locked || password == "" {
		return nil
	}
	lock, _ := envelope.OpenLock(secret.Hide(password), string(salt.value), string(f.rows["crypto:kdf:params"].value),
		func(*envelope.LockKey) bool { return true })
	return lock
}

// readPlainly reads a copy, since SQLite would fold a log into the file itself.
func readPlainly(path string) plainFile {
	folder := Must(os.MkdirTemp("", "keyward-test-"))
	defer os.RemoveAll(folder)
	copied := filepath.Join(folder, "copy")
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if content, err := os.ReadFile(path + suffix); suffix == "" || !errors.Is(err, fs.ErrNotExist) {
			OK(panics{}, os.WriteFile(copied+suffix, Must(content, err), 0o600))
		}
	}
	db := Database(copied)
	defer db.Close()
	each := func(query string, then func(), targets ...any) {
		rows := Must(db.Query(query))
		for rows.Next() {
			OK(panics{}, rows.Scan(targets...))
			then()
		}
		OK(panics{}, rows.Err())
	}
	file := plainFile{meta: map[string]string{}, rows: map[string]storedRow{}}
	var name, text string
	var row storedRow
	each(`PRAGMA integrity_check`, func() { file.integrity += text }, &text)
	each(`SELECT key, value FROM adf_meta`, func() { file.meta[name] = text }, &name, &text)
	each(`SELECT purpose, value, salt, encryption_algo FROM adf_identity`, func() { file.rows[name] = row },
		&name, &row.value, &row.salt, &row.algorithm)
	certificates := `SELECT raw_json FROM adf_attestations ORDER BY id`
	if file.meta["adf_schema_version"] < "24" {
		certificates = `SELECT c.value FROM adf_meta m, json_each(m.value) c WHERE m.key = 'adf_attestations'`
	}
	each(certificates, func() { file.certificates = append(file.certificates, text) }, &text)
	return file
}

// panics is for work that no single test owns.
type panics struct{}

func (panics) Helper() {}

func (panics) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

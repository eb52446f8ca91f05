// Package floor does only the SQLite and crypto work that each measured task
// needs, with no checks and none of Keyward's code.
package floor

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver
)

// Must ends the benchmark on any error.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is Must for a call without a value.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

func gcm(key []byte) cipher.AEAD { return Must(cipher.NewGCM(Must(aes.NewCipher(key)))) }

// ReadSecret opens a file, unwraps the credentials with an install's key, and decrypts one secret.
func ReadSecret(path, name string, key *ecdh.PrivateKey) []byte {
	db := Must(sql.Open("sqlite", "file:"+path+"?mode=ro&immutable=1"))
	defer func() { Check(db.Close()) }()
	var descriptor, sealed []byte
	Check(db.QueryRow(`SELECT value FROM adf_identity WHERE purpose = 'crypto:envelope:credentials'`).Scan(&descriptor))
	Check(db.QueryRow(`SELECT value FROM adf_identity WHERE purpose = ?`, name).Scan(&sealed))
	var envelope struct {
		Slots []struct {
			Ephemeral []byte `json:"ephemeral_pub"`
			IV        []byte `json:"iv"`
			Wrapped   []byte `json:"wrapped_dek"`
		} `json:"slots"`
	}
	Check(json.Unmarshal(descriptor, &envelope))
	slot := envelope.Slots[1]
	shared := Must(key.ECDH(Must(ecdh.X25519().NewPublicKey(slot.Ephemeral))))
	wrapping := Must(hkdf.Key(sha256.New, shared, slot.Ephemeral, "adf-envelope-v1:credentials", 32))
	return Must(gcm(Must(gcm(wrapping).Open(nil, slot.IV, slot.Wrapped, nil))).Open(nil, sealed[:12], sealed[12:], nil))
}

// PrintSecret is ReadSecret for a new process, whose key is in a file.
func PrintSecret(path, name, keyFile string) {
	key := Must(ecdh.X25519().NewPrivateKey(Must(os.ReadFile(keyFile))))
	Must(os.Stdout.Write(ReadSecret(path, name, key)))
}

// Commit makes a signing key, four slots and three certificates, and stores them in one durable transaction.
func Commit(path string, recipient *ecdh.PublicKey) {
	db := Must(sql.Open("sqlite", "file:"+path+"?mode=rw&_synchronous=FULL"))
	defer func() { Check(db.Close()) }()
	tx := Must(db.Begin())
	_, signing, err := ed25519.GenerateKey(nil)
	Check(err)
	for _, purpose := range []string{"crypto:envelope:identity", "crypto:envelope:credentials"} {
		var slots []byte
		for range 2 {
			shared := Must(Must(ecdh.X25519().GenerateKey(rand.Reader)).ECDH(recipient))
			slots = gcm(Must(hkdf.Key(sha256.New, shared, nil, purpose, 32))).Seal(slots, make([]byte, 12), signing.Seed(), nil)
		}
		Must(tx.Exec(`UPDATE adf_identity SET value = ? WHERE purpose = ?`, slots, purpose))
	}
	for _, role := range []string{"owner", "operator", "clone"} {
		Must(tx.Exec(`INSERT INTO adf_attestations (issuer, subject, role, issued_at, signature, raw_json) VALUES ('', '', ?, '', ?, '')`,
			role, ed25519.Sign(signing, []byte(role))))
	}
	Must(tx.Exec(`UPDATE adf_meta SET value = ? WHERE key = 'adf_did'`, rand.Text()))
	Check(tx.Commit())
}

// Each visits the files of a folder, one after another.
func Each(folder string, visit func(path string)) {
	for _, entry := range Must(os.ReadDir(folder)) {
		visit(filepath.Join(folder, entry.Name()))
	}
}

// StoreMessages checks two signatures and makes one durable commit for each message, in this process.
func StoreMessages(path string, bodies []string) {
	db := Must(sql.Open("sqlite", "file:"+path+"?mode=rw&_synchronous=FULL"))
	defer func() { Check(db.Close()) }()
	insert := Must(db.Prepare(`INSERT INTO adf_inbox (id, message_id, "from", content, received_at) VALUES (?1, ?1, 'sender', ?2, 0)`))
	defer func() { Check(insert.Close()) }()
	public, private, err := ed25519.GenerateKey(nil)
	Check(err)
	signature := ed25519.Sign(private, []byte(bodies[0]))
	for _, body := range bodies {
		for range 2 {
			if !ed25519.Verify(public, []byte(bodies[0]), signature) {
				panic("the signature does not verify")
			}
		}
		Must(insert.Exec(rand.Text(), body))
	}
}

// Rewrite reads every value of a column and stores it again, one byte longer, in one durable transaction.
func Rewrite(path, table, column string) {
	db := Must(sql.Open("sqlite", "file:"+path+"?mode=rw&_synchronous=FULL"))
	defer func() { Check(db.Close()) }()
	tx := Must(db.Begin())
	read := Must(tx.Prepare(`SELECT rowid, ` + column + ` FROM ` + table + ` WHERE rowid > ? LIMIT 1`))
	write := Must(tx.Prepare(`UPDATE ` + table + ` SET ` + column + ` = ? WHERE rowid = ?`))
	var row int64
	var value []byte
	for read.QueryRow(row).Scan(&row, &value) == nil {
		Must(write.Exec(append(value, ' '), row))
	}
	Check(tx.Commit())
}

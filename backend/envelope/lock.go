package envelope

import (
	"crypto/pbkdf2"
	"crypto/sha512"
	"encoding/hex"
	"fmt"

	"golang.org/x/text/unicode/norm"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
)

const maxLockRounds = 10_000_000

// LockKey is the key of a local lock, ADF's whole-file password.
type LockKey struct {
	*DataKey
	// Salt and Params are the two plain rows from which the key is made again.
	Salt, Params string
}

// NewLockKey stretches a new lock password under a fresh salt.
func NewLockKey(password secret.Text, cost Cost) (*LockKey, error) {
	if err := CheckNewPassword(password); err != nil {
		return nil, err
	}
	return RenewLockKey(password, cost), nil
}

// RenewLockKey is NewLockKey for a password already in use, however short.
func RenewLockKey(password secret.Text, cost Cost) *LockKey {
	salt := randomBytes(32)
	return &LockKey{
		DataKey: stretchLock(norm.NFC.String(password.Reveal()), salt, cost.LockRounds),
		Salt:    hex.EncodeToString(salt),
		Params:  fmt.Sprintf(`{"iterations":%d,"digest":"sha512","keyLength":%d}`, cost.LockRounds, keySize),
	}
}

// OpenLock makes a lock's key from its password. The format has no check
// value, so opens must say whether a candidate decrypts one of the rows.
func OpenLock(password secret.Text, saltHex, params string, opens func(*LockKey) bool) (*LockKey, error) {
	salt, saltErr := hex.DecodeString(saltHex)
	cost, costErr := jsonv.Parse(params)
	if saltErr != nil || costErr != nil || len(salt) == 0 {
		return nil, fault.New(fault.Refused, "the lock's salt or cost is damaged").WithHint("Use another copy of the file.")
	}
	rounds := wholeNumber(cost.Get("iterations"))
	if rounds < 1 || rounds > maxLockRounds || cost.Get("digest").Str() != "sha512" || wholeNumber(cost.Get("keyLength")) != keySize {
		return nil, fault.New(fault.Refused, "the lock has an unsupported cost: the limit is PBKDF2-SHA512 at 10,000,000 rounds").
			WithHint("Remove the password in the program that set it.")
	}
	for _, spelled := range Spellings(password) {
		if key := (&LockKey{DataKey: stretchLock(spelled, salt, rounds), Salt: saltHex, Params: params}); opens(key) {
			return key, nil
		}
	}
	return nil, wrongPassword("lock password")
}

func stretchLock(password string, salt []byte, rounds int) *DataKey {
	return dataKeyOf(must(pbkdf2.Key(sha512.New, password, salt, rounds, keySize)))
}

// SealRow encrypts a value. A locked row keeps its IV apart, in the salt column.
func (k *LockKey) SealRow(plain []byte) (iv, value []byte) {
	sealed := k.Seal(plain)
	return sealed[:ivSize:ivSize], sealed[ivSize:]
}

// OpenRow undoes SealRow.
func (k *LockKey) OpenRow(iv, value []byte) ([]byte, bool) {
	return k.Open(append(iv[:len(iv):len(iv)], value...))
}

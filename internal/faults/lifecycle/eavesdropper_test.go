package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/identity"
	"keyward/backend/reach"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

// party is someone who sees every file at every step and never forgets a key.
type party struct {
	name      string
	keys      []*identity.EncryptionKey
	passwords []string
	dataKeys  map[string]*envelope.DataKey
}

func newParty(name string, passwords ...string) *party {
	return &party{name: name, passwords: passwords, dataKeys: map[string]*envelope.DataKey{}}
}

func (p *party) robbedBy(name string) *party {
	return &party{name: name, keys: slices.Clone(p.keys), dataKeys: maps.Clone(p.dataKeys)}
}

// attempts remembers what each key made of each descriptor, since most are tried many times.
var attempts = map[string]*envelope.DataKey{}

func unwrap(file *adf.Snapshot, name envelope.Name, key *identity.EncryptionKey) *envelope.DataKey {
	row, found := file.Row("crypto:envelope:" + string(name))
	attempt := reach.Digest(append([]byte(key.Recipient().String()), row.Value...))
	if _, tried := attempts[attempt]; found && !tried {
		descriptor := Must(envelope.ParseDescriptor(name, row.Value))
		attempts[attempt] = cmp.Or(descriptor.Unwrap(envelope.OwnerSlot, "", key), descriptor.Unwrap(envelope.RuntimeSlot, "", key))
	}
	return attempts[attempt]
}

// study tries all that the party holds on a file, and returns the values that it can read there.
func (p *party) study(file *adf.Snapshot) (values []string) {
	learn := func(key *envelope.DataKey) {
		if key != nil {
			p.dataKeys[key.Fingerprint()] = key
		}
	}
	credentials, _ := file.Row("crypto:envelope:credentials")
	for _, key := range p.keys {
		learn(unwrap(file, envelope.Credentials, key))
	}
	salt, locked := file.Row("crypto:kdf:salt")
	params, _ := file.Row("crypto:kdf:params")
	for _, password := range p.passwords {
		if locked {
			anyKey := func(*envelope.LockKey) bool { return true }
			learn(Must(envelope.OpenLock(secret.Hide(password), string(salt.Value), string(params.Value), anyKey)).DataKey)
		} else if key, err := Must(envelope.ParseDescriptor(envelope.Credentials, credentials.Value)).
			UnwrapPassword(secret.Hide(password)); err == nil {
			learn(key)
		}
	}
	for _, row := range file.Rows {
		for _, key := range p.dataKeys {
			if value, opens := key.Open(slices.Concat(row.Salt, row.Value)); opens && !strings.HasPrefix(row.Purpose, "crypto:") {
				values = append(values, string(value))
			}
		}
	}
	return values
}

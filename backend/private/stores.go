package private

import (
	"crypto/rand"
	"encoding/base64"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

func storePlace(name string) string { return "store key\x00" + name }

// AddStore makes the key of an encrypted workspace, unless it has one.
func (d *Descriptor) AddStore(key *Key, name string) error {
	if d.Stores[name] != nil {
		return nil
	}
	raw := make([]byte, keySize)
	rand.Read(raw)
	defer clear(raw)
	sealed, held := key.seal(storePlace(name), raw)
	if !held {
		return ErrLocked()
	}
	d.putStore(name, sealed)
	return nil
}

func (d *Descriptor) putStore(name string, sealed []byte) {
	if d.Stores == nil {
		d.Stores = map[string][]byte{}
	}
	d.Stores[name] = sealed
}

// StorePassword is that key as text.
func (d *Descriptor) StorePassword(key *Key, name string) (secret.Text, error) {
	raw, held := key.open(storePlace(name), d.Stores[name])
	defer clear(raw)
	switch {
	case !held:
		return secret.Text{}, ErrLocked()
	case raw == nil:
		return secret.Text{}, fault.New(fault.Refused, "the key of the encrypted workspace is damaged").
			WithHint("Use another copy of the agent.")
	}
	return secret.Hide(base64.StdEncoding.EncodeToString(raw)), nil
}

// resealStores carries a damaged key along as it is.
func (d *Descriptor) resealStores(old, fresh *Key) error {
	for name, sealed := range d.Stores {
		raw, held := old.open(storePlace(name), sealed)
		if !held {
			return ErrLocked()
		}
		if raw != nil {
			d.Stores[name], _ = fresh.seal(storePlace(name), raw)
			clear(raw)
		}
	}
	return nil
}

// IsZero reports whether the key has been overwritten.
func (k *Key) IsZero() bool { return !k.use(func(_, _, _ []byte) {}) }

// TakeStores adds the keys of the workspaces that only another copy's descriptor has. The data keys are needed only if they differ.
func (d *Descriptor) TakeStores(key *Key, other *Descriptor, otherKey *Key) error {
	for name, sealed := range other.Stores {
		if d.Stores[name] != nil {
			continue
		}
		if d.KeyID != other.KeyID {
			raw, held := otherKey.open(storePlace(name), sealed)
			if held && raw != nil { // a damaged one is carried along as it is
				sealed, held = key.seal(storePlace(name), raw)
				clear(raw)
			}
			if !held {
				return ErrLocked()
			}
		}
		d.putStore(name, sealed)
	}
	return nil
}

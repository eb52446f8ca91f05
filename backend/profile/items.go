package profile

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/secret"
)

// Runtime is an install's two random keys.
type Runtime struct {
	Signing    *identity.SigningKey
	Encryption *identity.EncryptionKey
}

// NewRuntime makes both keys.
func NewRuntime() *Runtime {
	return &Runtime{Signing: identity.NewSigningKey(), Encryption: identity.NewEncryptionKey()}
}

type runtimeItem struct {
	Signing    []byte `json:"signing_pkcs8"`
	Encryption []byte `json:"encryption_pkcs8"`
}

func (r *Runtime) item() secret.Text {
	encoded, _ := json.Marshal(runtimeItem{r.Signing.RevealPKCS8(), r.Encryption.RevealPKCS8()}) // bytes always encode
	return secret.Hide(string(encoded))
}

func damagedItem() error {
	return fault.New(fault.Locked, "a key in the key store is damaged, or is not this profile's").WithCode(fault.KeyMissing).
		WithHint("Nothing was replaced.").WithCure("restore it from your recovery phrase", "identity import")
}

// storedRuntime is a Runtime whose signing key is worked out at its first use.
// The first in a process makes Go build tables, which takes longer than opening an agent.
type storedRuntime struct {
	encryption *identity.EncryptionKey
	whole      func() (*Runtime, error)
}

// loadRuntime remembers what it has read: an item never changes under its name.
func (p *Profile) loadRuntime(record *Identity, item string) (*storedRuntime, error) {
	p.mu.Lock()
	runtime := p.runtimes[item]
	p.mu.Unlock()
	if runtime != nil {
		return runtime, nil
	}
	runtime, err := p.readRuntime(record, item)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.runtimes[item] = runtime
	}
	return runtime, err
}

func (p *Profile) readRuntime(record *Identity, item string) (*storedRuntime, error) {
	stored, err := record.read(p, item)
	if err != nil {
		return nil, err
	}
	var keys runtimeItem
	jsonErr := json.Unmarshal([]byte(stored.Reveal()), &keys)
	encryption, encryptionErr := identity.ParseEncryptionKey(keys.Encryption)
	if errors.Join(jsonErr, encryptionErr) != nil {
		return nil, damagedItem()
	}
	return &storedRuntime{encryption: encryption, whole: sync.OnceValues(func() (*Runtime, error) {
		signing, err := identity.ParseSigningKey(keys.Signing)
		if err != nil {
			return nil, damagedItem()
		}
		return &Runtime{Signing: signing, Encryption: encryption}, nil
	})}, nil
}

func bothKeys(stored *storedRuntime, err error) (*Runtime, error) {
	if err != nil {
		return nil, err
	}
	return stored.whole()
}

func (p *Profile) loadPhrase(record *Identity, item string) (identity.Phrase, error) {
	stored, err := record.read(p, item)
	if err != nil {
		return identity.Phrase{}, err
	}
	phrase, err := identity.ParsePhrase(stored)
	if err != nil {
		return phrase, damagedItem()
	}
	return phrase, nil
}

// itemWriter stores new items for one change of the settings.
type itemWriter struct {
	profile *Profile
	// wrote is set once there may be something to delete if the change fails.
	wrote bool
}

// put stores a value under a new random name and reads it back. So no item is
// ever overwritten, no two profiles share one, and the settings alone say which count.
func (w *itemWriter) put(choice keystore.Choice, role string, value secret.Text) (string, error) {
	store, item := w.profile.store(choice), role+"-"+strings.ToLower(rand.Text())
	// Until the change's own write puts it to use, it is on the list to be deleted. So a kill leaves no copy that nothing names.
	if err := w.changeDiscarded(func(listed []StoredItem) []StoredItem { return append(listed, StoredItem{choice, item}) }); err != nil {
		return "", err
	}
	if err := store.Set(item, value); err != nil {
		if !fault.Is(err, fault.KeyStoreSlow) { // a keychain that was only slow may store it yet
			w.unlist(item)
		}
		return "", err
	}
	w.wrote = true
	stored, err := store.Get(item)
	if err == nil && stored.Reveal() != value.Reveal() {
		err = fault.New(fault.Failed, "%s did not keep the key that it was given", choice.Kind.Describe()).
			WithHint("Nothing was changed. Choose another key store.")
	}
	return item, err
}

// changeDiscarded writes to the stored settings, apart from the change under way, which later takes their place.
func (w *itemWriter) changeDiscarded(change func([]StoredItem) []StoredItem) error {
	return w.profile.rewriteSettings(func(stored *Settings) error {
		if stored.Identity == nil {
			stored.Abandoned = change(stored.Abandoned)
		} else {
			stored.Identity.Discarded = change(stored.Identity.Discarded)
		}
		return nil
	})
}

// unlist is for an item that is not in its store. If it fails, a later change deletes the item once more.
func (w *itemWriter) unlist(item string) {
	_ = w.changeDiscarded(func(listed []StoredItem) []StoredItem {
		return slices.DeleteFunc(listed, func(one StoredItem) bool { return one.Item == item })
	})
}

// changeIdentity updates the settings together with key-store items. New items
// are written first and old ones deleted last, so a kill never loses a key in use.
func (p *Profile) changeIdentity(change func(*Settings, *itemWriter) error) error {
	items := &itemWriter{profile: p}
	err := p.UpdateSettings(func(settings *Settings) error { return change(settings, items) })
	// A removal that was cut off after its write finds nothing the second time, and has yet to delete the key.
	if err != nil && !items.wrote && !fault.Is(err, fault.NotFound) {
		return err
	}
	return cmp.Or(err, p.DeleteDiscarded())
}

// discard is for an item that has lost its place. One that was left behind waits for a fetch.
func (i *Identity) discard(item string) {
	if _, left := i.leftIn(item); item != "" && !left {
		i.Discarded = append(i.Discarded, StoredItem{i.KeyStore, item})
	}
}

// DeleteDiscarded deletes items that are no longer used. Those in a store that
// cannot be reached stay on the list for next time.
func (p *Profile) DeleteDiscarded() error {
	if settings, err := p.Settings(); err != nil || len(settings.Abandoned)+len(cmp.Or(settings.Identity, &Identity{}).Discarded) == 0 {
		return err
	}
	deleted := func(old StoredItem) bool { return p.store(old.KeyStore).Delete(old.Item) == nil }
	return p.UpdateSettings(func(settings *Settings) error {
		settings.Abandoned = slices.DeleteFunc(settings.Abandoned, deleted)
		if settings.Identity != nil {
			settings.Identity.Discarded = slices.DeleteFunc(settings.Identity.Discarded, deleted)
		}
		return nil
	})
}

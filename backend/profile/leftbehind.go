package profile

import (
	"cmp"
	"slices"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/keystore"
	"keyward/backend/secret"
)

// A key that a restore cannot read keeps its place in the settings, and Identity.LeftBehind says
// which store has it. So it works again once that store opens, and entering another key simply takes its place.

// The roles of items, which begin their names.
const (
	phraseRole    = "phrase"
	runtimeRole   = "runtime"
	providerRole  = "provider"
	publisherRole = "publisher"
)

// place is a field of the settings that names an item.
type place struct {
	role string
	// of is the owner's DID, or the provider's id.
	of   string
	item *string
}

// places lists those that are filled, with the phrases after this install's own keys, to keep them cold.
func (i *Identity) places() []place {
	places := []place{{runtimeRole, string(i.OwnerDID), &i.RuntimeItem}, {phraseRole, string(i.OwnerDID), &i.PhraseItem}}
	for at := range i.Former {
		former := &i.Former[at]
		places = append(places,
			place{phraseRole, string(former.DID), &former.PhraseItem}, place{runtimeRole, string(former.DID), &former.RuntimeItem})
	}
	for at := range i.Providers {
		places = append(places, place{providerRole, i.Providers[at].ID, &i.Providers[at].KeyItem})
	}
	places = append(places, place{publisherRole, string(i.PublisherDID), &i.PublisherItem})
	return slices.DeleteFunc(places, func(place place) bool { return *place.item == "" })
}

func (i *Identity) placeOf(item string) (place, bool) {
	for _, place := range i.places() {
		if *place.item == item {
			return place, true
		}
	}
	return place{}, false
}

// leftIn gives the store that has an item, and whether it was left behind there.
func (i *Identity) leftIn(item string) (keystore.Choice, bool) {
	for _, left := range i.LeftBehind {
		if left.Item == item {
			return left.KeyStore, true
		}
	}
	return i.KeyStore, false
}

// LeftKey is a key that is in a store which did not give it up.
type LeftKey struct {
	// Role is phrase, runtime, provider or publisher.
	Role string `json:"role"`
	// Of is the provider's id, or else a DID.
	Of string `json:"of"`
	// Text names it for a person, as in "your publisher key".
	Text         string `json:"text"`
	KeyStore     string `json:"key_store"`
	KeyStoreText string `json:"key_store_text"`
}

// IsPhrase reports whether agents may depend on it.
func (k LeftKey) IsPhrase() bool { return k.Role == phraseRole }

func (p place) leftIn(store keystore.Choice) LeftKey {
	text := map[string]string{
		phraseRole: "the phrase of " + p.of, runtimeRole: "this computer's earlier keys for " + p.of,
		providerRole: "the key of the provider " + p.of, publisherRole: "your publisher key",
	}[p.role]
	where := store.Kind.Describe()
	if store.Kind == keystore.MasterPassword {
		where = "a file encrypted under the master password that you had before"
	}
	return LeftKey{Role: p.role, Of: p.of, Text: text, KeyStore: string(store.Kind), KeyStoreText: where}
}

// LeftKeys lists the keys in use that are still in a store which was left.
func (i *Identity) LeftKeys() []LeftKey {
	keys := []LeftKey{}
	for _, place := range i.places() {
		if store, left := i.leftIn(*place.item); left {
			keys = append(keys, place.leftIn(store))
		}
	}
	return keys
}

// read gets an item from whichever store has it.
func (i *Identity) read(p *Profile, item string) (secret.Text, error) {
	store, left := i.leftIn(item)
	if !left {
		return p.get(store, item)
	}
	value, err := p.store(store).Get(item)
	if err == nil || fault.Is(err, fault.KeyMissing) {
		return value, err
	}
	place, _ := i.placeOf(item)
	key := place.leftIn(store)
	return value, fault.New(fault.Locked, "%s was left behind in %s, which does not open", key.Text, key.KeyStoreText).
		WithCode(fault.KeyLeftBehind).WithCure("get it from there", "identity fetch")
}

// reader gives up on a keychain at its first refusal, since each try may be a prompt or a long wait.
type reader struct {
	get     func(keystore.Choice, string) (secret.Text, error)
	refusal error
}

func (r *reader) read(store keystore.Choice, item string) (secret.Text, error) {
	if store.Kind == keystore.Keychain && r.refusal != nil {
		return secret.Text{}, r.refusal
	}
	value, err := r.get(store, item)
	if store.Kind == keystore.Keychain && !fault.Is(err, fault.KeyMissing) {
		r.refusal = err
	}
	return value, err
}

// storeFailed tells a store that does not give an item up from a person who called the question off.
func storeFailed(err error) bool {
	return err != nil && slices.Contains([]fault.Kind{fault.Locked, fault.Usage}, fault.From(err).Kind)
}

// madeAgain reports whether importing the owner's phrase does without what is in a place.
func (i *Identity) madeAgain(place place, imported identity.DID) bool {
	return place.item == &i.RuntimeItem || (place.role == phraseRole && place.of == string(imported))
}

// WouldLeave names the keys that an import of the owner's phrase cannot take along, since their store does not give them up.
// It changes nothing.
func (p *Profile) WouldLeave(imported identity.DID) ([]LeftKey, error) {
	keys := []LeftKey{}
	install, err := p.InstallIfAny()
	if install == nil {
		return keys, err
	}
	record, items := &install.Identity, reader{get: p.get}
	for _, place := range record.places() {
		if _, left := record.leftIn(*place.item); left || record.madeAgain(place, imported) {
			continue
		}
		if _, err := items.read(record.KeyStore, *place.item); storeFailed(err) {
			keys = append(keys, place.leftIn(record.KeyStore))
		} else if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// FetchOptions say how hard to try.
type FetchOptions struct {
	// Quietly passes over a keychain that would ask to be unlocked.
	Quietly bool
	// Password is the master password that the keys were left under.
	Password secret.Text
}

// Fetched is how far a fetch got.
type Fetched struct {
	Found []LeftKey `json:"found"`
	Left  []LeftKey `json:"left_behind"`
	// Why is the reason that the first of Left is.
	Why error `json:"-"`
}

// FetchLeftBehind moves the keys that were left behind into the store in use, and deletes those that
// have been replaced meanwhile. It touches nothing that it could not read.
func (p *Profile) FetchLeftBehind(options FetchOptions) (Fetched, error) {
	fetched := Fetched{Found: []LeftKey{}, Left: []LeftKey{}}
	install, err := p.Install()
	if err != nil || len(install.LeftBehind) == 0 {
		return fetched, err
	}
	values, items := map[string]secret.Text{}, reader{get: options.getFrom(p)}
	for _, left := range install.LeftBehind {
		if value, err := items.read(left.KeyStore, left.Item); err == nil {
			values[left.Item] = value
		} else if _, used := install.placeOf(left.Item); used {
			fetched.Why = cmp.Or(fetched.Why, stillLeft(err))
		}
	}
	if fetched.Left = install.LeftKeys(); len(values) == 0 {
		return fetched, nil
	}
	err = p.changeIdentity(func(settings *Settings, items *itemWriter) (err error) {
		record := settings.Identity
		if fetched.Found, err = record.takeIn(items, values); err == nil {
			fetched.Left = record.LeftKeys()
		}
		return err
	})
	return fetched, err
}

// stillLeft drops the advice to restore, which is how the key came to be left.
func stillLeft(cause error) error {
	failure := fault.From(cause)
	failure.Cure = nil
	return failure
}

func (o FetchOptions) getFrom(p *Profile) func(keystore.Choice, string) (secret.Text, error) {
	// These are not kept, since one may share its salt with the store in use.
	typed := map[string]keystore.Store{}
	return func(store keystore.Choice, item string) (secret.Text, error) {
		switch name := storeName(store); {
		case o.Quietly:
			return keystore.GetQuietly(p.store(store), item)
		case o.Password.Given() && store.Kind == keystore.MasterPassword:
			if typed[name] == nil {
				typed[name] = p.Host.OpenWith(o.Password, store, p.Path("keys"))
			}
			return typed[name].Get(item)
		default:
			return p.store(store).Get(item)
		}
	}
}

// takeIn stores what was read of the items left behind, unless its place has been taken.
func (i *Identity) takeIn(items *itemWriter, values map[string]secret.Text) (found []LeftKey, err error) {
	if err := i.proveStore(items.profile); err != nil {
		return nil, err
	}
	found, unread := []LeftKey{}, []StoredItem(nil)
	for _, left := range i.LeftBehind {
		value, read := values[left.Item]
		if !read {
			unread = append(unread, left)
			continue
		}
		if place, used := i.placeOf(left.Item); used {
			if *place.item, err = items.put(i.KeyStore, place.role, value); err != nil {
				return nil, err
			}
			found = append(found, place.leftIn(left.KeyStore))
		}
		i.Discarded = append(i.Discarded, left)
	}
	i.LeftBehind = unread
	return found, nil
}

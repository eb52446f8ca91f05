package private

import (
	"crypto/rand"
	"encoding/json"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
)

// Kind says who a wrap is for.
type Kind string

// The kinds. There is at most one of each, but a relay wrap for each daemon.
const (
	Passphrase Kind = "passphrase"
	Escrow     Kind = "escrow"
	Phrase     Kind = "phrase"
	Relay      Kind = "relay"
)

const (
	version = 1
	// withStores keeps away the versions that would drop a store's key.
	withStores  = 2
	maxWraps    = 64
	dropPurpose = "keyward-private-drop-v1\x00"
)

// Wrap is the data key, sealed for one holder.
type Wrap struct {
	Kind Kind `json:"kind"`
	// For is the owner's DID on a phrase wrap, and the daemon's public key on a relay wrap.
	For string `json:"for,omitempty"`
	Holder
	Key []byte `json:"key"`
}

// Descriptor is all that a private agent's file says of its encryption. The owner's receipt covers it.
type Descriptor struct {
	Version int `json:"v"`
	// KeyID changes with the data key, and Public is what is sealed to while the agent is locked.
	KeyID  string    `json:"key_id"`
	Public string    `json:"public_key"`
	Scope  adf.Scope `json:"scope"`
	Wraps  []Wrap    `json:"wraps"`
	// Before is set while a conversion is unfinished, and PreviousKey if that also replaces the key.
	Before      *adf.Scope `json:"converting_from,omitempty"`
	PreviousKey []byte     `json:"previous_key,omitempty"`
	// Exposed is set if someone else may have the key, and Inherited if the passphrase too is someone else's.
	Exposed   bool `json:"exposed,omitempty"`
	Inherited bool `json:"inherited,omitempty"`
	// Stores are the keys of its encrypted workspaces, sealed under the data key, by their folders' names.
	Stores map[string][]byte `json:"stores,omitempty"`
}

// New has no wrap yet.
func New(key *Key) *Descriptor {
	return &Descriptor{Version: version, KeyID: rand.Text(), Public: key.recipient().String()}
}

// Parse gives nil for an agent that is not private.
func Parse(stored string) (*Descriptor, error) {
	if stored == "" {
		return nil, nil
	}
	var d Descriptor
	readable := len(stored) < 1<<20 && json.Unmarshal([]byte(stored), &d) == nil
	if readable && d.Version > withStores {
		return nil, fault.New(fault.Refused, "the agent was encrypted by a newer Keyward").WithHint("Update Keyward. Nothing was changed.")
	}
	kinds := map[Kind]int{}
	for _, wrap := range d.Wraps {
		kinds[wrap.Kind]++
	}
	inRange := func(scope adf.Scope) bool { return scope >= adf.Nothing && scope <= adf.Workspace }
	if !readable || d.Version < version || len(d.Wraps) > maxWraps || max(kinds[Passphrase], kinds[Escrow]) > 1 ||
		!inRange(d.Scope) || !inRange(d.ScopeBefore()) {
		return nil, fault.New(fault.Refused, "the record of the agent's encryption is damaged").WithHint("Use another copy of the file.")
	}
	return &d, nil
}

// Marshal gives the empty text for nil.
func (d *Descriptor) Marshal() string {
	if d == nil {
		return ""
	}
	stored := *d
	if stored.Version = version; len(d.Stores) > 0 {
		stored.Version = withStores
	}
	encoded, _ := json.Marshal(stored) // these types always encode
	return string(encoded)
}

// ScopeBefore is what was sealed before the unfinished conversion, or is now if there is none.
func (d *Descriptor) ScopeBefore() adf.Scope {
	if d.Before != nil {
		return *d.Before
	}
	return d.Scope
}

// Find looks for a wrap. whose counts only for a relay's.
func (d *Descriptor) Find(kind Kind, whose string) (Wrap, bool) {
	if at := slices.IndexFunc(d.Wraps, matching(kind, whose)); at >= 0 {
		return d.Wraps[at], true
	}
	return Wrap{}, false
}

func matching(kind Kind, whose string) func(Wrap) bool {
	return func(wrap Wrap) bool { return wrap.Kind == kind && (kind != Relay || wrap.For == whose) }
}

// Remove reports whether there was such a wrap.
func (d *Descriptor) Remove(kind Kind, whose string) bool {
	_, found := d.Find(kind, whose)
	d.Wraps = slices.DeleteFunc(d.Wraps, matching(kind, whose))
	return found
}

// WrapPurpose ties a wrap to its key and to whom it is for, so that a relay opens it for no other daemon.
func WrapPurpose(keyID string, kind Kind, whose string) string {
	return "keyward-private-wrap-v1\x00" + keyID + "\x00" + string(kind) + "\x00" + whose
}

// ErrLocked is the answer while the key is not in the vault.
func ErrLocked() error { return adf.SealError(adf.Locked, "") }

// Add wraps the key for a holder, in place of any wrap of that kind.
func (d *Descriptor) Add(key *Key, kind Kind, whose string, holder Holder) error {
	recipient, err := identity.ParseRecipient(holder.Public)
	if err != nil {
		return err
	}
	wrap := Wrap{Kind: kind, For: whose, Holder: holder}
	if !key.use(func(raw, _, _ []byte) { wrap.Key, err = SealFor(recipient, WrapPurpose(d.KeyID, kind, whose), raw) }) {
		return ErrLocked()
	}
	if d.Remove(kind, whose); len(d.Wraps) == maxWraps {
		return fault.New(fault.Refused, "an agent cannot have more than the limit of %d wraps", maxWraps)
	}
	d.Wraps = append(d.Wraps, wrap)
	return err
}

// Rekey puts a fresh key in the old one's place, for every holder. The old one stays, sealed, until all is converted.
func (d *Descriptor) Rekey(old, fresh *Key) error {
	d.KeyID, d.Public, d.Exposed = rand.Text(), fresh.recipient().String(), false
	held := old.use(func(raw, _, _ []byte) {
		d.PreviousKey, _ = fresh.seal("previous key", raw)
		fresh.previous = keyOf(slices.Clone(raw))
	})
	if !held {
		return ErrLocked()
	}
	if err := d.resealStores(old, fresh); err != nil {
		return err
	}
	for _, wrap := range slices.Clone(d.Wraps) {
		if err := d.Add(fresh, wrap.Kind, wrap.For, wrap.Holder); err != nil {
			return err
		}
	}
	return nil
}

// Adopt turns the bytes from a wrap into the key, and clears them. It gives nil if they are none.
func (d *Descriptor) Adopt(raw []byte) *Key {
	if len(raw) != keySize {
		return nil
	}
	key := keyOf(raw)
	if previous, _ := key.open("previous key", d.PreviousKey); len(previous) == keySize {
		key.previous = keyOf(previous)
	}
	return key
}

// Owns reports whether a key is the one that the descriptor names.
func (d *Descriptor) Owns(key *Key) bool { return key != nil && key.recipient().String() == d.Public }

// OpenWith gives nil unless a holder's private key opens the wrap of that kind.
func (d *Descriptor) OpenWith(kind Kind, own *identity.EncryptionKey) *Key {
	wrap, _ := d.Find(kind, "")
	return d.Adopt(OpenFor(own, WrapPurpose(d.KeyID, kind, wrap.For), wrap.Key))
}

// Open takes the passphrase, the escrow passphrase or the owner's recovery phrase.
func (d *Descriptor) Open(typed secret.Text) (*Key, error) {
	if phrase, err := identity.ParsePhrase(typed); err == nil {
		if key := d.OpenWith(Phrase, phrase.Owner().Encryption); key != nil {
			return key, nil
		}
	}
	failure := WrongPassphrase("this private agent")
	for _, kind := range []Kind{Passphrase, Escrow} {
		wrap, found := d.Find(kind, "")
		if !found {
			continue
		}
		own, err := wrap.Open(typed)
		if err != nil {
			failure = err
		} else if own != nil {
			if key := d.OpenWith(kind, own); key != nil {
				return key, nil
			}
			failure = fault.New(fault.Refused, "the passphrase is right, but its wrap is damaged").
				WithHint("Use another way in, or another copy of the file.")
		}
	}
	return nil, failure
}

// Sealing is for the file's readers and writers. It asks for the key at each use, so locking holds at once.
func (d *Descriptor) Sealing(key func() *Key) adf.Sealing {
	if d == nil {
		return adf.Sealing{}
	}
	return adf.Sealing{Cipher: cipher{d.Public, key, d.PreviousKey != nil}, Now: d.Scope, Before: d.ScopeBefore()}
}

type cipher struct {
	public string
	key    func() *Key
	// rekeying is set while values may still be under the previous key.
	rekeying bool
}

func (c cipher) Seal(place string, plain []byte, orPublic bool) ([]byte, error) {
	if sealed, held := c.key().seal(place, plain); held {
		return sealed, nil
	}
	if !orPublic {
		return nil, ErrLocked()
	}
	recipient, err := identity.ParseRecipient(c.public)
	if err != nil {
		return nil, fault.New(fault.Refused, "the private agent's public key is damaged: %w", err)
	}
	sealed, err := SealFor(recipient, dropPurpose+place, plain)
	return append([]byte{underPublicKey}, sealed...), err
}

func (c cipher) Open(place string, sealed []byte) (plain []byte, state adf.Seal, current bool) {
	key := c.key()
	plain, held := key.open(place, sealed)
	if current = plain != nil; !current && held && c.rekeying && key.previous != nil {
		plain, held = key.previous.open(place, sealed)
	}
	switch {
	case !held:
		return nil, adf.Locked, false
	case plain == nil:
		return nil, adf.Altered, false
	case sealed[0] == underPublicKey:
		return plain, adf.WhileLocked, current
	default:
		return plain, adf.Intact, current
	}
}

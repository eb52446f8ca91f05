package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
	"keyward/backend/jsonv"
	"keyward/backend/keystore"
	"keyward/internal/text"
)

// SettingsVersion is the format of settings.json that this build reads and writes.
const SettingsVersion = 1

// Settings is settings.json. It holds no secret.
type Settings struct {
	Version  int       `json:"version"`
	Identity *Identity `json:"identity,omitempty"`
	// Abandoned is Identity.Discarded for the time before there is an identity: the items of a set-up that never finished.
	Abandoned []StoredItem `json:"abandonedItems,omitempty"`
	// TrackedFolders are searched for agents.
	TrackedFolders []string `json:"trackedDirectories,omitempty"`
	// TrustedDaemons are the public keys, in base64, that get a slot on every agent's credentials.
	TrustedDaemons []string `json:"trustedDaemonEncKeys,omitempty"`
	// Daemons is every key that this install has ever trusted, by slot label.
	Daemons map[string]DaemonRecord `json:"daemons,omitempty"`
	// Follows are the owners whose agents this profile uses as a holder.
	Follows []identity.DID `json:"followedOwners,omitempty"`
	// ReceiveAt is where the window listens for messages while it is open, and empty if it does not.
	ReceiveAt string `json:"receiveAt,omitempty"`
	// Listener is how the window listens, and outlasts turning that off.
	Listener *Listener `json:"listener,omitempty"`
	// RelayTo is the daemon that the relay last served.
	RelayTo string `json:"relayTo,omitempty"`
	// StudioOffered is set once ADF Studio's folders have been taken or declined.
	StudioOffered bool `json:"studioOffered,omitempty"`
}

// Identity is the public record of the keys, and where the private ones are.
type Identity struct {
	KeyStore    keystore.Choice `json:"keyStore"`
	OwnerDID    identity.DID    `json:"ownerDid"`
	ContactCard string          `json:"contactCard"`
	RuntimeDID  identity.DID    `json:"runtimeDid"`
	Delegation  string          `json:"runtimeDelegation"`
	PhraseItem  string          `json:"phraseItem"`
	RuntimeItem string          `json:"runtimeItem"`
	BackedUp    bool            `json:"backedUp"`
	Former      []FormerOwner   `json:"formerOwners,omitempty"`
	Providers   []Provider      `json:"providers,omitempty"`
	// FormerProviders were deleted, or had their address changed. Agents' files may still name them.
	FormerProviders []Provider `json:"formerProviders,omitempty"`
	// PublisherDID outlives a lost PublisherItem, so that the loss is noticed.
	PublisherDID  identity.DID `json:"publisherDid,omitempty"`
	PublisherItem string       `json:"publisherItem,omitempty"`
	// LeftBehind are items that could not be read when the keys left their store. Nothing deletes one until it has been read.
	LeftBehind []StoredItem `json:"leftBehindItems,omitempty"`
	// Discarded are items that are no longer used, or never came to be, and may not have been deleted yet.
	Discarded []StoredItem `json:"discardedItems,omitempty"`
}

// FormerOwner is an identity that an import or a rotation replaced.
type FormerOwner struct {
	DID        identity.DID `json:"did"`
	ReplacedAt string       `json:"replacedAt"`
	// The items are empty once deleted.
	PhraseItem  string `json:"phraseItem,omitempty"`
	RuntimeItem string `json:"runtimeItem,omitempty"`
	// Leaked is set by a rotation: others may sign and decrypt as this owner.
	Leaked bool `json:"leaked,omitempty"`
	// NewAgentDIDs is set if its agents are to get new signing keys as they are reached.
	NewAgentDIDs bool `json:"newAgentDids,omitempty"`
}

// StoredItem is an item in a store.
type StoredItem struct {
	KeyStore keystore.Choice `json:"keyStore"`
	Item     string          `json:"item"`
}

// parsedSettings spares a long-lived process from parsing the same bytes again.
type parsedSettings struct {
	content  []byte
	settings Settings
}

func (p *Profile) settingsPath() string { return p.Path("settings.json") }

// HasSettings reports whether the profile has been used, without reading it.
func (p *Profile) HasSettings() bool {
	_, err := os.Stat(p.settingsPath())
	return err == nil
}

// Settings reads the settings. A missing file is a new profile; a damaged one
// is an error. The result is shared, so change it only through UpdateSettings.
func (p *Profile) Settings() (Settings, error) {
	content, err := p.readSettings()
	if err != nil {
		return Settings{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.parsed.content == nil || !bytes.Equal(content, p.parsed.content) {
		settings, _, err := p.parseSettings(content)
		if err != nil {
			return Settings{}, err
		}
		p.parsed = parsedSettings{content, settings}
	}
	return p.parsed.settings, nil
}

func (p *Profile) readSettings() ([]byte, error) {
	content, err := os.ReadFile(p.settingsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return []byte("{}"), nil
	}
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot read the settings: %w", err).WithHint("Check who may read %s.", p.Home)
	}
	return content, nil
}

func (p *Profile) parseSettings(content []byte) (settings Settings, fields *jsonv.Value, err error) {
	document, err := text.Decode(content)
	if err == nil {
		fields, err = jsonv.Parse(document)
	}
	if version := fields.Get("version").Float(); version > SettingsVersion {
		return settings, nil, fault.New(fault.Refused, "%s is in format %v, from a newer Keyward", p.settingsPath(), version).
			WithHint("Update Keyward. This version reads format %d and has changed nothing.", SettingsVersion)
	}
	if err == nil && fields.Kind() != jsonv.Object {
		err = errors.New("it is not a JSON object")
	}
	if err == nil {
		err = json.Unmarshal([]byte(document), &settings)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = errors.New(mistyped.Field + " has the wrong type")
	}
	if err == nil && settings.Identity != nil {
		err = settings.Identity.check()
	}
	if err == nil && settings.Identity == nil && fields.Get("identity") != nil {
		err = errors.New("its identity is empty")
	}
	if err != nil {
		return settings, nil, p.damagedSettings(err)
	}
	return settings, fields, nil
}

func (p *Profile) damagedSettings(cause error) error {
	return fault.New(fault.Refused, "%s is damaged: %w", p.settingsPath(), cause).WithCode(fault.SettingsDamaged).
		WithHint("Keyward has not changed it. Mend it; or move it away, and restore a backup or import your recovery phrase.")
}

func (i *Identity) check() error {
	if _, err := keystore.ParseKind(string(i.KeyStore.Kind)); err != nil {
		return err
	}
	if i.OwnerDID == "" || i.RuntimeDID == "" || i.PhraseItem == "" || i.RuntimeItem == "" {
		return errors.New("its identity is incomplete")
	}
	return nil
}

// UpdateSettings changes the settings durably, one process at a time. Fields
// that this version does not know are kept.
func (p *Profile) UpdateSettings(change func(*Settings) error) error {
	unlock, err := p.lock("settings", true)
	if err != nil {
		return err
	}
	defer unlock()
	return p.rewriteSettings(change)
}

// rewriteSettings is UpdateSettings for a caller that holds the lock.
func (p *Profile) rewriteSettings(change func(*Settings) error) error {
	content, err := p.readSettings()
	if err != nil {
		return err
	}
	settings, fields, err := p.parseSettings(content)
	if err != nil {
		return err
	}
	before, err := jsonv.From(settings)
	if err != nil {
		return err
	}
	if err := change(&settings); err != nil {
		return err
	}
	settings.Version = SettingsVersion
	after, err := jsonv.From(settings)
	if err != nil || after.JSON() == before.JSON() {
		return err
	}
	applyChanges(fields, before, after)
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(fields.JSON()+"\n"), "", "  "); err != nil {
		return err
	}
	if err := durable.Replace(p.settingsPath(), indented.Bytes()); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// applyChanges makes in the stored object only the changes from before to after.
func applyChanges(stored, before, after *jsonv.Value) {
	for key := range before.Members() {
		if after.Get(key) == nil {
			stored.Set(key, nil)
		}
	}
	for key, value := range after.Members() {
		if value.Kind() == jsonv.Object && stored.Get(key).Kind() == jsonv.Object {
			applyChanges(stored.Get(key), before.Get(key), value)
		} else if stored.Get(key) == nil || value.JSON() != before.Get(key).JSON() {
			stored.Set(key, value)
		}
	}
}

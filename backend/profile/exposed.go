package profile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"keyward/backend/identity"
	"keyward/backend/internal/durable"
	"keyward/backend/receipt"
	"keyward/backend/secret"
)

// Loss is how someone who could read secrets was shut out.
type Loss string

// The losses.
const (
	PhraseLeaked    Loss = "phrase"
	DaemonRevoked   Loss = "daemon"
	PasswordRemoved Loss = "password"
	SlotRemoved     Loss = "slot"
	HolderRemoved   Loss = "holder"
	// SignerRemoved is about the agent's signing key, which is listed as SigningKeyName.
	SignerRemoved Loss = "signer"
)

// SigningKeyName is reserved for key material, so no secret has it.
const SigningKeyName = "crypto:signing-key"

// Exposure is the secrets of one agent file that someone who lost access may
// know, and that have yet to be changed. With no Path, they are this computer's own keys.
type Exposure struct {
	Path    string          `json:"path"`
	DID     identity.DID    `json:"did,omitempty"`
	Name    string          `json:"name,omitempty"`
	Secrets []ExposedSecret `json:"secrets"`
}

// ExposedSecret has what tells a later value from the exposed one. Nothing in it is derived from a plain value.
type ExposedSecret struct {
	Name  string    `json:"name"`
	Loss  Loss      `json:"loss"`
	Since time.Time `json:"since"`
	// Sealed is a digest of its ciphertext under Keys, or a signing key's DID.
	Sealed string               `json:"sealed,omitempty"`
	Keys   receipt.Fingerprints `json:"keys,omitzero"`
	// Signers are the slot labels of the holders that have had a signing key.
	Signers []string `json:"signers,omitempty"`
	// Counter and Clock are those of the last receipt before the loss.
	Counter int64         `json:"counter,omitempty"`
	Clock   receipt.Clock `json:"clock,omitempty"`
}

// Add puts secrets on the list, in place of any of the same names.
func (e *Exposure) Add(secrets ...ExposedSecret) {
	added := map[string]bool{}
	for _, one := range secrets {
		added[one.Name] = true
	}
	e.Strike(func(listed ExposedSecret) bool { return added[listed.Name] })
	e.Secrets = append(e.Secrets, secrets...)
}

// Strike takes secrets off the list.
func (e *Exposure) Strike(match func(ExposedSecret) bool) {
	e.Secrets = slices.DeleteFunc(slices.Clone(e.Secrets), match)
}

func (p *Profile) exposurePath(path string) string { return p.Path("exposed", fileName(path)+".json") }

// Exposures lists them all.
func (p *Profile) Exposures() ([]Exposure, error) {
	entries, err := os.ReadDir(p.Path("exposed"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Exposure
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		stored, err := readLines[Exposure](p.Path("exposed", entry.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, stored...)
	}
	return all, nil
}

// ChangeExposure durably edits the record of one file, which is deleted once it lists nothing.
func (p *Profile) ChangeExposure(path string, change func(*Exposure)) error {
	unlock, err := p.lock("exposed-"+fileName(path)[:1], true)
	if err != nil {
		return err
	}
	defer unlock()
	file, before := p.exposurePath(path), Exposure{Path: path}
	stored, err := readLines[Exposure](file)
	if err != nil {
		return err
	}
	if len(stored) > 0 {
		before = stored[0]
	}
	after := before
	switch change(&after); {
	case reflect.DeepEqual(before, after), len(before.Secrets)+len(after.Secrets) == 0:
	case len(after.Secrets) == 0:
		err = os.Remove(file)
	default:
		content, _ := json.Marshal(after) // these types always encode
		err = inFolder(file, func() error { return durable.Replace(file, content) })
	}
	if err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// PublisherKeyName is the publisher key's name among this computer's keys.
const PublisherKeyName = "publisher-key"

func providerKeyName(id string) string { return "provider:" + id + ":apiKey" }

// ExposeOwnKeys lists the provider keys and the publisher key, which a stolen computer holds beside the phrase.
func (i *Install) ExposeOwnKeys() error {
	return i.Profile.ChangeExposure("", func(own *Exposure) {
		now := time.Now().UTC()
		for _, provider := range i.Providers {
			if provider.KeyItem != "" {
				own.Add(ExposedSecret{Name: providerKeyName(provider.ID), Loss: PhraseLeaked, Since: now})
			}
		}
		if i.PublisherDID != "" {
			own.Add(ExposedSecret{Name: PublisherKeyName, Loss: PhraseLeaked, Since: now, Sealed: string(i.PublisherDID)})
		}
	})
}

// GaveUp reports whether one of this computer's exposed keys is gone. A provider's that is replaced is struck off at once.
func (i *Install) GaveUp(exposed ExposedSecret) bool {
	if exposed.Name == PublisherKeyName {
		return exposed.Sealed != string(i.PublisherDID)
	}
	return !slices.ContainsFunc(i.Providers, func(provider Provider) bool {
		return providerKeyName(provider.ID) == exposed.Name && provider.KeyItem != ""
	})
}

// replacesExposedKey is false for the same key entered again, as it may be if the old one cannot be read.
// The name of its item cannot tell, as a move changes that too.
func (i *Install) replacesExposedKey(id string, key secret.Text) bool {
	if _, err := os.Stat(i.Profile.exposurePath("")); err != nil || !key.Given() {
		return false
	}
	old, err := i.ProviderKey(id)
	return err == nil && old.Reveal() != key.Reveal()
}

func (p *Profile) strikeProviderKey(id string) error {
	return p.ChangeExposure("", func(own *Exposure) {
		own.Strike(func(listed ExposedSecret) bool { return listed.Name == providerKeyName(id) })
	})
}

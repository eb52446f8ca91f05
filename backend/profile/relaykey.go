package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
	"keyward/backend/private"
	"keyward/backend/secret"
)

// The relay's key is under a passphrase of its own, and not in the key store,
// so that a stolen disk holds nothing that opens a private agent.
func (p *Profile) relayKeyPath() string { return p.Path("relay-key.json") }

// RelayKey fails with fault.NotFound until MakeRelayKey.
func (p *Profile) RelayKey() (holder private.Holder, _ error) {
	content, err := os.ReadFile(p.relayKeyPath())
	if errors.Is(err, fs.ErrNotExist) {
		return holder, fault.New(fault.Failed, "this computer has no relay key yet").WithCode(fault.NotFound).
			WithHint("Binding an agent to a daemon makes one.").WithCure("bind one", "private relay")
	}
	if err == nil {
		err = json.Unmarshal(content, &holder)
	}
	if _, keyErr := identity.ParseRecipient(holder.Public); err != nil || keyErr != nil {
		return holder, fault.New(fault.Refused, "the relay's key file %s cannot be read", p.relayKeyPath()).
			WithHint("It was not replaced. Restore it, or reset the relay's passphrase and bind each agent again.").
			WithCure("reset it", "relay", "--reset-passphrase")
	}
	return holder, nil
}

// MakeRelayKey never replaces one.
func (p *Profile) MakeRelayKey(passphrase secret.Text) error {
	holder, err := private.NewHolder(passphrase, p.Cost)
	if err != nil {
		return err
	}
	content, _ := json.Marshal(holder) // these types always encode
	if err := durable.Create(p.relayKeyPath(), bytes.NewReader(content)); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// OpenRelayKey gives the key's private half.
func (p *Profile) OpenRelayKey(passphrase secret.Text) (*identity.EncryptionKey, error) {
	holder, err := p.RelayKey()
	if err != nil {
		return nil, err
	}
	key, err := holder.Open(passphrase)
	if err == nil && key == nil {
		err = private.WrongPassphrase("this computer's relay")
	}
	return key, err
}

// ChangeRelayPassphrase keeps the key, and so every agent stays bound.
func (p *Profile) ChangeRelayPassphrase(old, fresh secret.Text) error {
	return p.replaceRelayKey(fresh, func() (*identity.EncryptionKey, error) { return p.OpenRelayKey(old) })
}

// ResetRelayKey is for a lost passphrase. It makes a new key, to which each agent must be bound again.
// The old one is kept beside it, in case its passphrase turns up.
func (p *Profile) ResetRelayKey(fresh secret.Text) error {
	return p.replaceRelayKey(fresh, func() (*identity.EncryptionKey, error) {
		old, err := os.ReadFile(p.relayKeyPath())
		if err != nil {
			_, err = p.RelayKey() // which says why
			return nil, err
		}
		if err := durable.Replace(p.Path("relay-key.old-"+fileName(string(old))[:8]+".json"), old); err != nil {
			return nil, cannotWrite(p.Home, err)
		}
		return identity.NewEncryptionKey(), nil
	})
}

func (p *Profile) replaceRelayKey(passphrase secret.Text, next func() (*identity.EncryptionKey, error)) error {
	if err := envelope.CheckNewPassword(passphrase); err != nil {
		return err
	}
	unlock, err := p.lock("relay-key", true)
	if err != nil {
		return err
	}
	defer unlock()
	key, err := next()
	if err != nil {
		return err
	}
	holder, err := private.HolderOf(key, passphrase, p.Cost)
	if err != nil {
		return err
	}
	content, _ := json.Marshal(holder) // these types always encode
	if err := durable.Replace(p.relayKeyPath(), content); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

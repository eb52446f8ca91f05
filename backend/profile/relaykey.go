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
			WithHint("It was not replaced. Restore it; or move it away, and bind each agent again.")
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

package profile

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// daemonKeyFile is ADF Studio's layout, so that either daemon can take over from the other.
type daemonKeyFile struct {
	Version int    `json:"v"`
	Private []byte `json:"private_key_pkcs8"`
	Public  string `json:"public_key"`
}

// DaemonKeyPath is the file with this host's daemon key.
func (p *Profile) DaemonKeyPath() string { return p.Path("runtime-enc-key") }

// TokenPath is the file with the control API's token.
func (p *Profile) TokenPath() string { return p.Path("daemon-token") }

// readOrMake returns a private file's text. Of several processes, one makes it and all get that one.
func (p *Profile) readOrMake(path string, fresh func() []byte) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = inFolder(path, func() error { return durable.Create(path, bytes.NewReader(fresh())) })
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return "", cannotWrite(p.Home, err)
		}
		content, err = os.ReadFile(path)
	}
	if err != nil {
		return "", fault.New(fault.Failed, "cannot read %s: %w", path, errors.Unwrap(err)).
			WithHint("Check who may read it. It was not replaced.")
	}
	return text.Decode(content)
}

// DaemonKey is this host's key for opening credentials without the phrase, made if there is none. RuntimeKeyVariable comes first.
func (p *Profile) DaemonKey() (*identity.EncryptionKey, error) {
	if p.HasKeyVariable() {
		return p.keyFromVariable()
	}
	path := p.DaemonKeyPath()
	content, err := p.readOrMake(path, func() []byte {
		key := identity.NewEncryptionKey()
		// these types always encode
		encoded, _ := json.MarshalIndent(daemonKeyFile{1, key.RevealPKCS8(), key.Recipient().String()}, "", "  ")
		return append(encoded, '\n')
	})
	if err != nil {
		return nil, err
	}
	key := parseDaemonKeyFile([]byte(content))
	if key == nil {
		return nil, fault.New(fault.Refused, "the daemon's key file %s is damaged", path).
			WithHint("It was not replaced, since agents are sealed to it. " +
				"Put back a copy of it; or move it away and have the owner trust the new key.")
	}
	public := []byte(key.Recipient().String() + "\n")
	if written, _ := os.ReadFile(path + ".pub"); !bytes.Equal(written, public) {
		_ = os.WriteFile(path+".pub", public, 0o644) //nolint:gosec // public, and only a convenience: a read-only profile does without
	}
	return key, nil
}

// parseDaemonKeyFile gives nil for a damaged one.
func parseDaemonKeyFile(content []byte) *identity.EncryptionKey {
	var stored daemonKeyFile
	decoded, textErr := text.Decode(content)
	jsonErr := json.Unmarshal([]byte(decoded), &stored)
	key, keyErr := identity.ParseEncryptionKey(stored.Private)
	// Any 32 bytes are a key, so only the public half shows that these are the right ones.
	if errors.Join(textErr, jsonErr, keyErr) != nil || stored.Version != 1 ||
		(stored.Public != "" && stored.Public != key.Recipient().String()) {
		return nil
	}
	return key
}

// ControlToken is what a caller of the control API must present, made if there is none.
func (p *Profile) ControlToken() (secret.Text, error) {
	const shortest = 32
	content, err := p.readOrMake(p.TokenPath(), func() []byte {
		random := make([]byte, 32)
		rand.Read(random)
		return []byte(base64.RawURLEncoding.EncodeToString(random) + "\n")
	})
	token := strings.TrimSpace(content)
	if err == nil && (len(token) < shortest || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })) {
		err = fault.New(fault.Refused, "%s does not hold a token: one line of at least %d letters, digits or signs",
			p.TokenPath(), shortest).
			WithHint("Delete it, and a new one is made.")
	}
	return secret.Hide(token), err
}

// HasDaemonKey finds out without making one.
func (p *Profile) HasDaemonKey() bool {
	_, err := os.Stat(p.DaemonKeyPath())
	return err == nil || p.HasKeyVariable()
}

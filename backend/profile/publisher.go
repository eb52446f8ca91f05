package profile

import (
	"encoding/base64"
	"errors"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
)

// PublisherKey is the key that signs packages. It is made on first use, and again only if renew is set.
func (i *Install) PublisherKey(renew bool) (key *identity.SigningKey, created bool, err error) {
	err = i.Profile.changeIdentity(func(settings *Settings, items *itemWriter) (err error) {
		record := settings.Identity
		if created = renew || record.PublisherDID == ""; !created {
			key, err = record.readPublisher(i.Profile)
			return err
		}
		if err := record.proveStore(i.Profile); err != nil {
			return err
		}
		key = identity.NewSigningKey()
		record.discard(record.PublisherItem)
		record.PublisherDID = key.DID()
		record.PublisherItem, err = items.put(record.KeyStore, publisherRole,
			secret.Hide(base64.StdEncoding.EncodeToString(key.RevealPKCS8())))
		return err
	})
	return key, created, err
}

func (i *Identity) readPublisher(p *Profile) (*identity.SigningKey, error) {
	orRenew := func(failure *fault.Error) error {
		return failure.WithCure("make another key, which all who use your packages must then accept", "package build", "--new-key")
	}
	lost := orRenew(fault.New(fault.Locked, "your publisher key is missing from the key store, or damaged").
		WithHint("Restoring a backup puts it back."))
	if i.PublisherItem == "" {
		return nil, lost
	}
	stored, err := i.read(p, i.PublisherItem)
	if fault.Is(err, fault.KeyLeftBehind) {
		return nil, orRenew(fault.From(err))
	}
	if err != nil && !fault.Is(err, fault.KeyMissing) {
		return nil, err
	}
	der, decodeErr := base64.StdEncoding.DecodeString(stored.Reveal())
	key, parseErr := identity.ParseSigningKey(der)
	if errors.Join(err, decodeErr, parseErr) != nil || key.DID() != i.PublisherDID {
		return nil, lost
	}
	return key, nil
}

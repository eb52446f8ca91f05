package identity

import (
	"strings"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
)

const contactCardType = "keyward-contact-card-v1"

// Contact is the public half of an owner: whom to name, and what to seal to.
type Contact struct {
	DID DID
	Key Recipient
}

// ContactCard is the owner's signed statement that the encryption key is theirs.
func (o *Owner) ContactCard() string {
	card := jsonv.NewObject().
		SetString("type", contactCardType).
		SetString("owner_did", string(o.DID())).
		SetString("encryption_key", o.Encryption.Recipient().String())
	return card.SetString("signature", o.Signing.Sign(card.Canonical())).JSON()
}

// ParseContactCard reads and verifies a card.
func ParseContactCard(card string) (Contact, error) {
	refuse := func(format string, args ...any) (Contact, error) {
		return Contact{}, fault.New(fault.Refused, format, args...).
			WithHint("Ask its owner to send it again.").WithCure("get your own card", "identity card")
	}
	// A card has no spaces of its own, and mail programs wrap long lines.
	parsed, err := jsonv.Parse(strings.Join(strings.Fields(card), ""))
	if err != nil {
		return refuse("this is not a contact card: %w", err)
	}
	if parsed.Get("type").Str() != contactCardType {
		return refuse("this is not a contact card")
	}
	did := DID(parsed.Get("owner_did").Str())
	if !did.Verify(parsed.Omit("signature").Canonical(), parsed.Get("signature").Str()) {
		return refuse("the contact card was changed after its owner signed it")
	}
	key, err := ParseRecipient(parsed.Get("encryption_key").Str())
	if err == nil {
		err = key.Check()
	}
	if err != nil {
		return refuse("the contact card's key cannot be used: %w", err)
	}
	return Contact{DID: did, Key: key}, nil
}

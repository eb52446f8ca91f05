package message

import (
	"cmp"
	"strings"
	"time"

	"keyward/backend/attest"
	"keyward/backend/config"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/internal/text"
)

// Level is how an agent protects what it sends: 0, 1 or 2.
func Level(tree *jsonv.Value) int { return config.SecurityOf(tree).Level }

// CardOwner is the agent that a card describes.
type CardOwner struct {
	DID    identity.DID
	Handle string
	// Listener is the address that it is reached at, such as http://127.0.0.1:7295.
	Listener     string
	Config       *jsonv.Value
	Certificates []attest.Certificate
	// Key is nil on a daemon without the phrase, whose cards are unsigned.
	Key *identity.SigningKey
}

// Endpoint is the URL of the agent's inbox, card or health.
func (o CardOwner) Endpoint(name string) string {
	return cmp.Or(config.CardOf(o.Config).Endpoint(name), o.Listener+"/agents/"+o.Handle+"/"+name)
}

// Card makes the card. It lists no routes and no files, since Keyward serves none.
func (o CardOwner) Card(now time.Time) *jsonv.Value {
	about, settings := config.AboutOf(o.Config), config.CardOf(o.Config)
	resolution := settings.Resolution
	if resolution == nil {
		resolution = jsonv.NewObject().SetString("method", "self").SetString("endpoint", o.Endpoint("card"))
	}
	endpoints := jsonv.NewObject()
	for _, name := range []string{"inbox", "card", "health"} {
		endpoints.SetString(name, o.Endpoint(name))
	}
	var attestations, policies []*jsonv.Value
	if Level(o.Config) > 0 {
		policies = append(policies, jsonv.NewObject().SetString("type", "signing").SetString("standard", "ed25519").
			SetString("send", "required").SetString("receive", "required"))
	}
	if settings.PublishesCertificates {
		policies = append(policies, jsonv.NewObject().SetString("type", "owner_attestation").SetString("receive", "optional"))
		for _, certificate := range o.Certificates {
			if certificate.Subject() == o.DID && !certificate.ExpiredAt(now) {
				attestations = append(attestations, certificate.Fields())
			}
		}
	}
	card := jsonv.NewObject().SetString("handle", o.Handle).SetString("description", about.Description).
		SetString("icon", about.Icon).Set("resolution", resolution).Set("endpoints", endpoints).
		Set("api_routes", jsonv.NewArray()).Set("public", jsonv.NewBool(false)).Set("shared", jsonv.NewArray()).
		Set("attestations", jsonv.NewArray(attestations...)).Set("policies", jsonv.NewArray(policies...)).
		SetString("did", string(o.DID)).SetString("public_key", strings.TrimPrefix(string(o.DID), "did:key:"))
	if o.Key != nil {
		card.SetString("signed_at", attest.Timestamp(now))
		card.SetString("signature", o.Key.Sign(signedCard(card)))
	}
	return card
}

func signedCard(card *jsonv.Value) []byte {
	signed := card.Pick("handle", "description", "icon", "did", "public_key", "signed_at", "resolution",
		"api_routes", "public", "shared", "attestations", "policies")
	if resolution := card.Get("resolution"); resolution.Kind() == jsonv.Object {
		signed.Set("resolution", resolution.Omit("endpoint"))
	}
	return signed.Canonical()
}

// CardVerdict is what a card proves. Its text is the card's own.
type CardVerdict struct {
	Handle      string       `json:"handle"`
	Description string       `json:"description"`
	DID         identity.DID `json:"did"`
	// Verified says that the DID's key signed the card. That does not cover its addresses.
	Verified bool `json:"card_verified"`
	// OwnerAttested says only that some key vouches for the agent. Owner says whose.
	OwnerAttested bool          `json:"owner_attested"`
	Owner         *identity.DID `json:"attested_owner_did"`
}

// VerifyCard ignores whatever the card says of its own trust.
func VerifyCard(card *jsonv.Value, now time.Time) CardVerdict {
	const maxChecked = 16
	verdict := CardVerdict{
		Handle: text.Shorten(card.Get("handle").Str(), 200), Description: text.Shorten(card.Get("description").Str(), 2000),
		DID: identity.DID(text.Shorten(card.Get("did").Str(), 200)),
	}
	verdict.Verified = verdict.DID.Verify(signedCard(card), card.Get("signature").Str())
	checked := 0
	for _, fields := range card.Get("attestations").Items() {
		certificate, err := attest.FromJSON(fields)
		if err != nil || certificate.Role() != attest.Owner {
			continue
		}
		if checked++; verdict.Verified && checked <= maxChecked && certificate.Proves(attest.Owner, verdict.DID, now) {
			verdict.OwnerAttested, verdict.Owner = true, new(certificate.Issuer())
			break
		}
	}
	return verdict
}

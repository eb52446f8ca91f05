// Package message is the wire format between agents: signed and encrypted
// messages, and the cards by which agents find each other. Nothing here does I/O.
//
// A message stays a JSON tree from end to end, because unknown fields are
// signed too, and an absent, a null and an empty one each sign differently.
package message

import (
	"cmp"
	"encoding/base64"
	"time"

	"keyward/backend/attest"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
)

// Limits on a message: its size, and how far from now a signed one's time may be.
const (
	MaxSize  = 1 << 20
	MaxAge   = 24 * time.Hour
	MaxAhead = 10 * time.Minute
)

const (
	encryptedType = "application/x-adf-encrypted"
	cipherName    = "x25519-hkdf-aes256gcm"
	keyPurpose    = "adf-msg-v1"
)

// withoutTrustFlags is a meta object less the keys that only a receiver may write. Any other value gives an empty one.
func withoutTrustFlags(meta *jsonv.Value) *jsonv.Value {
	return meta.Omit("message_verified", "payload_verified", "identity_verified", "payload_encrypted", "ws_remote_did")
}

// Draft is what a sender chooses. Only To and Content are required.
type Draft struct {
	To                                       string
	Content                                  *jsonv.Value
	Subject, ContentType, ThreadID, ParentID string
	Attachments                              []*jsonv.Value
	// Meta goes into the payload, and OuterMeta beside it, where it is never encrypted.
	Meta, OuterMeta *jsonv.Value
}

// Sender is what an agent says of itself in each message.
type Sender struct {
	DID                               identity.DID
	Handle, Network, ReplyTo, CardURL string
}

// Compose makes an unsigned message.
func Compose(draft Draft, sender Sender, id string, now time.Time) *jsonv.Value {
	payload := jsonv.NewObject()
	if meta := withoutTrustFlags(draft.Meta); len(meta.Items()) > 0 {
		payload.Set("meta", meta)
	}
	payload.SetString("sender_alias", sender.Handle).Set("thread_id", optional(draft.ThreadID)).
		Set("parent_id", cmp.Or(optional(draft.ParentID), jsonv.NewNull())).Set("subject", optional(draft.Subject)).
		Set("content", draft.Content).Set("content_type", optional(draft.ContentType)).
		Set("attachments", jsonv.NewArray(draft.Attachments...)).SetString("sent_at", attest.Timestamp(now))
	return jsonv.NewObject().SetString("version", "1.0").SetString("network", cmp.Or(sender.Network, "devnet")).
		SetString("id", id).SetString("timestamp", attest.Timestamp(now)).
		SetString("from", cmp.Or(string(sender.DID), sender.Handle)).SetString("to", draft.To).Set("reply_to", optional(sender.ReplyTo)).
		Set("meta", withoutTrustFlags(draft.OuterMeta).Set("card", optional(sender.CardURL))).Set("payload", payload)
}

func optional(text string) *jsonv.Value {
	if text == "" {
		return nil
	}
	return jsonv.NewString(text)
}

func signedPayload(payload *jsonv.Value) []byte { return payload.Omit("signature").Canonical() }

func signedMessage(message *jsonv.Value) []byte {
	return message.Omit("signature", "transit").Canonical()
}

// Protect gives the message as it is sent at a level: 1 signs, and 2 also encrypts. key may be nil at level 0.
func Protect(plain *jsonv.Value, level int, key *identity.SigningKey) (*jsonv.Value, error) {
	if level == 0 {
		return plain, nil
	}
	payload := plain.Get("payload").Omit("signature")
	payload.SetString("signature", key.Sign(signedPayload(payload)))
	if level >= 2 {
		var err error
		if payload, err = encrypt(payload, identity.DID(plain.Get("to").Str())); err != nil {
			return nil, fault.New(fault.Refused, "the agent encrypts what it sends, and cannot encrypt to that recipient: %w", err).
				WithHint("Nothing was sent. Address the message to the DID on the recipient's card.")
		}
	}
	wire := plain.Omit("signature").Set("payload", payload)
	return wire.SetString("signature", key.Sign(signedMessage(wire))), nil
}

func encrypt(payload *jsonv.Value, to identity.DID) (*jsonv.Value, error) {
	recipient, err := to.Recipient()
	if err != nil {
		return nil, err
	}
	key, ephemeral, err := envelope.KeyFor(recipient, keyPurpose)
	if err != nil {
		return nil, err
	}
	how := jsonv.NewObject().Set("v", jsonv.NewInt(1)).SetString("alg", cipherName).SetString("epk", ephemeral.String())
	return jsonv.NewObject().SetString("content", base64.StdEncoding.EncodeToString(key.Seal([]byte(payload.JSON())))).
		SetString("content_type", encryptedType).Set("meta", jsonv.NewObject().Set("enc", how)).Set("sent_at", payload.Get("sent_at")), nil
}

func isEncrypted(payload *jsonv.Value) bool {
	return payload.Get("content_type").Str() == encryptedType && payload.Get("meta", "enc", "epk").Truthy()
}

func decrypt(payload *jsonv.Value, own *identity.SigningKey) ([]byte, bool) {
	ephemeral, keyErr := identity.ParseRecipient(payload.Get("meta", "enc", "epk").Str())
	sealed, contentErr := base64.StdEncoding.DecodeString(payload.Get("content").Str())
	if keyErr != nil || contentErr != nil {
		return nil, false
	}
	key, err := envelope.KeyFrom(ephemeral, own.MessageKey(), keyPurpose)
	if err != nil {
		return nil, false
	}
	return key.Open(sealed)
}

// Flatten is a message without its bulk, as the boxes keep it beside the content.
func Flatten(message *jsonv.Value) string {
	payload := message.Get("payload").Omit().SetString("content", "[flattened]")
	if payload.Get("attachments").Truthy() {
		payload.SetString("attachments", "[flattened]")
	}
	return message.Omit().Set("payload", payload).JSON()
}

package message

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"keyward/backend/attest"
	"keyward/backend/config"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/internal/text"
)

// Rejection is an answer to a sender, with the status and words that ADF Studio uses.
type Rejection struct {
	Status int
	Text   string
}

func (r *Rejection) Error() string { return r.Text }

// Reject makes one.
func Reject(status int, format string, args ...any) *Rejection {
	return &Rejection{Status: status, Text: text.Shorten(fmt.Sprintf(format, args...), 500)}
}

func rejectIngress(status int, format string, args ...any) *Rejection {
	return Reject(status, "Ingress rejected: "+format, args...)
}

// Parse reads a body as JSON. A __proto__ key is refused, since no signature covers it.
func Parse(body []byte) (*jsonv.Value, error) {
	if len(body) > MaxSize {
		return nil, Reject(http.StatusRequestEntityTooLarge, "Request body is too large")
	}
	tree, err := jsonv.Parse(string(body))
	if err != nil || hasProtoKey(tree) {
		return nil, Reject(http.StatusBadRequest, "Body is not valid JSON but content-type is set to 'application/json'")
	}
	return tree, nil
}

func hasProtoKey(value *jsonv.Value) bool {
	return value.Get("__proto__") != nil || slices.ContainsFunc(value.Items(), hasProtoKey)
}

// Recipient is the agent that a message is judged for.
type Recipient struct {
	DID    identity.DID
	Config *jsonv.Value
	// Key is asked for only if the message is encrypted.
	Key func() (*identity.SigningKey, error)
}

// Received is a message that has passed.
type Received struct {
	// Message has its payload decrypted, and the flags below in its meta.
	Message *jsonv.Value
	// Verified vouches for the sender and the header, PayloadVerified for the content alone.
	Verified, PayloadVerified, Encrypted bool
	// Digest and SentAt tell a replay. Digest is nil for an unsigned message with no id or no recent time.
	Digest []byte
	SentAt time.Time
}

// Open checks a message in ADF Studio's order. Its errors are Rejections.
func Open(wire *jsonv.Value, recipient Recipient, now time.Time) (*Received, error) {
	if err := CheckShape(wire); err != nil {
		return nil, err
	}
	from, security := identity.DID(wire.Get("from").Str()), config.SecurityOf(recipient.Config)
	signed := signedMessage(wire)
	received := &Received{}
	var err error
	if received.Verified, err = messageSignature.check(from, wire.Get("signature"), signed, security.NeedsSignature()); err != nil {
		return nil, err
	}
	payload := wire.Get("payload")
	if received.Encrypted = isEncrypted(payload); received.Encrypted {
		if payload, err = openPayload(payload, recipient); err != nil {
			return nil, err
		}
	}
	required := security.RequirePayloadSignature
	received.PayloadVerified, err = payloadSignature.check(from, payload.Get("signature"), signedPayload(payload), required)
	if err != nil {
		return nil, err
	}
	sentAt, dated := attest.ParseTime(wire.Get("timestamp").Str())
	recent := dated && now.Sub(sentAt) <= MaxAge && sentAt.Sub(now) <= MaxAhead
	switch to := wire.Get("to").Str(); {
	case received.Verified && strings.HasPrefix(to, "did:") && identity.DID(to) != recipient.DID:
		return nil, rejectIngress(http.StatusForbidden, "Message is signed for another recipient")
	case received.Verified && !recent:
		return nil, rejectIngress(http.StatusForbidden, "Message timestamp is missing, over 24 hours old or over 10 minutes ahead")
	case !Admits(recipient.Config, string(from), received.Verified):
		return nil, Reject(http.StatusForbidden, "Sender blocked by allow/block list")
	case received.Verified || (recent && wire.Get("id").Truthy()):
		// With the flag in it, a copy stripped of its signature cannot use up the real message's place.
		digest := sha256.Sum256(fmt.Append(signed, received.Verified))
		received.Digest, received.SentAt = digest[:16], sentAt
	}
	received.Message = wire.Omit().Set("payload", payload).Set("meta", received.Stamp(wire.Get("meta")))
	return received, nil
}

// CheckShape says what a message lacks.
func CheckShape(wire *jsonv.Value) error {
	missing := "payload.content"
	switch {
	case wire.Kind() != jsonv.Object:
		return Reject(http.StatusBadRequest, "Invalid JSON body")
	case wire.Get("from").Str() == "":
		missing = "from"
	case !wire.Get("payload").Truthy():
		missing = "payload"
	case wire.Get("payload", "content").Truthy():
		return nil
	}
	return Reject(http.StatusBadRequest, "Missing required field: %s", missing)
}

// RequiresSignature is true under either of the two settings that can say so.
func RequiresSignature(tree *jsonv.Value) bool { return config.SecurityOf(tree).NeedsSignature() }

// Admits applies the allow and block lists. Anyone can write an allowed name, so that takes a signature.
func Admits(tree *jsonv.Value, peer string, verified bool) bool {
	return config.MessagingOf(tree).Admits(peer, verified)
}

// Stamp is a meta object with the true flags in place of any that it came with.
func (r *Received) Stamp(meta *jsonv.Value) *jsonv.Value {
	stamped := withoutTrustFlags(meta).Set("message_verified", jsonv.NewBool(r.Verified)).
		Set("payload_verified", jsonv.NewBool(r.PayloadVerified))
	if r.Encrypted {
		stamped.Set("payload_encrypted", jsonv.NewBool(true))
	}
	return stamped
}

func openPayload(sealed *jsonv.Value, recipient Recipient) (*jsonv.Value, error) {
	key, err := recipient.Key()
	if err != nil {
		return nil, rejectIngress(http.StatusInternalServerError,
			"Encrypted message received but this agent's identity keys are unavailable")
	}
	plain, opened := decrypt(sealed, key)
	if !opened {
		return nil, rejectIngress(http.StatusForbidden, "Failed to decrypt payload — the message was not encrypted to this agent")
	}
	payload, err := Parse(plain)
	if err != nil || !payload.Get("content").Truthy() {
		return nil, Reject(http.StatusBadRequest, "Missing required field: payload.content")
	}
	return payload, nil
}

// signatureKind holds the words in which the two signatures' failures differ.
type signatureKind struct{ missing, algorithm, invalid string }

var (
	messageSignature = signatureKind{
		"Message signature required but missing", "Unsupported signature algorithm", "Invalid message signature",
	}
	payloadSignature = signatureKind{
		"Payload signature required but missing", "Unsupported payload signature algorithm", "Invalid payload signature",
	}
)

func (k signatureKind) check(from identity.DID, signature *jsonv.Value, signed []byte, required bool) (verified bool, _ error) {
	present := signature.Truthy() && strings.HasPrefix(string(from), "did:")
	algorithm, _, _ := strings.Cut(signature.Str(), ":")
	switch {
	case !present && required:
		return false, rejectIngress(http.StatusForbidden, "%s", k.missing)
	case !present:
		return false, nil
	case signature.Kind() != jsonv.String:
		return false, Reject(http.StatusInternalServerError, "Ingress processing failed: the signature is not a string")
	case algorithm != "ed25519":
		return false, rejectIngress(http.StatusBadRequest, "%s: %s", k.algorithm, algorithm)
	case from.Verify(signed, signature.Str()):
		return true, nil
	case from.Check() != nil:
		return false, rejectIngress(http.StatusBadRequest, "Cannot extract public key from DID: %s", from)
	default:
		return false, rejectIngress(http.StatusForbidden, "%s", k.invalid)
	}
}

// Package attest issues and verifies certificates: one DID's signed statement
// that another has a role. Nothing here does I/O.
package attest

import (
	"errors"
	"slices"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
)

// The roles that only Keyward itself may issue.
const (
	Owner    = "owner"    // owner about agent
	Operator = "operator" // install about agent
	Runtime  = "runtime"  // owner about install: the delegation
	Clone    = "clone"    // owner about agent, with the former DID as scope
	Rotation = "rotation"
)

// Reserved reports whether a role is, or passes for, one of Keyward's own.
func Reserved(role string) bool {
	return slices.Contains([]string{Owner, Operator, Runtime, Clone, Rotation},
		strings.ToLower(strings.Trim(strings.TrimSpace(role), "\ufeff")))
}

// Validity is what a certificate is worth to one agent, now.
type Validity string

// The validities. A bad signature hides the others.
const (
	Valid          Validity = "valid"
	Expired        Validity = "expired"
	FormerIdentity Validity = "former_identity"
	OtherSubject   Validity = "other_subject"
	BadSignature   Validity = "bad_signature"
)

// Certificate is a signed statement. It keeps its fields as they were
// written, since an absent, an empty and a null one each sign differently.
type Certificate struct{ fields *jsonv.Value }

// Statement is what an issuer signs.
type Statement struct {
	Subject identity.DID
	Role    string
	Scope   string    // optional
	Expires time.Time // optional
}

// Timestamp is a time as ADF writes it.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Issue signs a statement.
func Issue(issuer *identity.SigningKey, statement Statement, now time.Time) Certificate {
	fields := jsonv.NewObject().
		SetString("issuer", string(issuer.DID())).
		SetString("subject", string(statement.Subject)).
		SetString("role", statement.Role).
		SetString("issued_at", Timestamp(now))
	if !statement.Expires.IsZero() {
		fields.SetString("expires_at", Timestamp(statement.Expires))
	}
	if statement.Scope != "" {
		fields.SetString("scope", statement.Scope)
	}
	certificate := Certificate{fields}
	fields.SetString("signature", issuer.Sign(certificate.SignedBytes()))
	return certificate
}

// IssuePeer signs an agent's statement about another DID.
func IssuePeer(issuer *identity.SigningKey, statement Statement, now time.Time) (Certificate, error) {
	statement.Role = strings.TrimSpace(statement.Role)
	if err := checkPeerRole(statement.Role); err != nil {
		return Certificate{}, err
	}
	if err := statement.Subject.Check(); err != nil {
		return Certificate{}, fault.New(fault.Refused, "the subject cannot be used: %w", err).
			WithHint("Copy the other agent's whole DID, from did:key: on.")
	}
	if statement.Subject == issuer.DID() {
		return Certificate{}, fault.New(fault.Refused, "an agent cannot issue a certificate about itself").
			WithHint("Name the other agent's DID as the subject.")
	}
	if !statement.Expires.IsZero() && !statement.Expires.After(now) {
		return Certificate{}, fault.New(fault.Refused, "the expiry is in the past").WithHint("Choose a later date, or none.")
	}
	return Issue(issuer, statement, now), nil
}

func checkPeerRole(role string) error {
	if strings.TrimSpace(role) == "" {
		return fault.New(fault.Refused, "a certificate needs a role").WithHint("Use a word such as member.")
	}
	if Reserved(role) {
		return fault.New(fault.Refused, "the role %q is reserved", role).
			WithHint("Only Keyward issues owner, operator, runtime, clone and rotation. Choose another role.")
	}
	return nil
}

// Parse reads a certificate without verifying it.
func Parse(document string) (Certificate, error) {
	fields, err := jsonv.Parse(document)
	if err != nil {
		return Certificate{}, err
	}
	return FromJSON(fields)
}

// FromJSON is Parse for a value inside a larger document.
func FromJSON(fields *jsonv.Value) (Certificate, error) {
	for _, required := range []string{"issuer", "subject", "role", "signature"} {
		if fields.Get(required).Kind() != jsonv.String {
			return Certificate{}, errors.New("it has no " + required)
		}
	}
	return Certificate{fields}, nil
}

// Fields is the certificate as a JSON value, which must not be changed.
func (c Certificate) Fields() *jsonv.Value { return c.fields }

// JSON is the certificate as it is stored and sent.
func (c Certificate) JSON() string { return c.fields.JSON() }

// Issuer is who signed it.
func (c Certificate) Issuer() identity.DID { return identity.DID(c.fields.Get("issuer").Str()) }

// Subject is whom it is about.
func (c Certificate) Subject() identity.DID { return identity.DID(c.fields.Get("subject").Str()) }

// Role is what it says of the subject.
func (c Certificate) Role() string { return c.fields.Get("role").Str() }

// Scope narrows the role. It may be empty.
func (c Certificate) Scope() string { return c.fields.Get("scope").Str() }

// IssuedAt is the issuer's word for when it signed.
func (c Certificate) IssuedAt() string { return c.fields.Get("issued_at").Str() }

// ExpiresAt is empty for a certificate that does not expire.
func (c Certificate) ExpiresAt() string { return c.fields.Get("expires_at").Str() }

// Signature tells one certificate from another.
func (c Certificate) Signature() string { return c.fields.Get("signature").Str() }

// SignedBytes are what the signature covers.
func (c Certificate) SignedBytes() []byte {
	return c.fields.Pick("expires_at", "issued_at", "issuer", "role", "scope", "subject").Canonical()
}

// Validity judges the certificate for an agent with the given former DIDs.
func (c Certificate) Validity(subject identity.DID, former []identity.DID, now time.Time) Validity {
	switch {
	case !c.Issuer().Verify(c.SignedBytes(), c.Signature()):
		return BadSignature
	case c.Subject() != subject && slices.Contains(former, c.Subject()):
		return FormerIdentity
	case c.Subject() != subject:
		return OtherSubject
	case c.ExpiredAt(now):
		return Expired
	default:
		return Valid
	}
}

// Proves reports whether the certificate gives the subject this role, now.
func (c Certificate) Proves(role string, subject identity.DID, now time.Time) bool {
	return c.Role() == role && c.Subject() == subject && c.Validity(subject, nil, now) == Valid
}

// CheckPeer says why an agent may not store the certificate.
func (c Certificate) CheckPeer(subject identity.DID, now time.Time) error {
	if err := checkPeerRole(c.Role()); err != nil {
		return err
	}
	reason, invalid := map[Validity]string{
		BadSignature: "the certificate's signature does not verify",
		OtherSubject: "the certificate is about another agent",
		Expired:      "the certificate has expired",
	}[c.Validity(subject, nil, now)]
	if invalid {
		return fault.New(fault.Refused, "%s", reason).WithHint("Ask its issuer for a new one about %s.", subject)
	}
	return nil
}

// ExpiredAt reports whether the time is past the expiry. One that cannot be read has passed.
func (c Certificate) ExpiredAt(now time.Time) bool {
	if !c.fields.Get("expires_at").Truthy() {
		return false
	}
	expiry, ok := ParseTime(c.ExpiresAt())
	return !ok || !expiry.After(now)
}

// ParseTime reads the ISO forms that JavaScript's Date does. As there, a date
// is in UTC and a time without an offset is local.
func ParseTime(written string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly, "2006-01", "2006"} {
		if t, err := time.Parse(layout, written); err == nil {
			return t, true
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime} {
		if t, err := time.ParseInLocation(layout, written, time.Local); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

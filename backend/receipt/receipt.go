// Package receipt is the owner's signed approval of one agent.
//
// An install signs with its runtime key and attaches that key's delegation, so
// a receipt is trusted through the owner's DID and holds on all of the owner's
// computers. Nothing here does I/O.
package receipt

import (
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/identity"
	"keyward/backend/reach"
)

// Version is the format of the body.
const Version = 1

// signingPrefix keeps a receipt's signature from passing for any other that the runtime key makes.
const signingPrefix = "keyward-receipt-v1\n"

// Receipt is the body of an approval.
type Receipt struct {
	Version int          `json:"v"`
	Agent   identity.DID `json:"agent_did"`
	Owner   identity.DID `json:"owner_did"`
	// OwnerProof is a digest of the owner's certificate for the agent, if its signer checked one that never expires.
	OwnerProof string `json:"owner_proof,omitempty"`
	// Counter grows with each change. Clock says which changes came before, and Removals what they took away.
	Counter  int64     `json:"counter"`
	Clock    Clock     `json:"clock,omitempty"`
	Removals []Removal `json:"removals,omitempty"`
	// Origin is the DID that the ancestry began under, once the agent has another.
	Origin   identity.DID   `json:"origin_did,omitempty"`
	IssuedAt string         `json:"issued_at"`
	Reach    reach.Approved `json:"reach"`
	Keys     Fingerprints   `json:"data_keys"`
	// Guests are the slots other than the owner's own.
	Guests []string `json:"guest_slots,omitempty"`
	// Holders are the guests that have had the current credentials key, even if their slot is gone.
	Holders []string `json:"key_holders,omitempty"`
	// Revoked says when each daemon was shut out, in Unix nanoseconds, so that no other computer lets it back in.
	Revoked map[string]int64 `json:"revoked_daemons,omitempty"`
	// Wraps are digests of the slots that Keyward made, and so knows to be whose they say.
	Wraps []string `json:"wraps,omitempty"`
	// Sealed has a digest of each sealed value by name, and an empty one for a plain value.
	Sealed map[string]string `json:"sealed"`
	// Unchosen are the secrets, in order, whose value the owner did not give. None of them admits anyone.
	Unchosen []string `json:"unchosen_secrets,omitempty"`
	// Copies are the secrets that an MCP server has under a name of its own, each with the name of the one that it follows.
	Copies map[string]string `json:"copied_secrets,omitempty"`
	// TimersFire is set if its timers were approved in a version that fires them.
	TimersFire bool `json:"timers_fire,omitempty"`
	// Retired are digests of the latest values replaced or deleted under the current keys.
	Retired      []string `json:"retired,omitempty"`
	Instructions string   `json:"instructions"`
	// Private is a digest of a private agent's wraps, and Unreviewed its code that no review could read.
	Private    string   `json:"private,omitempty"`
	Unreviewed []string `json:"unreviewed_code,omitempty"`
	Grants     Grants   `json:"grants"`

	// unknown is an earlier body, whose fields from later versions are kept. digest names this one.
	unknown, digest string
}

// HoldsTimers reports whether its timers were approved in a version that fired none, and so wait for their owner's word.
func (r *Receipt) HoldsTimers() bool { return r != nil && !r.TimersFire && r.Reach.HasTimers() }

// Fingerprints name the keys in use. An envelope that is absent or closed has none.
type Fingerprints struct {
	Identity    string `json:"identity,omitempty"`
	Credentials string `json:"credentials,omitempty"`
	Lock        string `json:"lock,omitempty"`
}

// Sign makes the stored form.
func (r Receipt) Sign(runtime *identity.SigningKey, delegation string, now time.Time) (*adf.Receipt, error) {
	r.Version, r.IssuedAt = Version, attest.Timestamp(now)
	body, err := marshalKeeping(r, r.unknown)
	if err != nil {
		return nil, err
	}
	return &adf.Receipt{Body: string(body), Signature: runtime.Sign([]byte(signingPrefix + string(body))), Delegation: delegation}, nil
}

// SignedAs is the receipt as Parse would read it from its stored form.
func (r Receipt) SignedAs(stored *adf.Receipt) *Receipt {
	r.unknown, r.digest = stored.Body, reach.Digest([]byte(stored.Body))
	return &r
}

// Parse reads a body that is already trusted.
func Parse(body string) (*Receipt, error) {
	var receipt Receipt
	if err := json.Unmarshal([]byte(body), &receipt); err != nil {
		return nil, err
	}
	if receipt.Version != Version {
		return nil, errors.New("the receipt is in an unknown format")
	}
	return receipt.SignedAs(&adf.Receipt{Body: body}), nil
}

// Verify returns a stored receipt if one of the trusted owners stands behind
// it and it is about this agent. Otherwise it returns nil.
func Verify(stored *adf.Receipt, agent identity.DID, trusted func(owner identity.DID) bool, now time.Time) *Receipt {
	if stored == nil {
		return nil
	}
	delegation := verifiedDelegation(stored.Delegation, now)
	if delegation == nil || !trusted(delegation.Issuer()) {
		return nil
	}
	if !delegation.Subject().Verify([]byte(signingPrefix+stored.Body), stored.Signature) {
		return nil
	}
	receipt, err := Parse(stored.Body)
	if err != nil || receipt.Agent != agent || receipt.Owner != delegation.Issuer() {
		return nil
	}
	return receipt
}

type parsedDelegation struct {
	attest.Certificate
	text string
}

// lastDelegation saves a signature check for each file, as a fleet's receipts mostly carry the same one.
var lastDelegation atomic.Pointer[parsedDelegation]

// Expect checks a delegation ahead of the receipts that will carry it.
func Expect(delegation string) { verifiedDelegation(delegation, time.Now()) }

func verifiedDelegation(text string, now time.Time) *parsedDelegation {
	if last := lastDelegation.Load(); last != nil && last.text == text && !last.ExpiredAt(now) {
		return last
	}
	certificate, err := attest.Parse(text)
	if err != nil || !certificate.Proves(attest.Runtime, certificate.Subject(), now) {
		return nil
	}
	verified := &parsedDelegation{certificate, text}
	lastDelegation.Store(verified)
	return verified
}

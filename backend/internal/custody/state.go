// Package custody is the core that claim, agent and fleet share: it judges a
// file against this install (State) and changes its keys (Edit). It is internal
// so that no front end can write to a file that has not passed review.
package custody

import (
	"bytes"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/private"
	"keyward/backend/profile"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// Scenario says whose a file is.
type Scenario string

// The scenarios.
const (
	Mine       Scenario = "mine"       // provably the owner's, last stamped by this install
	Recognized Scenario = "recognized" // provably the owner's, from another install
	Foreign    Scenario = "foreign"    // anyone else's, or not provably the owner's
	Unclaimed  Scenario = "unclaimed"  // no DID or no signing key
)

// State is a file as this install sees it.
type State struct {
	*adf.Snapshot
	// Path is absolute, with links followed.
	Path string
	// Install is nil for a profile with no identity, to which every file is a stranger's.
	Install *profile.Install

	DID identity.DID
	// Owner is who the file says owns it; OwnerVerified, whether a certificate proves it.
	Owner         identity.DID
	OwnerVerified bool
	ownerProof    string
	Scenario      Scenario
	Envelopes     map[envelope.Name]*envelope.Descriptor
	// Approval is the file's receipt, if the owner stands behind it.
	Approval *receipt.Receipt
	Known    *profile.Known
	// copies are all that this install has seen of the agent, under any of its identities. They are in the record of origin.
	copies []profile.Copy
	origin identity.DID
	// standing and arrival are what they make of the file. line is set once this install has signed it.
	standing *receipt.Receipt
	arrival  arrival
	line     string
	// draft is the receipt to come, during an edit.
	draft *receipt.Receipt

	// Privacy is nil unless the agent is private.
	Privacy *private.Descriptor
	// home is nil only where there is no identity and no daemon.
	home *profile.Profile
	// ownKey stands in for the vault during an edit that makes a key.
	ownKey *private.Key

	// The rest is set by Unlock. Keys is exported for other programs, which reach it through agent.Source. Keyward's own
	// packages leave it alone, and take secrets from package secrets.
	Keys  Keyring
	Reach reach.Reach
	// Changes are what no receipt covers.
	Changes []reach.Finding
	// KeysBroken is set if the signing key does not open, or is not the DID's.
	KeysBroken bool
	// Headless is set for a holder, or a daemon without the phrase, which opens only what its daemon key was given.
	Headless bool
	daemon   *Headless
	// borrowed is set if an envelope opened, but not by this install's own slot.
	borrowed bool
}

// survey works out all that needs no private key.
func survey(install *profile.Install, path string, snapshot *adf.Snapshot) (*State, error) {
	s := &State{Snapshot: snapshot, Path: path, Install: install, Envelopes: map[envelope.Name]*envelope.Descriptor{}}
	for _, name := range envelope.Names() {
		if row, found := s.Row(envelopePrefix + string(name)); found {
			descriptor, err := envelope.ParseDescriptor(name, row.Value)
			if err != nil {
				return nil, err
			}
			s.Envelopes[name] = descriptor
		}
	}
	var err error
	if s.Privacy, err = private.Parse(s.Private); err != nil {
		return nil, err
	}
	if install != nil {
		s.home = install.Profile
	}
	s.DID, s.Owner = identity.DID(s.Meta[adf.MetaDID]), identity.DID(s.Meta[adf.MetaOwnerDID])
	if err := s.checkDID(); err != nil {
		return nil, err
	}
	if _, hasKey := s.Row(privateKeyRow); s.DID == "" || !hasKey {
		s.Scenario = Unclaimed
		return s, nil
	}
	if install != nil {
		if s.Known, err = install.Profile.Known(s.DID); err != nil {
			return nil, err
		}
		if err := s.recall(); err != nil {
			return nil, err
		}
	}
	approval := receipt.Verify(s.Receipt, s.DID, s.trustsReceiptOf, time.Now())
	s.findOwner(approval)
	switch stamp := identity.DID(s.Meta[adf.MetaRuntimeDID]); {
	case !s.OwnerVerified || !s.trusts(s.Owner):
		s.Scenario = Foreign
		return s, s.place()
	case stamp == "" || stamp == install.RuntimeDID:
		s.Scenario = Mine
	default:
		s.Scenario = Recognized
	}
	s.Approval = approval
	return s, s.place()
}

func (s *State) checkDID() error {
	if s.DID == "" {
		return nil
	}
	const hint = "The file is damaged or forged. Ask its sender for another copy."
	public, err := s.DID.SPKI()
	if err != nil {
		return fault.New(fault.Refused, "the agent's DID cannot be used: %w", err).WithHint(hint)
	}
	if row, found := s.Row(publicKeyRow); found && IsPlain(row) && !bytes.Equal(row.Value, public) {
		return fault.New(fault.Refused, "the agent's public key does not match its DID").WithHint(hint)
	}
	return nil
}

// trusts reports whether a DID is the owner's. A former one counts only for an
// agent already known here, since someone else may have its phrase by now.
func (s *State) trusts(owner identity.DID) bool {
	if s.Install == nil {
		return false
	}
	_, former := s.Install.FormerOwner(owner)
	return owner == s.Install.OwnerDID || (former && s.Known != nil)
}

// trustsReceiptOf takes from a former owner only the very receipts last seen
// here. The phrase may have been replaced on another computer because it leaked.
func (s *State) trustsReceiptOf(owner identity.DID) bool {
	if !s.trusts(owner) {
		return false
	}
	if owner == s.Install.OwnerDID {
		return true
	}
	digest := reach.Digest([]byte(s.Receipt.Body))
	return slices.ContainsFunc(s.copies, func(seen profile.Copy) bool { return seen.Digest == digest }) || s.wasAtAPlace(digest)
}

// findOwner takes the first owner certificate that verifies, preferring the
// owner's own, so that adding one cannot take an agent away.
func (s *State) findOwner(approval *receipt.Receipt) {
	// The receipt names the one that its signer checked, which spares every open a signature.
	if approval != nil && approval.Owner == s.Install.OwnerDID &&
		slices.ContainsFunc(s.Certificates, func(raw string) bool { return reach.Digest([]byte(raw)) == approval.OwnerProof }) {
		s.Owner, s.OwnerVerified, s.ownerProof = approval.Owner, true, approval.OwnerProof
		return
	}
	const maxVerified = 16
	var current, former, others []attest.Certificate
	for _, certificate := range s.ParsedCertificates() {
		switch issuer := certificate.Issuer(); {
		case certificate.Role() != attest.Owner || certificate.Subject() != s.DID:
		case !s.trusts(issuer):
			others = append(others, certificate)
		case issuer == s.Install.OwnerDID:
			current = append(current, certificate)
		default:
			former = append(former, certificate)
		}
	}
	candidates := slices.Concat(current, former, others)
	for _, certificate := range candidates[:min(len(candidates), maxVerified)] {
		if certificate.Proves(attest.Owner, s.DID, time.Now()) {
			s.takeOwner(certificate)
			return
		}
	}
}

// takeOwner is for a certificate that is known to be good.
func (s *State) takeOwner(certificate attest.Certificate) {
	s.Owner, s.OwnerVerified, s.ownerProof = certificate.Issuer(), true, ""
	if s.Install != nil && s.Owner == s.Install.OwnerDID && certificate.ExpiresAt() == "" {
		s.ownerProof = reach.Digest([]byte(certificate.JSON()))
	}
}

// ParsedCertificates are those that can be read, verified or not.
func (s *State) ParsedCertificates() []attest.Certificate {
	var certificates []attest.Certificate
	for _, raw := range s.Certificates {
		if certificate, err := attest.Parse(raw); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return certificates
}

// FormerDIDs are the agent's earlier DIDs, oldest first.
func (s *State) FormerDIDs() []identity.DID {
	former := []identity.DID{}
	for _, did := range s.History() {
		former = append(former, identity.DID(did))
	}
	return former
}

// Secrets are the rows that are not key material.
func (s *State) Secrets() []adf.Row {
	return slices.DeleteFunc(slices.Clone(s.Rows), func(row adf.Row) bool { return !IsSecret(row.Purpose) })
}

// SecretNames lists the secrets that match, or all of them if match is nil.
func (s *State) SecretNames(match func(adf.Row) bool) []string {
	names := []string{}
	for _, row := range s.Rows {
		if IsSecret(row.Purpose) && (match == nil || match(row)) {
			names = append(names, row.Purpose)
		}
	}
	return names
}

// HasPlainKeys reports whether anyone with the file can read a secret or the signing key.
func (s *State) HasPlainKeys() bool {
	isPlainKey := func(row adf.Row) bool { return IsPlain(row) && (IsSecret(row.Purpose) || row.Purpose == privateKeyRow) }
	return slices.ContainsFunc(s.Rows, isPlainKey) ||
		len(s.ServerKeys()) > 0
}

func (s *State) hasEnvelopes() bool { return len(s.Envelopes) > 0 }

// EnvelopeState is how an envelope looks after Unlock.
func (s *State) EnvelopeState(name envelope.Name) envelope.State {
	return s.Envelopes[name].State(*s.Keys.of(name))
}

// Yours reports whether the file is provably the owner's.
func (s *State) Yours() bool { return s.Scenario == Mine || s.Scenario == Recognized }

// NeedsClaim reports whether the agent can only be used under a new DID.
func (s *State) NeedsClaim() bool { return !s.Yours() || s.KeysBroken }

// NeedsReview reports whether the file must be accepted or claimed before any use.
func (s *State) NeedsReview() bool { return s.Approval == nil || s.KeysBroken || len(s.Changes) > 0 }

// Home is the profile that an agent in use was judged by, also on a daemon that has no identity.
func (s *State) Home() *profile.Profile { return s.home }

// RecentDIDs are the agent's latest identities, ending with its own.
func (s *State) RecentDIDs() []identity.DID {
	const most = 64
	dids := append(without(s.FormerDIDs(), s.DID), s.DID)
	return dids[max(0, len(dids)-most):]
}

package custody

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// FileName is the last part of the path.
func (s *State) FileName() string { return filepath.Base(s.Path) }

// RequireReviewed fails if NeedsReview.
func (s *State) RequireReviewed() error {
	if !s.NeedsReview() {
		return nil
	}
	reason, verb := "has not been reviewed", "accept"
	if s.Scenario == Unclaimed {
		reason = "has no identity, and has not been reviewed"
	} else if len(s.Changes) > 0 {
		reason = "has changed since you approved it"
	}
	if s.NeedsClaim() {
		verb = "claim"
	}
	return fault.New(fault.NeedsReview, "%s %s", s.FileName(), reason).
		WithHint("It does nothing until you have reviewed it.").WithCure("see what it can do", "inspect").WithCure("use it", verb)
}

// Token names all that a review shows. Conversation and logs are not part of it.
func (s *State) Token() string {
	digest := sha256.New()
	// Encoding into a hash cannot fail for these types.
	_ = json.NewEncoder(digest).Encode([]any{
		s.Scenario, s.Meta, s.Rows, s.Certificates, s.Receipt, s.Private, s.Triggers, s.Timers, s.Code,
	})
	settings, _ := s.Config.MarshalJSON()
	digest.Write(settings)
	return hex.EncodeToString(digest.Sum(nil))
}

// leaked reports whether the agent was last approved under a phrase that others may have.
func (s *State) leaked() (leaked, newDID bool) {
	owner := s.Owner
	if s.Approval != nil && s.Approval.Owner != s.Install.OwnerDID {
		owner = s.Approval.Owner
	}
	// Another computer, which was not told of the leak, may have moved it to the new phrase under the same keys.
	if owner == s.Install.OwnerDID && s.Approval != nil && s.Known != nil && s.Known.OwnerDID != owner {
		if seen, err := receipt.Parse(s.Known.Receipt); err == nil && seen.Keys == s.Approval.Keys {
			owner = s.Known.OwnerDID
		}
	}
	former, _ := s.Install.FormerOwner(owner)
	return former.Leaked, former.Leaked && former.NewAgentDIDs
}

// KeysLeaked reports whether the data keys must be replaced whatever the owner prefers.
func (s *State) KeysLeaked() bool {
	if s.Install == nil {
		return false
	}
	leaked, _ := s.leaked()
	_, underLeaked := s.LeakedPhrase()
	return leaked || underLeaked
}

// OwesNewDID reports whether a rotation asked for a new identity that the agent has yet to get.
func (s *State) OwesNewDID() bool {
	_, newDID := s.leaked()
	return newDID
}

// KeysVouched reports whether the owner's latest approval names the keys in use.
func (s *State) KeysVouched() bool {
	latest := s.latest()
	return s.Yours() && latest != nil && !s.KeysLeaked() && !s.keysDiffer(latest) && !s.bringsBack(receipt.KeyRight, receipt.GuestRight) &&
		!slices.ContainsFunc(latest.Holders, s.isLostPassword)
}

func (s *State) keysDiffer(approved *receipt.Receipt) bool {
	current := s.fingerprints()
	if s.Locked() && s.Keys.Lock == nil {
		return approved.Keys.Lock == "" // which lock it is shows once its password is given
	}
	if s.Headless {
		return current.Credentials != approved.Keys.Credentials
	}
	return current != approved.Keys
}

func (s *State) findChanges() error {
	s.Changes = nil
	if s.Install == nil {
		return nil
	}
	approved := s.latest()
	if approved == nil {
		return s.findChangesUnderSameID()
	}
	s.findReturned()
	s.Changes = append(s.Changes, s.Reach.Beyond(approved.Reach, func(name string) bool { return !hasKey(approved.Sealed, name) })...)
	switch {
	case !s.Yours():
		s.change(reach.High, "No longer proves that you own it")
	case s.Approval == nil && s.Receipt != nil && s.Owner != s.Install.OwnerDID:
		s.change(reach.High, "Was approved with the phrase that you replaced, and not on this computer")
	case s.keysDiffer(approved):
		s.change(reach.High, "Its secrets are sealed under a different key than the one that you approved")
	}
	s.findNewGuests(approved)
	s.findChangedPrivacy(approved)
	s.findMovedValues(approved)
	reach.Rank(s.Changes)
	return nil
}

// findChangesUnderSameID compares a file with the accepted agent whose config id it has.
func (s *State) findChangesUnderSameID() error {
	known, err := s.Install.Profile.KnownByID(s.ID())
	if err != nil || known == nil {
		return err
	}
	if s.Yours() {
		s.change(reach.Medium, "Has a different identity than when you approved %s", known.Name)
	} else {
		s.change(reach.High, "Has the id of your agent %s, but a different owner or identity", known.Name)
	}
	if approved, err := receipt.Parse(known.Receipt); err == nil {
		s.Changes = append(s.Changes, s.Reach.Beyond(approved.Reach, func(string) bool { return false })...)
	}
	reach.Rank(s.Changes)
	return nil
}

func (s *State) change(severity reach.Severity, format string, args ...any) {
	s.Changes = append(s.Changes, reach.Found(severity, format, args...))
}

func (s *State) findNewGuests(approved *receipt.Receipt) {
	trusted, _ := s.daemonKeys() // a bad list trusts nobody here, and is reported on writing
	for _, guest := range s.guests() {
		if _, isTrusted := trusted[guest]; !isTrusted && !slices.Contains(approved.Guests, guest) {
			s.change(reach.High, "Has a new %s", guestKind(guest).describe(guest))
		}
	}
}

// sealedDigests name each value by its ciphertext. A plain value gets no
// digest, since one could be guessed against.
func (s *State) sealedDigests() map[string]string {
	digests := map[string]string{}
	for _, row := range s.Rows {
		if IsSecret(row.Purpose) || row.Purpose == privateKeyRow || !IsPlain(row) {
			digests[row.Purpose] = digestOf(row)
		}
	}
	return digests
}

// SecretsDigest changes when a secret whose name has a prefix does.
func (s *State) SecretsDigest(prefix string) string {
	var all []byte
	for _, row := range s.Secrets() {
		if strings.HasPrefix(row.Purpose, prefix) {
			all = append(all, row.Purpose+digestOf(row)...)
		}
	}
	return reach.Digest(all)
}

func digestOf(row adf.Row) string {
	switch {
	case IsPlain(row):
		return ""
	case row.Algorithm == underLock: // where the IV ends and the value begins is not signed
		return reach.Digest(slices.Concat(row.Salt, row.Value))
	default:
		return reach.Digest(row.Value)
	}
}

// findMovedValues makes up for the format, which does not bind a value to its name.
func (s *State) findMovedValues(approved *receipt.Receipt) {
	var formerName map[string]string
	unpinned := map[string]string{}
	for _, row := range s.Rows {
		digest := digestOf(row)
		if digest == "" || digest == approved.Sealed[row.Purpose] {
			continue
		}
		if twin, copied := unpinned[digest]; copied {
			s.change(reach.High, "One sealed value stands under both %s and %s", twin, row.Purpose)
		}
		unpinned[digest] = row.Purpose
		if formerName == nil {
			formerName = map[string]string{}
			for name, digest := range approved.Sealed {
				formerName[digest] = name
			}
		}
		if from, moved := formerName[digest]; moved {
			s.change(reach.High, "The value of %s now stands under the name %s", from, row.Purpose)
		} else if slices.Contains(approved.Retired, digest) {
			s.change(reach.High, "A value that you replaced or deleted is back, as %s", row.Purpose)
		}
	}
}

// InstructionsChanged reports whether the instructions differ from those last approved. That does not block.
func (s *State) InstructionsChanged() bool {
	latest := s.latest()
	return latest != nil && latest.Instructions != s.instructionsDigest()
}

func (s *State) instructionsDigest() string {
	return reach.Digest(config.Instructions(s.Config).Canonical())
}

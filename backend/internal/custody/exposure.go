package custody

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// Expose says that someone who is losing access may know every secret that the file has now.
// They are reported, and are on the profile's list before the edit commits.
func (e *Edit) Expose() {
	e.loss = cmp.Or(e.loss, e.whoIsShutOut())
	e.Report.ChangeUpstream = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Report.ChangeUpstream, e.SecretNames(nil)))))
	if e.Report.ChangeUpstream == nil {
		e.Report.ChangeUpstream = []string{}
	}
}

func (e *Edit) whoIsShutOut() profile.Loss {
	holders := slices.Concat(e.previous.Holders, e.guests())
	switch {
	case e.KeysLeaked():
		return profile.PhraseLeaked
	case len(e.holdersInForce()) < len(e.began.approval.Grants.Holders):
		return profile.HolderRemoved
	case slices.ContainsFunc(holders, e.isShutOut):
		return profile.DaemonRevoked
	case slices.ContainsFunc(holders, func(holder string) bool { return guestKind(holder) == passwordSlot }):
		return profile.PasswordRemoved
	default:
		return profile.SlotRemoved
	}
}

// storeExposure leaves out a secret that the same edit has replaced.
func (e *Edit) storeExposure() error {
	if len(e.Report.ChangeUpstream)+len(e.began.signers) == 0 {
		return nil
	}
	folder, err := adf.Resolve(filepath.Dir(e.Path)) // a copy is not there yet
	if err != nil {
		return err
	}
	path := filepath.Join(folder, filepath.Base(e.Path))
	if err := e.exposeSigningKey(path); err != nil || len(e.Report.ChangeUpstream) == 0 {
		return err
	}
	names := slices.DeleteFunc(slices.Clone(e.Report.ChangeUpstream), func(name string) bool { return slices.Contains(e.replaced, name) })
	now := receipt.Receipt{
		Sealed: e.Approval.Sealed, Keys: e.Approval.Keys, Counter: e.began.approval.Counter, Clock: e.began.approval.Clock,
	}
	return expose(e.home, profile.Exposure{Path: path, DID: e.DID, Name: e.Name()}, names, &now, e.loss)
}

// noteStalePlaces names the places where whoever has just lost access still has it.
func (e *Edit) noteStalePlaces() {
	if e.loss == "" {
		return
	}
	places, _ := e.Places() // listing them reports the error
	var stale []string
	for _, place := range places {
		if place.OldKey {
			stale = append(stale, place.Name)
		}
	}
	if len(stale) > 0 {
		e.Note("Still to push to, since the old keys open it there: %s.", strings.Join(stale, ", "))
	}
}

// ExposeAhead puts the secrets on the list before the file's keys are due to change, which may be cut off or have to wait.
func (s *State) ExposeAhead(loss profile.Loss) error {
	names := s.SecretNames(nil)
	return expose(s.home, profile.Exposure{Path: s.Path, DID: s.DID, Name: s.Name()}, names, cmp.Or(s.latest(), &receipt.Receipt{}), loss)
}

// ExposeAway is ExposeAhead for an agent whose file is not at hand, from its last receipt.
func ExposeAway(home *profile.Profile, known profile.Known, last *receipt.Receipt, loss profile.Loss) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(last.Sealed)), func(name string) bool { return !IsSecret(name) })
	return expose(home, profile.Exposure{Path: known.Paths[len(known.Paths)-1], DID: known.DID, Name: known.Name}, names, last, loss)
}

func expose(home *profile.Profile, agent profile.Exposure, names []string, as *receipt.Receipt, loss profile.Loss) error {
	secrets, now := make([]profile.ExposedSecret, len(names)), time.Now().UTC()
	for i, name := range names {
		secrets[i] = profile.ExposedSecret{
			Name: name, Loss: loss, Since: now, Sealed: as.Sealed[name], Keys: as.Keys, Counter: as.Counter, Clock: as.Clock,
		}
	}
	return home.ChangeExposure(agent.Path, func(stored *profile.Exposure) {
		stored.DID, stored.Name = agent.DID, agent.Name
		stored.Add(secrets...)
	})
}

// HeldBy reports whether the holder of a slot with this label has had the file's present key.
func (s *State) HeldBy(label string) bool {
	return slices.Contains(s.guests(), label) || (s.latest() != nil && slices.Contains(s.latest().Holders, label)) ||
		slices.ContainsFunc(s.listedHolders(), withLabel(label))
}

// IsOrWas reports whether the agent has or had a DID.
func (s *State) IsOrWas(did identity.DID) bool {
	return s.DID == did || slices.Contains(s.FormerDIDs(), did)
}

// GaveUp reports whether an unlocked file has deleted an exposed secret, or has another value for it. Sealing it anew is neither.
func (s *State) GaveUp(exposed profile.ExposedSecret) bool {
	row, stored := s.Row(exposed.Name)
	switch {
	case exposed.Loss == profile.SignerRemoved:
		return string(s.DID) != exposed.Sealed
	case s.DID == "": // wiped
		return !stored
	case s.NeedsReview() || s.Approval.Counter < exposed.Counter:
		return false
	case !stored:
		return !s.setAside(exposed.Name)
	case s.Unreached() && !s.Locked(): // a new value under the old key is no safer
		return false
	}
	sealed := digestOf(row)
	if s.Locked() { // without the password, only the receipt shows that the lock is the same
		sealed = s.Approval.Sealed[exposed.Name]
	}
	if s.Approval.Keys == exposed.Keys && exposed.Sealed != "" && sealed != "" {
		return sealed != exposed.Sealed
	}
	return slices.ContainsFunc(s.Approval.Removals, func(removal receipt.Removal) bool {
		kind, name := removal.Right()
		// A removal beyond the file's own clock was made in another copy.
		return kind == receipt.ValueRight && name == exposed.Name && removal.At > exposed.Clock[removal.Line] &&
			removal.At <= s.Approval.Clock[removal.Line]
	})
}

// setAside reports whether a secret was dropped into the profile, from where it can be restored.
func (s *State) setAside(name string) bool {
	sets, err := s.home.DroppedFrom(s.ID())
	return err != nil || slices.ContainsFunc(sets, func(dropped profile.Dropped) bool { return dropped.Sealed[name] != nil })
}

// LeakedPhrase is the replaced identity, given up because it leaked, that a file still belongs or is sealed to.
func (s *State) LeakedPhrase() (former profile.FormerOwner, found bool) {
	if s.Install == nil {
		return former, false
	}
	for _, former := range s.Install.Former {
		if former.Leaked && (former.DID == s.Owner || (!s.Yours() && s.SealedTo(former.DID))) {
			return former, true
		}
	}
	return former, false
}

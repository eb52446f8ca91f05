package custody

import (
	"cmp"
	"maps"
	"slices"

	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

const (
	maxKnownPaths = 8
	// maxPlaces and maxCopies bound a record. A file that it has forgotten is judged as one that has just arrived.
	maxPlaces = 64
	maxCopies = 32
)

// Remembered reports whether the profile knows this approval at this path.
func (s *State) Remembered() bool {
	return s.arrival.remembered && s.Known != nil && len(s.Known.Paths) > 0
}

// OneOfMany reports whether the file is just like a remembered copy, and the record has no room for its place.
// Noting it would only push another out, so a sweep leaves that to an open.
func (s *State) OneOfMany() bool {
	places := 0
	for _, seen := range s.copies {
		places += len(seen.Places)
	}
	return places >= maxPlaces && s.Known != nil && s.arrival.relation == receipt.Same && !s.arrival.straight && !s.arrival.asks()
}

// Remember notes an accepted agent in the profile, if anything about it is new.
// A failure is let pass: the file is whole without this, and the next open tries again.
func (s *State) Remember() {
	if s.Approval == nil || s.Remembered() || s.arrival.asks() {
		return
	}
	// What only another copy knows of who had this key would be forgotten before the key is replaced.
	if s.standing != s.Approval && !s.arrival.straight && !s.Headless && s.holderLostAccess(s.standing.Holders) {
		return
	}
	if s.Known == nil {
		_ = s.home.RememberID(s.ID(), s.DID)
	}
	if held := s.Headless && s.daemon.Attended; !held && (s.Known == nil || !slices.Contains(s.Known.Paths, s.Path)) {
		_ = s.home.NoteOpened(s.Path)
	}
	if here := copyAt(s.copies, s.Path); here != nil && here.Agent != s.DID {
		defer s.rememberRetired(here.Agent)
	}
	s.origin = cmp.Or(s.Approval.Origin, s.origin, s.DID)
	if s.origin != s.DID {
		_ = s.home.Remember(s.origin, s.enterCopy)
	}
	_ = s.home.Remember(s.DID, func(known *profile.Known) {
		if s.origin == s.DID {
			s.enterCopy(known)
		} else {
			known.Origin, known.Copies = s.origin, nil
		}
		if s.arrival.remembered {
			s.enterAgent(known)
		}
	})
}

func (s *State) enterCopy(origin *profile.Known) {
	copies := s.copiesIn(origin)
	position, here := s.Approval.Position(), copyAt(copies, s.Path)
	// Another process may have changed the file since this one read it.
	if s.line == "" && here != nil && position.RelationTo(here.Position) == receipt.Ancestor {
		return
	}
	if here != nil && position.MayComeAfter(here.Position) {
		// No later receipt will show that it knew of these values, so they would ask for ever.
		here.Removals = slices.DeleteFunc(slices.Clone(here.Removals), func(removal receipt.Removal) bool {
			kind, _ := removal.Right()
			return kind == receipt.ValueRight
		})
	}
	entered := profile.Copy{
		Position: position, Removals: s.Approval.InForce(),
		Places: map[string]string{s.Path: cmp.Or(s.line, lineAt(copies, s.Path, s.Approval))},
	}
	origin.Copies = withCopy(copies, entered, s.Path)
	s.copies, s.arrival = origin.Copies, arrival{relation: receipt.Same, straight: true, remembered: true}
}

func (s *State) enterAgent(known *profile.Known) {
	if known.Receipt == "" || !slices.ContainsFunc(s.copies, func(seen profile.Copy) bool {
		return seen.Agent == s.DID && s.Approval.Position().RelationTo(seen.Position) == receipt.Ancestor
	}) {
		known.Receipt, known.OwnerDID, known.Name = s.Receipt.Body, s.Approval.Owner, s.Name()
	}
	known.Counter, known.RetiredAt = max(known.Counter, s.Approval.Counter), without(known.RetiredAt, s.Path)
	known.Paths = append(slices.DeleteFunc(without(known.Paths, s.Path), isVacant), s.Path)
	known.Paths = known.Paths[max(0, len(known.Paths)-maxKnownPaths):]
	s.Known = known
}

// withCopy puts a copy in its place. The others stay as long as they are in a file, or have a removal that no later one carries.
func withCopy(copies []profile.Copy, entered profile.Copy, path string) (kept []profile.Copy) {
	room := maxPlaces - 1
	for _, seen := range slices.Backward(copies) {
		maps.DeleteFunc(seen.Places, func(place, _ string) bool {
			// A file that has moved away must not vouch for the next one to be put there.
			if place == path || room == 0 || isVacant(place) {
				return true
			}
			room--
			return false
		})
		switch relation := seen.RelationTo(entered.Position); {
		case relation == receipt.Same:
			maps.Copy(entered.Places, seen.Places)
		case len(seen.Places) > 0 || relation != receipt.Ancestor:
			kept = append(kept, seen)
		}
	}
	kept = kept[:min(len(kept), maxCopies-1)]
	slices.Reverse(kept)
	return append(kept, entered)
}

// rememberRetired makes the old DID an older copy if it comes back in this file's place, even after a wipe.
// Copies elsewhere are not touched: one of them may be meant to keep that DID.
func (s *State) rememberRetired(did identity.DID) {
	_ = s.home.Remember(did, func(known *profile.Known) {
		known.Paths, known.RetiredAt = without(known.Paths, s.Path), append(without(known.RetiredAt, s.Path), s.Path)
	})
}

func without[T comparable](list []T, unwanted T) []T {
	return slices.DeleteFunc(list, func(listed T) bool { return listed == unwanted })
}

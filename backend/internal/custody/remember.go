package custody

import (
	"cmp"
	"maps"
	"os"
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
func (s *State) Remembered() bool { return s.arrival.straight && s.arrival.relation == receipt.Same }

// Remember notes an accepted agent in the profile, if anything about it is new.
// A failure is let pass: the file is whole without this, and the next open tries again.
func (s *State) Remember() {
	if s.Approval == nil || s.Remembered() || s.arrival.asks() {
		return
	}
	if s.Known == nil {
		_ = s.home.RememberID(s.ID(), s.DID)
	}
	if s.Known == nil || !slices.Contains(s.Known.Paths, s.Path) {
		_ = s.home.NoteOpened(s.Path)
	}
	predecessors, _ := s.predecessors()
	_ = s.home.Remember(s.DID, s.enterInto)
	for _, former := range predecessors {
		s.rememberRetired(former.DID)
	}
}

func (s *State) enterInto(known *profile.Known) {
	copies, err := s.copiesSeen(known)
	position, here := s.Approval.Position(), copyAt(copies, s.Path)
	// Another process may have changed the file since this one read it.
	if err != nil || (s.line == "" && here != nil && position.RelationTo(here.Position) == receipt.Ancestor) {
		return
	}
	entered := profile.Copy{
		Position: position, Removals: s.Approval.InForce(), Places: map[string]string{s.Path: cmp.Or(s.line, lineAt(copies, s.Path, s.Approval))},
	}
	if !slices.ContainsFunc(copies, func(seen profile.Copy) bool { return position.RelationTo(seen.Position) == receipt.Ancestor }) {
		known.Receipt, known.OwnerDID, known.Name = s.Receipt.Body, s.Approval.Owner, s.Name()
	}
	known.Counter, known.Copies = max(known.Counter, s.Approval.Counter), withCopy(copies, entered, s.Path)
	known.Paths = append(without(known.Paths, s.Path), s.Path)
	known.Paths = known.Paths[max(0, len(known.Paths)-maxKnownPaths):]
	known.RetiredAt = without(known.RetiredAt, s.Path)
	s.Known, s.arrival = known, arrival{relation: receipt.Same, straight: true}
}

// withCopy puts a copy in its place. The others stay as long as they are in a file, or have a removal that no later one carries.
func withCopy(copies []profile.Copy, entered profile.Copy, path string) (kept []profile.Copy) {
	room := maxPlaces - 1
	for _, seen := range slices.Backward(copies) {
		maps.DeleteFunc(seen.Places, func(place, _ string) bool {
			// A file that has moved away must not vouch for the next one to be put there.
			if _, err := os.Lstat(place); place == path || err != nil || room == 0 {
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

// rememberRetired makes the old DID an older copy if it comes back in this file's place.
// Copies elsewhere are not touched: one of them may be meant to keep that DID.
func (s *State) rememberRetired(did identity.DID) {
	_ = s.home.Remember(did, func(known *profile.Known) {
		known.Copies = known.AllCopies()
		for _, seen := range known.Copies {
			delete(seen.Places, s.Path)
		}
		known.Paths, known.RetiredAt, known.Successor = without(known.Paths, s.Path), append(without(known.RetiredAt, s.Path), s.Path), s.DID
	})
}

func without[T comparable](list []T, unwanted T) []T {
	return slices.DeleteFunc(list, func(listed T) bool { return listed == unwanted })
}

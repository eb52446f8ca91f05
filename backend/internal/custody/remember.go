package custody

import (
	"slices"

	"keyward/backend/identity"
	"keyward/backend/profile"
)

const maxKnownPaths = 8

// Remembered reports whether the profile knows this approval at this path.
func (s *State) Remembered() bool {
	return s.Approval != nil && s.Known != nil && s.Known.Receipt == s.Receipt.Body && slices.Contains(s.Known.Paths, s.Path)
}

// Remember notes an accepted agent in the profile, if anything about it is new.
// A failure is let pass: the file is whole without this, and the next open tries again.
func (s *State) Remember() {
	if s.Approval == nil || s.Remembered() {
		return
	}
	known, home := s.Known, s.Install.Profile
	if known == nil {
		_ = home.RememberID(s.ID(), s.DID)
	}
	if known == nil || !slices.Contains(known.Paths, s.Path) {
		_ = home.NoteOpened(s.Path)
	}
	_ = home.Remember(s.DID, func(known *profile.Known) {
		if s.Approval.Counter >= known.Counter {
			known.Counter, known.Receipt, known.OwnerDID, known.Name = s.Approval.Counter, s.Receipt.Body, s.Approval.Owner, s.Name()
		}
		known.Paths = append(without(known.Paths, s.Path), s.Path)
		known.Paths = known.Paths[max(0, len(known.Paths)-maxKnownPaths):]
		known.RetiredAt = without(known.RetiredAt, s.Path)
		s.Known = known
	})
}

// rememberRetired makes the old DID an older copy if it comes back in this file's place.
// Copies elsewhere are not touched: one of them may be meant to keep that DID.
func (s *State) rememberRetired(did identity.DID) {
	_ = s.Install.Profile.Remember(did, func(known *profile.Known) {
		known.Paths = without(known.Paths, s.Path)
		known.RetiredAt = append(without(known.RetiredAt, s.Path), s.Path)
	})
}

func without[T comparable](list []T, unwanted T) []T {
	return slices.DeleteFunc(list, func(listed T) bool { return listed == unwanted })
}

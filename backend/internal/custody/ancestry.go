package custody

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// arrival is a copy beside the others of its agent that this install has seen.
type arrival struct {
	// relation is to the copy that was last in this file's place, or else to the nearest other. It is empty if there is none.
	relation receipt.Relation
	// straight is set if the copy is, or comes from, the one that was in its place.
	straight bool
	// remembered is set if it is that very one, in that very place.
	remembered bool
	older      bool
	// returned are the removals that it would undo.
	returned []receipt.Removal
}

func (a arrival) asks() bool { return a.older || len(a.returned) > 0 }

// Ancestry is what the file is to the copy that this install saw last in its place, or else to the nearest other.
func (s *State) Ancestry() receipt.Relation { return s.arrival.relation }

// OlderCopy reports whether this install has seen a later state of the agent, other than in a copy that was made from this file.
func (s *State) OlderCopy() bool { return s.arrival.older }

// latest is the approval that the file is held to: its own, or else the last one seen for its DID. It may be nil.
func (s *State) latest() *receipt.Receipt { return s.standing }

// recall reads the copies, once Known is read, and again if the receipt names another origin.
func (s *State) recall() (err error) {
	s.origin = s.DID
	if s.Known != nil {
		s.origin = cmp.Or(s.Known.Origin, s.DID)
	}
	if s.Approval != nil {
		s.origin = cmp.Or(s.Approval.Origin, s.origin)
	}
	record := s.Known
	if s.origin != s.DID {
		record, err = s.home.Known(s.origin)
	}
	if s.copies = s.copiesIn(record); s.Known != nil && s.Known.Receipt == "" {
		s.Known = nil // only a later identity of this agent has been seen
	}
	return err
}

// copiesIn adds what a version that kept no origin has noted under the agent's own DID.
func (s *State) copiesIn(origin *profile.Known) []profile.Copy {
	copies := origin.AllCopies()
	if s.origin != s.DID && s.Known != nil && s.Known.Origin == "" {
		copies = append(s.Known.AllCopies(), copies...)
	}
	return copies
}

// place finds where the file stands among the copies that this install has seen.
func (s *State) place() error {
	if s.Approval != nil && s.Approval.Origin != "" && s.Approval.Origin != s.origin {
		if err := s.recall(); err != nil {
			return err
		}
	}
	newest := s.Approval
	if s.Known != nil && (newest == nil || s.Known.Receipt != s.Receipt.Body) {
		newest, _ = receipt.Parse(s.Known.Receipt) // a record that was cut short has none
	}
	if s.standing = cmp.Or(s.Approval, newest); s.standing == nil {
		return nil
	}
	s.arrival = s.judgeArrival(newest)
	if s.Approval == nil {
		s.arrival.relation, s.arrival.older = "", false
		return nil
	}
	s.arrival.older = s.arrival.older || (s.Known != nil && slices.Contains(s.Known.RetiredAt, s.Path))
	if newest != nil && newest != s.Approval {
		s.learnFrom(newest)
	}
	return nil
}

// learnFrom takes in who has been shut out, and who has had the same key, on a branch that the file's own receipt does not know.
func (s *State) learnFrom(other *receipt.Receipt) {
	if s.Approval.Position().RelationTo(other.Position()) == receipt.Descendant {
		return
	}
	s.standing = new(*s.Approval)
	s.standing.Revoked = map[string]int64{}
	maps.Copy(s.standing.Revoked, other.Revoked)
	for label, at := range s.Approval.Revoked {
		s.standing.Revoked[label] = max(other.Revoked[label], at)
	}
	if !s.arrival.straight && other.Keys.Credentials == s.Approval.Keys.Credentials {
		s.standing.Holders = slices.Concat(s.Approval.Holders, other.Holders)
	}
}

// judgeArrival holds a copy that continues the one in its place to that one alone, so that
// an edit of a scratch copy does not lock the original out. Any other answers to all of them.
func (s *State) judgeArrival(newest *receipt.Receipt) (judged arrival) {
	position, here := s.standing.Position(), copyAt(s.copies, s.Path)
	movedHere := func(seen profile.Copy) bool { return seen.Digest == position.Digest && hasMoved(seen) }
	if here == nil && slices.ContainsFunc(s.copies, movedHere) {
		return arrival{relation: receipt.Same, straight: true}
	}
	if here != nil {
		judged.relation = position.RelationTo(here.Position)
		switch judged.relation {
		case receipt.Same:
			return arrival{relation: receipt.Same, straight: true, remembered: true}
		case receipt.Descendant:
			return arrival{relation: receipt.Descendant, straight: true, returned: s.standing.BringsBack(here.Removals, here.Clock, nil)}
		}
	}
	// A version without clocks forgets that a right was granted again. If the file in this place had it, it is not coming back.
	newestWasHere := here != nil && newest != nil && here.Digest == newest.Position().Digest
	var relations []receipt.Relation
	for _, seen := range s.rivals(here) {
		relation := position.RelationTo(seen.Position)
		if relations = append(relations, relation); newestWasHere && position.MayComeAfter(seen.Position) {
			seen.Removals = newest.StillWithout(seen.Removals)
		}
		if relation != receipt.Same {
			judged.returned = append(judged.returned, s.standing.BringsBack(seen.Removals, seen.Clock, newest)...)
		}
	}
	for _, nearest := range []receipt.Relation{receipt.Ancestor, receipt.Same, receipt.Descendant, receipt.Fork} {
		if judged.relation == "" && slices.Contains(relations, nearest) {
			judged.relation = nearest
		}
	}
	judged.older = slices.Contains(relations, receipt.Ancestor)
	return judged
}

// rivals are the copies that an arrival answers to. One that was given an identity of its own is another
// agent, unless it was in this place, or this identity is one that the owner has had and left.
func (s *State) rivals(here *profile.Copy) []profile.Copy {
	left := s.Known != nil && !slices.ContainsFunc(s.copies, func(seen profile.Copy) bool {
		return seen.Agent == s.DID && len(seen.Places) > 0
	})
	return slices.DeleteFunc(slices.Clone(s.copies), func(seen profile.Copy) bool {
		return !left && seen.Agent != s.DID && (here == nil || seen.Agent != here.Agent)
	})
}

func hasMoved(seen profile.Copy) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(seen.Places)), isVacant)
}

// isVacant is false for a place on a drive that is away.
func isVacant(place string) bool {
	_, missing := os.Lstat(place)
	if !errors.Is(missing, fs.ErrNotExist) {
		return false
	}
	_, err := os.Stat(filepath.Dir(place))
	return err == nil
}

func copyAt(copies []profile.Copy, path string) *profile.Copy {
	for i := range copies {
		if _, there := copies[i].Places[path]; there {
			return &copies[i]
		}
	}
	return nil
}

// lineAt is the line of edits that this install may go on with at a path, or empty if the receipt is not its end.
func lineAt(copies []profile.Copy, path string, approval *receipt.Receipt) string {
	here := copyAt(copies, path)
	if here == nil || here.Places[path] == "" || approval.Clock[here.Places[path]] != here.Clock[here.Places[path]] {
		return ""
	}
	return here.Places[path]
}

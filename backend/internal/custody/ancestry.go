package custody

import (
	"maps"
	"slices"

	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// arrival is a copy beside the others of its agent that this install has seen.
type arrival struct {
	// relation is to the copy that was last in this file's place, or else to the nearest other. It is empty if there is none.
	relation receipt.Relation
	// straight is set if the copy is, or comes from, the one that was in its place.
	straight bool
	older    bool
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

// place finds where the file stands among the copies that this install has seen.
func (s *State) place() error {
	if s.Known == nil && s.Approval == nil {
		return nil
	}
	copies, err := s.copiesSeen(s.Known)
	if err != nil {
		return err
	}
	newest := s.Approval
	if s.Known != nil && (newest == nil || s.Known.Receipt != s.Receipt.Body) {
		newest, _ = receipt.Parse(s.Known.Receipt) // a record that was cut short has none
	}
	if s.standing = s.Approval; s.standing == nil {
		s.standing = newest
	}
	if s.standing == nil {
		return nil
	}
	s.arrival = judgeArrival(s.standing, s.Path, copies, newest)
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
func judgeArrival(approval *receipt.Receipt, path string, copies []profile.Copy, newest *receipt.Receipt) (judged arrival) {
	position := approval.Position()
	here := copyAt(copies, path)
	if here != nil {
		judged.relation = position.RelationTo(here.Position)
		if judged.straight = judged.relation == receipt.Same || judged.relation == receipt.Descendant; judged.straight {
			if judged.relation == receipt.Descendant {
				judged.returned = approval.BringsBack(here.Removals, nil)
			}
			return judged
		}
	}
	var removals []receipt.Removal
	var relations []receipt.Relation
	for _, seen := range copies {
		relation := position.RelationTo(seen.Position)
		if relations = append(relations, relation); relation != receipt.Same {
			removals = append(removals, seen.Removals...)
		}
	}
	// A version without clocks forgets that a right was granted again. If the file in this place had it, it is not coming back.
	if here != nil && newest != nil && here.Digest == newest.Position().Digest && position.ForgotMoreThan(here.Position) {
		removals = newest.StillWithout(removals)
	}
	for _, nearest := range []receipt.Relation{receipt.Ancestor, receipt.Same, receipt.Descendant, receipt.Fork} {
		if judged.relation == "" && slices.Contains(relations, nearest) {
			judged.relation = nearest
		}
	}
	judged.older, judged.returned = slices.Contains(relations, receipt.Ancestor), approval.BringsBack(removals, newest)
	return judged
}

func copyAt(copies []profile.Copy, path string) *profile.Copy {
	for i := range copies {
		if _, there := copies[i].Places[path]; there {
			return &copies[i]
		}
	}
	return nil
}

// copiesSeen are those of a record, which may be nil, and those of the agent's other identities that have been in this file's place.
func (s *State) copiesSeen(known *profile.Known) ([]profile.Copy, error) {
	copies := known.AllCopies()
	if copyAt(copies, s.Path) != nil {
		return copies, nil
	}
	others, err := s.predecessors()
	if err != nil {
		return nil, err
	}
	if known != nil && slices.Contains(known.RetiredAt, s.Path) {
		const longestChain = 8
		for next := known; next != nil && next.Successor != "" && len(others) < longestChain; others = append(others, next) {
			if next, err = s.home.Known(next.Successor); err != nil {
				return nil, err
			}
		}
	}
	for _, other := range others {
		for _, seen := range other.AllCopies() {
			maps.DeleteFunc(seen.Places, func(path, _ string) bool { return path != s.Path })
			copies = append(copies, seen)
		}
	}
	return copies, nil
}

// predecessors are the records of the agent's former identities that were last seen in this file's place.
func (s *State) predecessors() (records []*profile.Known, _ error) {
	var former []identity.DID
	if s.Approval != nil {
		former = s.Approval.Former
	}
	for _, did := range former {
		known, err := s.home.Known(did)
		if err != nil {
			return nil, err
		}
		if copyAt(known.AllCopies(), s.Path) != nil {
			records = append(records, known)
		}
	}
	return records, nil
}

// lineAt is the line of edits that this install may go on with at a path, or empty if the receipt is not its end.
func lineAt(copies []profile.Copy, path string, approval *receipt.Receipt) string {
	here := copyAt(copies, path)
	if here == nil || here.Places[path] == "" || approval.Clock[here.Places[path]] != here.Clock[here.Places[path]] {
		return ""
	}
	return here.Places[path]
}

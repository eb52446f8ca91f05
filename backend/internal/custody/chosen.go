package custody

import (
	"cmp"
	"maps"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/merge"
	"keyward/backend/receipt"
)

// IsChosen reports whether a secret has the value that its owner gave it, as one must that admits someone.
// That it is sealed proves nothing: anyone can write a plain value, and the owner's next open seals it.
func (s *State) IsChosen(row adf.Row) bool { return s.choices()(row) }

func (s *State) choices() func(adf.Row) bool {
	approval := s.Approval
	if approval == nil && s.Install != nil && s.Yours() {
		approval = s.latest()
	}
	listed := approval
	if s.Install == nil && s.Receipt != nil {
		listed, _ = receipt.Parse(s.Receipt.Body) // unchecked, since it can only take away
	}
	unchosen := cmp.Or(listed, &receipt.Receipt{}).Unchosen
	return func(row adf.Row) bool {
		_, isListed := slices.BinarySearch(unchosen, row.Purpose)
		return !IsPlain(row) && !isListed && (approval == nil || approval.Sealed[row.Purpose] == digestOf(row))
	}
}

// unchosenSecrets is asked before an edit seals or pins anything. In a file that is not yet the owner's, they have chosen none.
func (s *State) unchosenSecrets() map[string]bool {
	unchosen, isChosen := map[string]bool{}, s.choices()
	for _, row := range s.Rows {
		if IsSecret(row.Purpose) && (!s.Yours() || !isChosen(row)) {
			unchosen[row.Purpose] = true
		}
	}
	return unchosen
}

// unchosenSecrets follows each value that a merge keeps. One that both copies have is chosen if it is in either.
func (m *merged) unchosenSecrets() map[string]bool {
	before := map[merge.Side]map[string]bool{merge.Ours: m.ours.unchosenSecrets(), merge.Theirs: m.Other.unchosenSecrets()}
	unchosen := map[string]bool{}
	for name, kept := range m.Secrets {
		unchosen[name] = before[kept.Value.Side][kept.Value.Name] && (kept.Twin == "" || before[merge.Theirs][kept.Twin])
	}
	return unchosen
}

func (e *Edit) listUnchosen(sealed map[string]string) []string {
	names := slices.Sorted(maps.Keys(e.unchosen))
	return slices.DeleteFunc(names, func(name string) bool { return !e.unchosen[name] || !hasKey(sealed, name) })
}

// agreesOnChoices reports whether, under that receipt, the same secrets would admit someone as under a new one.
func (e *Edit) agreesOnChoices(approval *receipt.Receipt) bool {
	probe := *e.State
	probe.Approval = approval
	isChosen := probe.choices()
	return !slices.ContainsFunc(e.Secrets(), func(row adf.Row) bool { return isChosen(row) == e.unchosen[row.Purpose] })
}

// MarkUnchosen follows PutSecret for a value that the owner did not give.
func (e *Edit) MarkUnchosen(name string) { e.unchosen[name] = true }

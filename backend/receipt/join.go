package receipt

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// fieldRules say what a merge makes of each field of a receipt. A nil rule is for one that every signing works out anew from the file.
// The receipt that is joined into is that of the copy whose data keys stay.
func fieldRules() map[string]func(into, other *Receipt) {
	return map[string]func(into, other *Receipt){
		"Version": nil, "Agent": nil, "Owner": nil, "OwnerProof": nil, "IssuedAt": nil, "Keys": nil, "Guests": nil, "Sealed": nil,
		"Private": nil,
		// These depend on which secret, file or text stays, so the merge sets them once it knows. Grants have rules of their own.
		"Copies": nil, "Unchosen": nil, "Instructions": nil, "Grants": nil,

		"Counter": func(into, other *Receipt) { into.Counter = max(into.Counter, other.Counter) },
		"Origin":  func(into, other *Receipt) { into.Origin = cmp.Or(into.Origin, other.Origin) },
		"Clock": func(into, other *Receipt) {
			for line, at := range other.Clock {
				into.Clock = into.Clock.advanced(line, max(into.Clock[line], at))
			}
		},
		"Removals": func(into, other *Receipt) {
			byTime := func(a, b Removal) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Line, b.Line)) }
			into.Removals = bounded(slices.SortedStableFunc(slices.Values(slices.Concat(into.Removals, other.Removals)), byTime))
		},
		"Reach": func(into, other *Receipt) {
			into.Reach.Capabilities = union(into.Reach.Capabilities, other.Reach.Capabilities)
		},
		"Holders": func(into, other *Receipt) {
			if into.Keys.Credentials == other.Keys.Credentials {
				into.Holders = union(into.Holders, other.Holders)
			}
		},
		"Retired": func(into, other *Receipt) {
			into.Retired = slices.Concat(slices.DeleteFunc(slices.Clone(other.Retired), func(digest string) bool {
				return into.Keys != other.Keys || slices.Contains(into.Retired, digest)
			}), into.Retired)
		},
		"Revoked": func(into, other *Receipt) {
			revoked := map[string]int64{}
			maps.Copy(revoked, into.Revoked)
			for label, at := range other.Revoked {
				revoked[label] = max(revoked[label], at)
			}
			into.Revoked = revoked
		},
		"Wraps":      func(into, other *Receipt) { into.Wraps = union(into.Wraps, other.Wraps) },
		"Unreviewed": func(into, other *Receipt) { into.Unreviewed = union(into.Unreviewed, other.Unreviewed) },
		"TimersFire": func(into, other *Receipt) {
			into.TimersFire = !into.holdsTimersBeside(other) && !other.holdsTimersBeside(into)
		},
	}
}

// holdsTimersBeside is false if another receipt lets all of r's timers fire.
func (r *Receipt) holdsTimersBeside(other *Receipt) bool {
	return r.HoldsTimers() && (!other.TimersFire || !other.Reach.HasTimersOf(r.Reach))
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Join is what the next receipt follows after a merge: r, with the past of another copy's. It is not signed.
func (r *Receipt) Join(other *Receipt) Receipt {
	withAncestry := func(from *Receipt) *Receipt {
		spelledOut := *from
		spelledOut.Clock, spelledOut.Removals = from.clock(), from.removals()
		return &spelledOut
	}
	ours, theirs := withAncestry(r), withAncestry(other)
	joined := *ours
	for name, rule := range fieldRules() {
		if alone := *ours; rule != nil { // so that no rule sees another's work
			rule(&alone, theirs)
			reflect.ValueOf(&joined).Elem().FieldByName(name).Set(reflect.ValueOf(alone).FieldByName(name))
		}
	}
	if joined.unknown = withMembersOf(r.unknown, other.unknown); other.Includes(r) {
		joined.unknown = withMembersOf(other.unknown, r.unknown)
	}
	return joined
}

func membersOf(encoded string) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	_ = json.Unmarshal([]byte(encoded), &members) // one that was never stored has none
	return members
}

func withMembersOf(first, second string) string {
	members := membersOf(second)
	maps.Copy(members, membersOf(first))
	encoded, _ := json.Marshal(members) // they were JSON before
	return string(encoded)
}

// TakeAncestry makes a receipt the parent of all that a joined one comes after.
func (r *Receipt) TakeAncestry(joined *Receipt) {
	r.Clock, r.Removals, r.unknown = joined.Clock, joined.Removals, joined.unknown
}

// Includes reports whether p is another position, or comes after it.
func (p Position) Includes(other Position) bool { return p.Clock.covers(other.Clock) }

// Includes reports whether r is another receipt, or certainly comes after it. Between two without a clock nothing is certain.
func (r *Receipt) Includes(other *Receipt) bool {
	relation := r.Position().RelationTo(other.Position())
	return relation == Same || (relation == Descendant && len(r.Clock) > 0)
}

// Undoes lists the rights that r has and another copy's receipt has taken away. Where that one lists no removals, all that it lacks
// counts, and those have no place on a line.
func (r *Receipt) Undoes(other *Receipt) []Removal {
	if len(r.Clock) == 0 && len(other.Clock) == 0 && r.digest != other.digest {
		return r.BringsBack([]Removal{{Of: AnyRight.of(""), At: r.Counter}}, nil, other)
	}
	return r.BringsBack(other.InForce(), other.clock(), other)
}

// IsListed is false for a removal that was only inferred from what a receipt lacks.
func (r Removal) IsListed() bool { return r.At > 0 }

// Knows reports whether r comes after a removal.
func (r *Receipt) Knows(removal Removal) bool { return removal.IsListed() && r.knows(removal, r.Clock) }

// Has reports whether r has the right that a removal took away.
func (r *Receipt) Has(removal Removal) bool { return r.having()(removal) }

// Since are r's removals that another receipt does not come after.
func (r *Receipt) Since(other *Receipt) []Removal {
	return slices.DeleteFunc(slices.Clone(r.Removals), other.Knows)
}

// Lists reports whether r has ever taken a right away.
func (r *Receipt) Lists(kind Right, subject string) bool {
	return slices.ContainsFunc(r.Removals, func(removal Removal) bool { return removal.Of == kind.of(subject) })
}

// SaysTheSame compares what two receipts approve, whatever their places.
func (r *Receipt) SaysTheSame(other *Receipt) bool {
	substance := func(from *Receipt) string {
		plain := *from
		plain.Version, plain.Counter, plain.Clock, plain.Removals, plain.Origin, plain.IssuedAt, plain.Retired = 0, 0, nil, nil, "", "", nil
		plain.Guests, plain.Holders, plain.Wraps = union(from.Guests, nil), union(from.Holders, nil), union(from.Wraps, nil)
		plain.Unreviewed, plain.Grants = union(from.Unreviewed, nil), Grants{}
		encoded, _ := json.Marshal(plain) // it has been encoded before
		return string(encoded)
	}
	return substance(r) == substance(other) && slices.Equal(r.Grants.Words(), other.Grants.Words())
}

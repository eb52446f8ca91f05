package receipt

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"

	"keyward/backend/identity"
)

// maxLines bounds a clock. One that has lost lines makes a descendant look like a fork, never the reverse.
const maxLines = 64

// Clock says which edits a receipt comes after. A line is the edits that one install made in a row to
// one file, and the clock has the counter of the last on each. The unnamed line is all that versions without clocks signed.
type Clock map[string]int64

// NewLine names a line that nobody has used.
func NewLine() string { return rand.Text()[:12] }

func (c Clock) covers(other Clock) bool {
	for line, at := range other {
		if c[line] < at {
			return false
		}
	}
	return true
}

func (c Clock) advanced(line string, at int64) Clock {
	next := Clock{}
	maps.Copy(next, c)
	next[line] = at
	for len(next) > maxLines {
		delete(next, slices.MinFunc(slices.Collect(maps.Keys(next)), func(a, b string) int { return cmp.Compare(next[a], next[b]) }))
	}
	return next
}

// Position is a receipt's place among an agent's others.
type Position struct {
	Agent  identity.DID `json:"agent_did"`
	Digest string       `json:"digest"`
	Clock  Clock        `json:"clock"`
}

// Position is for a receipt that was parsed or signed.
func (r *Receipt) Position() Position { return Position{r.Agent, r.digest, r.clock()} }

func (r *Receipt) clock() Clock {
	if len(r.Clock) == 0 && r.Counter > 0 {
		return Clock{"": r.Counter}
	}
	return r.Clock
}

// Relation is what one copy of an agent is to another.
type Relation string

// The relations.
const (
	Same       Relation = "same"
	Ancestor   Relation = "ancestor"   // the other was made from it
	Descendant Relation = "descendant" // it was made from the other
	Fork       Relation = "fork"       // each has edits that the other lacks
)

// RelationTo says what p is to another position.
func (p Position) RelationTo(other Position) Relation {
	switch after, before := p.Clock.covers(other.Clock), other.Clock.covers(p.Clock); {
	case p.Digest == other.Digest:
		return Same
	case after == before:
		return Fork
	case after:
		return Descendant
	default:
		return Ancestor
	}
}

// MayComeAfter reports whether p looks like a fork only because a version without clocks, which drops the ancestry, may
// have edited the other.
func (p Position) MayComeAfter(other Position) bool {
	return len(other.Clock) > 0 && p.Clock[""] > slices.Max(slices.Collect(maps.Values(other.Clock)))
}

// Follow makes r, whose counter is set, the child of parent on a line. It takes over what it does not
// understand, the removals so far and those that the owner has just been shown, and adds its own.
func (r *Receipt) Follow(parent *Receipt, line string, shown, made []Removal) {
	r.unknown, r.Clock, r.Origin = parent.unknown, parent.clock().advanced(line, r.Counter), parent.Origin
	if r.Origin == "" && parent.Agent != r.Agent {
		r.Origin = parent.Agent
	}
	r.Removals = slices.Concat(parent.removals(), shown)
	again := map[string]bool{}
	for i := range made {
		made[i].Line, made[i].At, again[made[i].Of] = line, r.Counter, made[i].To == ""
	}
	// A rename neither stands for a replacement, nor the reverse.
	r.Removals = slices.DeleteFunc(r.Removals, func(earlier Removal) bool {
		return again[earlier.Of] && earlier.To == "" && r.Clock[earlier.Line] >= earlier.At
	})
	r.Removals = bounded(append(r.Removals, made...))
}

package receipt

import (
	"slices"

	"keyward/backend/reach"
)

// underNewName is a removal that another copy made, with its secret called what r has renamed it to since they parted.
// The other copy has the clock seenIn, and all of the removals.
func (r *Receipt) underNewName(removal Removal, all []Removal, seenIn Clock) Removal {
	for _, rename := range r.Removals {
		if rename.To == "" || r.Clock[rename.Line] < rename.At || seenIn[rename.Line] >= rename.At {
			continue
		}
		// Where both chose the same new name, what went with the old one was not taken away.
		alike := slices.Contains(all, Removal{Of: rename.Of, To: rename.To, Line: removal.Line, At: removal.At})
		// A later secret of the old name is another one.
		then := *r
		then.Removals = slices.DeleteFunc(slices.Clone(r.Removals), func(listed Removal) bool {
			return listed.Of == rename.Of && listed.At > rename.At && listed != removal
		})
		if !alike && !then.knows(removal, seenIn) {
			removal = removal.following(rename)
		}
	}
	return removal
}

func (r Removal) following(rename Removal) Removal {
	_, from := rename.Right()
	switch kind, subject := r.Right(); {
	case kind == ValueRight && subject == from:
		r.Of, r.To = kind.of(rename.To), ""
	case kind == CapabilityRight && subject == reach.CodeReads(from):
		r.Of = kind.of(reach.CodeReads(rename.To))
	case kind == HostRight:
		if secret, tie := r.tie(); secret == from {
			r.Of = kind.of(tie.Stored() + " " + rename.To)
		}
	}
	return r
}

package merge

import (
	"cmp"
	"slices"
)

// Step is a row of a history that is only added to.
type Step struct {
	// ID is the same for the same row in any copy, and for no two rows of one.
	ID string
	// At is when it was written.
	At int64
	// Opens is set if it begins an exchange, into which no other may come.
	// Answers is set if nothing may come between it and the row before.
	Opens, Answers bool
}

type moment struct {
	at int64
	id string
}

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.at, other.at), cmp.Compare(m.id, other.id))
}

type placedStep struct {
	id             string
	exchange, step moment
}

func (p placedStep) compare(other placedStep) int {
	return cmp.Or(p.exchange.compare(other.exchange), p.step.compare(other.step))
}

func place(steps []Step) []placedStep {
	placed := make([]placedStep, len(steps))
	var last placedStep
	for i, step := range steps {
		switch last.id = step.ID; {
		case step.Opens:
			last.exchange, last.step = moment{step.At, step.ID}, moment{}
		case !step.Answers:
			last.step = moment{step.At, step.ID}
		}
		placed[i] = last
	}
	return placed
}

// Interleave gives the ids of the rows of two histories, each once, with whole exchanges in the order of time.
// It is the same whichever history comes first.
func Interleave(ours, theirs []Step) []string {
	a, b := place(ours), place(theirs)
	if slices.CompareFunc(a, b, func(x, y placedStep) int { return cmp.Or(x.compare(y), cmp.Compare(x.id, y.id)) }) > 0 {
		a, b = b, a
	}
	var ids []string
	listed := map[string]bool{}
	for _, step := range inOrder(a, b, placedStep.compare) {
		if !listed[step.id] {
			ids, listed[step.id] = append(ids, step.id), true
		}
	}
	// A history that has every row has been merged already. Its order stands, even if a clock was wrong.
	for _, whole := range [][]placedStep{a, b} {
		if len(whole) == len(ids) {
			for i, step := range whole {
				ids[i] = step.id
			}
			break
		}
	}
	return ids
}

package copies

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// allTimers are those that have ended too, by purpose.
func (s *side) allTimers() (timers map[string][]adf.Timer, highestID int64, _ error) {
	timers = map[string][]adf.Timer{}
	err := s.reader.EachRecord(s.tables[adf.TimersTable], func(record adf.Record) error {
		timer := record.Timer()
		timers[timer.Purpose()], highestID = append(timers[timer.Purpose()], timer), max(highestID, timer.ID)
		return nil
	})
	return timers, highestID, err
}

// compareProgress is positive for the timer that has fired more, so that nothing fires twice.
func compareProgress(a, b adf.Timer) int {
	flag := map[bool]int{true: 1}
	return cmp.Or(flag[a.Expired]-flag[b.Expired], cmp.Compare(a.LastFiredAt, b.LastFiredAt), cmp.Compare(a.Runs, b.Runs),
		cmp.Compare(a.NextAt, b.NextAt), cmp.Compare(b.CreatedAt, a.CreatedAt), flag[a.Locked]-flag[b.Locked])
}

type timerPlan struct {
	*plan
	both   tablePair
	counts tally
	// takenIDs are ours, and highestID is that of both sides.
	takenIDs  map[int64]bool
	highestID int64
	// chosen are the capabilities of the timers that the owner has chosen to keep.
	chosen map[string]bool
}

func (p *plan) timerRows() error {
	both, err := p.pairTable(adf.TimersTable)
	ours, ourHighest, ourErr := p.ours.allTimers()
	theirs, theirHighest, theirErr := p.theirs.allTimers()
	if err = cmp.Or(err, ourErr, theirErr); err != nil {
		return err
	}
	t := timerPlan{p, both, tally{}, map[int64]bool{}, max(ourHighest, theirHighest), map[string]bool{}}
	for _, timers := range ours {
		for _, timer := range timers {
			t.takenIDs[timer.ID] = true
		}
	}
	for _, purpose := range keysOf(ours, theirs) {
		t.merge(ours[purpose], theirs[purpose])
	}
	if p.report("timers", "timer", t.counts); len(p.steps) > 0 {
		p.then(t.requireAsPlanned)
	}
	return nil
}

// merge is for the timers of one purpose. One that each side made by itself is taken for the same, since it would fire twice.
func (t *timerPlan) merge(ours, theirs []adf.Timer) {
	oursAlone, theirsAlone := len(theirs) == 0, len(ours) == 0
	for _, isTwin := range []func(a, b adf.Timer) bool{
		func(a, b adf.Timer) bool { return a.CreatedAt == b.CreatedAt },
		func(a, b adf.Timer) bool {
			return !a.Expired && !b.Expired && !t.theirs.removed[a.Removed()] && !t.ours.removed[b.Removed()]
		},
	} {
		ours = slices.DeleteFunc(ours, func(own adf.Timer) bool {
			at := slices.IndexFunc(theirs, func(other adf.Timer) bool { return isTwin(own, other) })
			if at >= 0 {
				t.pair(own, theirs[at])
				theirs = slices.Delete(theirs, at, at+1)
			}
			return at >= 0
		})
	}
	for _, timer := range ours {
		if !t.stays(t.ours, timer, oursAlone) {
			t.then(func(e *custody.Edit) error {
				_, err := e.Tx.DeleteTimer(timer.ID)
				return err
			})
		}
	}
	for _, timer := range theirs {
		if t.stays(t.theirs, timer, theirsAlone) {
			if t.timers[timer.ID] = timer.ID; t.takenIDs[timer.ID] {
				t.highestID++
				t.timers[timer.ID] = t.highestID
			}
			t.bring(t.both, adf.Record{ID: timer.ID}, nil, map[string]any{"id": t.timers[timer.ID]})
		}
	}
}

func (t *timerPlan) pair(ours, theirs adf.Timer) {
	switch t.timers[theirs.ID] = ours.ID; cmp.Compare(compareProgress(ours, theirs), 0) {
	case 1:
		t.counts[tallied{further, t.ours}]++
	case -1:
		t.counts[tallied{further, t.theirs}]++
		t.bring(t.both, adf.Record{ID: theirs.ID}, &adf.Record{ID: ours.ID}, map[string]any{"id": ours.ID})
	}
}

// stays decides a timer that only one side has. alone is set if the other has none of its purpose, and then its receipt counts too.
func (t *timerPlan) stays(has *side, timer adf.Timer, alone bool) bool {
	lacks, id := t.opposite(has), reach.TimerID(timer)
	removal, lost := has.loses(receipt.CapabilityRight, id)
	switch alone = alone && !timer.Expired; {
	case lacks.removed[timer.Removed()] || alone && ((lost && removal.IsListed()) || lacks.hasDroppedTimer(id, timer)):
		t.counts[tallied{deleted, lacks}]++
		return false
	case alone && lost:
		return t.ask(has, timer, fmt.Sprintf("only in %s, and may have been removed in %s", has.name, lacks.name))
	case t.startsCode(timer):
		return t.ask(has, timer, fmt.Sprintf("only in %s, and would set off the code that %s runs on timers", has.name, lacks.name))
	default:
		t.counts[tallied{onlyThere, has}]++
		return true
	}
}

// ask reports whether a timer stays.
func (t *timerPlan) ask(has *side, timer adf.Timer, how string) bool {
	lacks, id := t.opposite(has), reach.TimerID(timer)
	words := func() string { return timer.Schedule + "\n" + timer.Payload }
	shown := map[*side]Shown{lacks: {State: "Not there"}, has: t.show(held{present: true, shown: words})}
	stays := t.conflict(fmt.Sprint("timer ", timer.ID), how, id, shown[t.ours], shown[t.theirs]) != lacks.which
	if t.chosen[id] = t.chosen[id] || stays; !stays {
		t.then(func(e *custody.Edit) error { return e.Tx.NoteRemoved(timer.Removed()) })
	}
	return stays
}

// hasDroppedTimer reports whether another program deleted a timer here after the receipt listed it.
func (s *side) hasDroppedTimer(id string, timer adf.Timer) bool {
	signed, err := time.Parse(time.RFC3339, s.standing.IssuedAt)
	return err == nil && timer.CreatedAt <= signed.UnixMilli() && slices.Contains(s.standing.Reach.Capabilities, id)
}

const wakesSubject = "turns that its model owes"

// wakes keeps each turn that the model owes on one side, unless the other has taken it.
func (p *plan) wakes(both tablePair) error {
	counts := tally{}
	for _, s := range p.sides() {
		other := p.opposite(s)
		for _, wake := range s.Wakes {
			id, hasTimer := p.timers[wake.Timer]
			switch brief := (adf.Record{ID: wake.ID}); {
			case slices.ContainsFunc(other.Wakes, func(twin adf.Wake) bool {
				return twin.Removed() == wake.Removed() && twin.Note == wake.Note
			}):
			case other.removed[wake.Removed()]:
				if counts[tallied{deleted, other}]++; s == p.ours {
					p.then(func(e *custody.Edit) error { return e.Tx.Delete(both.target, brief) })
				}
			default:
				if counts[tallied{onlyThere, s}]++; s == p.theirs {
					if !hasTimer && wake.Timer != 0 { // no timer here has that id
						id = -1
					}
					p.bring(both, brief, nil, map[string]any{"id": nil, "timer_id": id})
				}
			}
		}
	}
	p.report(wakesSubject, "turn", counts)
	return nil
}

package copies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/merge"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// Each copy is within its own receipt, but a mix of the two need not be: a command that is switched off in one meets the switch
// that is on in the other. The merge signs its result, so what neither has is a conflict.

// allowedSettings is what either side's settings let the agent do, less what has been taken away.
func (p *plan) allowedSettings() reach.Approved {
	ours, theirs := reachOf(p.ours.Config).Approve(), reachOf(p.theirs.Config).Approve()
	guardsOfBoth := slices.DeleteFunc(ours.Guards, func(guard string) bool { return !slices.Contains(theirs.Guards, guard) })
	allowed := reach.Approved{Capabilities: slices.Concat(ours.Capabilities, theirs.Capabilities), Guards: guardsOfBoth}
	for _, removal := range slices.Concat(p.ours.lost, p.theirs.lost) {
		switch kind, subject := removal.Right(); {
		case slices.Contains(p.regranted, removal):
		case kind == receipt.CapabilityRight:
			allowed.Capabilities = without(allowed.Capabilities, subject)
		case kind == receipt.UnguardedRight:
			allowed.Guards = append(allowed.Guards, subject)
		}
	}
	return allowed
}

// settleTogether has the settings that are too wide as a mix all stay as one side has them.
func (p *plan) settleTogether(differing []setting) {
	if len(differing) == 0 {
		return
	}
	allowed := p.allowedSettings()
	beyond := func(which merge.Side, picked ...int) []reach.Finding {
		tried := slices.Clone(differing)
		for _, i := range picked {
			tried[i] = tried[i].asIn(which)
		}
		return reachOf(p.configWith(tried)).Beyond(allowed, noSecret)
	}
	wider := beyond("")
	if len(wider) == 0 {
		return
	}
	var all, involved []int
	for i := range differing {
		if all = append(all, i); !reach.SameFindings(beyond(merge.Ours, i), beyond(merge.Theirs, i)) {
			involved = append(involved, i)
		}
	}
	if len(beyond(merge.Ours, involved...))+len(beyond(merge.Theirs, involved...)) > 0 {
		involved = all
	}
	var names []string
	var state, ours, theirs strings.Builder
	for _, i := range involved {
		one := differing[i]
		name := one.items[merge.Ours].Name()
		names = append(names, name)
		fmt.Fprintln(&state, one.item, one.ours.version.Print, one.theirs.version.Print)
		fmt.Fprintf(&ours, "%s: %s\n", name, config.Shown(config.MaskedItem(one.items[merge.Ours])))
		fmt.Fprintf(&theirs, "%s: %s\n", name, config.Shown(config.MaskedItem(one.items[merge.Theirs])))
		p.differences = slices.DeleteFunc(p.differences, func(line Difference) bool { return line.Subject == one.subject && line.ID == "" })
	}
	const how = "a mix of the two would let it do more than you approved"
	chosen := cmp.Or(p.conflict("settings "+strings.Join(names, ", "), how, state.String(),
		p.show(held{present: true, shown: ours.String}), p.show(held{present: true, shown: theirs.String})), merge.Ours)
	for _, i := range involved {
		differing[i] = differing[i].asIn(chosen)
		p.noteChoice(differing[i].thing, chosen)
	}
}

// startsCode reports whether a timer would run code under the merged settings, and does so in neither copy.
func (t *timerPlan) startsCode(timer adf.Timer) bool {
	runsCode := func(tree *jsonv.Value) bool {
		return len(reach.Of(&adf.Snapshot{Config: tree, Timers: []adf.Timer{timer}}).Beyond(reachOf(tree).Approve(), noSecret)) > 0
	}
	id := reach.TimerID(timer)
	approvedIn := func(s *side) bool { return slices.Contains(s.standing.Reach.Capabilities, id) && runsCode(s.Config) }
	return !t.onlyComparing && !timer.Expired && !t.chosen[id] && runsCode(t.config) && !slices.ContainsFunc(t.sides(), approvedIn)
}

// requireAsPlanned goes by the timers as they were stored, since the other copy's table may have been made to read differently.
func (t *timerPlan) requireAsPlanned(e *custody.Edit) error {
	if err := e.Tx.Reload(); err != nil || !slices.ContainsFunc(e.Timers, t.startsCode) {
		return err
	}
	return fault.New(fault.Refused, "merging %s and %s would give a timer that runs code unapproved", t.ours.name, t.theirs.name).
		WithHint("Nothing was changed. Look at the timers of both, and remove that one.")
}

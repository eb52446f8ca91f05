package deploy

import (
	"slices"

	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/merge"
)

func (a *attempt) mergeOptions() copies.Options {
	options := a.options.Merge
	options.Name, options.OtherName, options.Scratch, options.OnlyDecided = a.here.FileName(), a.result.Place, true, true
	return options
}

// mergeIntoTheirs is the usual way. Whoever asked for the push still calls the file here ours.
func (a *attempt) mergeIntoTheirs() error {
	merged, err := copies.Merge(a.here.Install, a.theirs, a.ours, reversed(a.mergeOptions()))
	if err != nil && !fault.Is(err, fault.Conflict) {
		return err
	}
	for _, differences := range [][]copies.Difference{merged.Changes, merged.Conflicts} {
		for i, one := range differences {
			differences[i].Ours, differences[i].Theirs = one.Theirs, one.Ours
			differences[i].Outcome = copies.Outcome(opposite(merge.Side(one.Outcome)))
		}
	}
	a.result.Result = merged
	return err
}

// mergeIntoOurs is for an agent that has been given a new identity here, since only the copy with the newer one can take in the other.
func (a *attempt) mergeIntoOurs() error {
	options := a.mergeOptions()
	differences, err := copies.Diff(a.here.Install, a.ours, a.theirs, options)
	if err != nil {
		return err
	}
	options.OnlyDecided = !a.whole // the result takes the place of all that was fetched
	merged, err := copies.Merge(a.here.Install, a.ours, a.theirs, options)
	if err != nil && !fault.Is(err, fault.Conflict) {
		return err
	}
	merged.Written = err == nil && !options.DryRun
	merged.Changes = slices.DeleteFunc(differences, func(one copies.Difference) bool {
		return one.Outcome == copies.TakesTheirs || one.Outcome == copies.Unsettled
	})
	a.result.Result = merged
	return err
}

func opposite(side merge.Side) merge.Side {
	switch side {
	case merge.Ours:
		return merge.Theirs
	case merge.Theirs:
		return merge.Ours
	default:
		return side
	}
}

func reversed(options copies.Options) copies.Options {
	choices := map[string]merge.Side{}
	for id, side := range options.Choices {
		choices[id] = opposite(side)
	}
	options.Choices, options.Prefer = choices, opposite(options.Prefer)
	options.Name, options.OtherName = options.OtherName, options.Name
	options.LockPassword, options.OtherLockPassword = options.OtherLockPassword, options.LockPassword
	return options
}

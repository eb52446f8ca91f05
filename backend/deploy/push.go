package deploy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/private"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/internal/text"
)

// Push carries what the owner decides to a place, and keeps what the agent has lived there. Where there
// is no copy yet, it puts the whole agent. The file here keeps its content.
func Push(ctx context.Context, a *agent.Agent, to string, options Options) (Result, error) {
	return runErrand(ctx, a, to, options, func(e errand) error {
		if !options.Merge.DryRun {
			e.prepareForStamps()
		}
		if !e.seen.Exists {
			return e.create()
		}
		// The first try lets the far side go on writing. If that got in the way, the others make it wait.
		const tries = 3
		try := &attempt{errand: e}
		for n := 1; ; n++ {
			began := time.Now()
			err := inScratch(try.run)
			if try.hold && err != nil && time.Since(began) > longestHold && e.ctx.Err() == nil && !fault.Is(err, fault.Conflict) {
				return fault.New(fault.Failed, "%s changes faster than it can be pushed to", e.result.Place).WithCode(fault.InUse).
					WithHint("Stop the daemon there for this one push.")
			}
			if try.hold = true; n == tries || !isTheirs(err) || !mayPass(err) {
				return err
			}
		}
	})
}

// prepareForStamps only saves time, so a file that cannot be written does without.
func (e errand) prepareForStamps() {
	needed := false
	_ = adf.View(e.here.Path, func(reader *adf.Reader) (err error) {
		needed, err = reader.NeedsStampIndex()
		return err
	})
	if needed {
		_ = e.here.Source().Apply(nil, func(edit *custody.Edit) error { return edit.Tx.IndexStamps() })
	}
}

func (e errand) create() error {
	if err := e.ask(request{Do: doCreate}, &struct{}{}); err != nil {
		return err
	}
	if err := e.requireFirstCopy(); err != nil {
		return err
	}
	if e.result.Created = true; e.options.Merge.DryRun {
		return nil
	}
	return withWholeCopy(e.ctx, e.here.Path, func(file *os.File, size int64) error {
		copied, err := custody.Read(nil, file.Name())
		if err != nil {
			return err
		}
		// From here on a copy may be there, even if this process never learns of it.
		if err := e.remember(func(place *profile.Place) { place.Position, place.Level = receipt.Position{}, "" }); err != nil {
			return err
		}
		if err := e.sendFile(file, size, e.options.report); err != nil {
			return e.reasonFor(err)
		}
		if err := e.hear(&adf.Outcome{}); err != nil {
			return err
		}
		if e.result.Written = true; e.place.host != "" && len(e.here.Daemons()) == 0 {
			e.note("No server holds its secrets yet, so only one that has your phrase can serve it.")
		}
		if e.place.host != "" && len(e.here.Timers) > 0 {
			e.note("Its timers fire in both places, unless you pause them on this computer.")
		}
		approval := e.approvalIn(copied.Snapshot)
		e.rememberOutcome(approval, approval)
		return nil
	})
}

// attempt is one try at changing a copy that is there.
type attempt struct {
	errand
	hold bool
	// whole is set if the copy of the far side is not thin, and forget if a key or a way in is being taken from it.
	whole, forget bool
	ours, theirs  string
}

func (a *attempt) run(folder string) error {
	a.ours, a.theirs = filepath.Join(folder, a.here.FileName()), filepath.Join(folder, "there", a.here.FileName())
	if err := adf.ViewSteadily(a.here.Path, a.makeThinCopies); err != nil {
		return err
	}
	var before *adf.Snapshot
	var census adf.Census
	err := adf.View(a.theirs, func(reader *adf.Reader) (err error) {
		if before, err = reader.Snapshot(); err == nil {
			census, err = reader.TakeCensus(func(table adf.RawTable) bool { return a.whole || !table.Lived() })
		}
		return err
	})
	if err != nil {
		return err
	}
	pushed, err := custody.Read(nil, a.ours)
	if err != nil {
		return err
	}
	// Its list of earlier DIDs is only its own word, and the merge would seal this agent's secrets for its holders.
	did := identity.DID(before.Meta[adf.MetaDID])
	if !pushed.IsOrWas(did) {
		return fault.New(fault.Refused, "%s is another agent, or has a newer identity than %s", a.result.Place, a.here.FileName()).
			WithHint("Nothing was changed. If you gave it that identity, pull it to a new file name, and merge this file into that one.")
	}
	merged, combine := a.theirs, a.mergeIntoTheirs
	if did != pushed.DID && before.Schema == pushed.Schema {
		merged, combine = a.ours, a.mergeIntoOurs
	}
	if err := combine(); err != nil || a.options.Merge.DryRun {
		return a.afterMerge(before, err)
	}
	after := before
	if a.result.Written {
		if after, err = a.sendPatch(before, census, merged); err != nil {
			return err
		}
	}
	a.noteBareWrite()
	a.rememberOutcome(a.approvalIn(after), a.approvalIn(pushed.Snapshot))
	return nil
}

// sealedAs is what the rows of a private agent depend on. It is the same for all others.
func sealedAs(reader *adf.Reader) (string, error) {
	record, err := reader.Private()
	if err != nil {
		return "", err
	}
	privacy, err := private.Parse(record)
	if privacy == nil {
		return "", err
	}
	return fmt.Sprintf("%s %d %d %x", privacy.KeyID, privacy.Scope, privacy.ScopeBefore(), privacy.PreviousKey), nil
}

func (a *attempt) makeThinCopies(reader *adf.Reader) error {
	tables, err := reader.RawTables()
	if err != nil {
		return err
	}
	sealing, err := sealedAs(reader)
	if err != nil {
		return err
	}
	upTo, err := reader.ComparedUpTo()
	if err != nil {
		return err
	}
	files, err := surveyFiles(reader, upTo)
	if err != nil {
		return err
	}
	var offered opening
	if err := a.ask(request{Do: doChange, Hold: a.hold, Alone: a.forget, Files: &files.fileSurvey, Sealing: sealing},
		&offered); err != nil {
		return err
	}
	own := decidedRows(reader, tables, nil)
	if a.whole = offered.Whole; !a.whole {
		versions, err := reader.Versions()
		if err != nil {
			return err
		}
		chosen := files.choose(offered, versions)
		if err := a.say(joined(chosen)); err != nil {
			return err
		}
		own = decidedRows(reader, tables, files.idsOf(chosen))
	}
	if err := a.fetchCopy(a.theirs, offered.Tables, own); err != nil {
		return err
	}
	return copyRows(a.ours, tables, own)
}

func (a *attempt) sendPatch(before *adf.Snapshot, census adf.Census, merged string) (after *adf.Snapshot, _ error) {
	a.result.Written = false
	err := adf.View(merged, func(reader *adf.Reader) (err error) {
		if after, err = reader.Snapshot(); err != nil {
			return err
		}
		if err := a.rememberAs(a.approvalIn(before), nil); err != nil {
			return err
		}
		a.forget = a.whole || takesAway(before, a.approvalIn(before), a.approvalIn(after))
		if err := a.say(patchNotice{Forget: a.forget, Log: "Its owner pushed " + text.Count(len(a.result.Changes), "change")}); err != nil {
			return err
		}
		if err := reader.Since(census, a.sendRow); err != nil {
			return err
		}
		return a.endList()
	})
	if err != nil {
		return nil, a.reasonFor(err)
	}
	var outcome adf.Outcome
	if err := a.hear(&outcome); err != nil {
		return nil, err
	}
	if a.result.Written = true; outcome.Lingering {
		a.note("Old bytes may remain in or beside %s, because another program is reading it or the disk is full. "+
			"The next change clears them.",
			a.result.Place)
	}
	return after, nil
}

// takesAway is true if a data key, a slot or a secret in the plain is going.
func takesAway(there *adf.Snapshot, before, after *receipt.Receipt) bool {
	return before == nil || after == nil || before.Keys != after.Keys ||
		slices.ContainsFunc(before.Guests, func(guest string) bool { return !slices.Contains(after.Guests, guest) }) ||
		(&custody.State{Snapshot: there}).HasPlainKeys()
}

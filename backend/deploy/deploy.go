// Package deploy keeps an agent in step with its copies in other places: a path, or a host that ssh reaches.
//
// Push and Pull run on the owner's computer, and all merging happens there, in package copies. The other
// end is Serve, which needs no key: it lends its rows, and applies a signed result in one transaction.
// What it says is taken as a stranger's file is.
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
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/internal/durable"
	"keyward/backend/receipt"
)

// Options are for Push, Pull and Fetch.
type Options struct {
	// Merge says how the copies are combined. In both directions, ours is the file here.
	Merge copies.Options
	// Program is the command that starts Keyward on a host, where the usual one does not. It is remembered.
	Program string
	// Anew lets a push send the whole agent to a place that had a copy, and now says that it has none.
	Anew bool
	// Unattended keeps ssh from asking anything.
	Unattended bool
	// Progress gets the percentage of a long step, and Notice each line that ssh prints. Either may be nil.
	Progress func(done, total int)
	Notice   func(line string)
}

func (o Options) report(done, total int) {
	if o.Progress != nil {
		o.Progress(int(int64(done)*100/int64(total)), 100)
	}
}

// Result is what a push or a pull did, or would do.
type Result struct {
	// Place is the file's full name there.
	Place string `json:"place"`
	// Created is set if the whole agent went where there was none.
	Created bool `json:"created"`
	copies.Result
	// Sent and Received are bytes.
	Sent     int64 `json:"bytes_sent"`
	Received int64 `json:"bytes_received"`
}

// visit is one connection to the file at a place.
type visit struct {
	*connection
	options Options
	seen    sighting
	result  Result
}

// reach looks at a place, and lets work go on from there. name is the file that is meant if the place is a folder.
func reach(ctx context.Context, to place, name string, options Options, work func(*visit) error) (_ Result, err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = fault.New(fault.Failed, "stopped before the end").WithCode(fault.Stopped).WithHint(bothWhole)
		}
	}()
	durable.SweepScratch()
	v := &visit{options: options, result: Result{Place: to.String(), Result: nothingMerged()}}
	if v.connection, err = connect(ctx, to, options); err != nil {
		return v.result, err
	}
	if err = v.ask(request{Do: doLook, Path: to.path, Name: name}, &v.seen); err == nil {
		full := place{to.host, to.port, v.seen.Path}
		if again, err := parsePlace(full.String()); err == nil && again == full {
			v.result.Place = full.String()
		}
		err = work(v)
	}
	v.hangUp()
	v.result.Sent, v.result.Received = v.sent.moved.Load(), v.received.moved.Load()
	if err != nil {
		return v.result, v.explain(err)
	}
	return v.result, nil
}

const bothWhole = "Both copies are whole: each is as it was, or has all of the change. Try again to finish."

func nothingMerged() copies.Result {
	return copies.Result{Changes: []copies.Difference{}, Conflicts: []copies.Difference{}, Report: custody.NewReport()}
}

// errand is a visit on behalf of an agent here.
type errand struct {
	*visit
	here *custody.State
}

func runErrand(ctx context.Context, a *agent.Agent, typed string, options Options, work func(errand) error) (Result, error) {
	to, err := parsePlace(typed)
	if err != nil {
		return Result{}, err
	}
	if a.Source().Headless != nil {
		return Result{}, fault.New(fault.Locked, "only its owner can push or pull an agent, since a merge needs their approval").
			WithHint("Do it on the owner's computer.")
	}
	here, err := a.Source().Read()
	if err != nil {
		return Result{}, err
	}
	known, err := here.Home().Places(here.Origin())
	if err != nil {
		return Result{}, err
	}
	for _, earlier := range known {
		if was, _ := splitPlace(earlier.Name, ""); options.Program == "" && was.host == to.host && was.port == to.port {
			options.Program = earlier.Program
		}
	}
	options.Merge.Lock = a.Source().Lock
	result, err := reach(ctx, to, here.FileName(), options, func(v *visit) error {
		e := errand{v, here}
		if err := e.requireAnotherCopy(); err != nil {
			return err
		}
		return work(e)
	})
	if err != nil && ctx.Err() == nil && !options.Merge.DryRun && fault.From(err).Kind != fault.Locked {
		noteProblem(here, result.Place, err)
	}
	return result, err
}

func (e errand) requireAnotherCopy() error {
	if !e.seen.Exists {
		return nil
	}
	own, _ := os.Stat(e.here.Path)
	if there, _ := os.Stat(e.seen.Path); e.place.host == "" && os.SameFile(own, there) {
		return fault.New(fault.Usage, "%s is this very file", e.result.Place).WithHint("Choose another place.")
	}
	if !slices.ContainsFunc(e.here.RecentDIDs(), func(did identity.DID) bool { return slices.Contains(e.seen.DIDs, string(did)) }) {
		return fault.New(fault.Refused, "%s is another agent, and no copy of %s", e.result.Place, e.here.FileName()).
			WithHint("Nothing was changed. Choose another place, or another name there.")
	}
	return nil
}

// approvalIn is a scratch copy's receipt if the agent's owner signed it, and otherwise nil.
func (e errand) approvalIn(snapshot *adf.Snapshot) *receipt.Receipt {
	isOwner := func(owner identity.DID) bool { return owner == e.here.Owner }
	return receipt.Verify(snapshot.Receipt, identity.DID(snapshot.Meta[adf.MetaDID]), isOwner, time.Now())
}

// afterMerge words a refusal of the far side's copy, which the merge knows only as a scratch file.
func (e errand) afterMerge(there *adf.Snapshot, err error) error {
	switch {
	case fault.Is(err, fault.Conflict):
		_ = e.rememberAs(e.approvalIn(there), nil) // the conflict matters more than a failure to note it
		return err
	case err == nil || fault.From(err).Kind != fault.NeedsReview:
		return err
	}
	if _, ownFault := e.here.Source().Read(); ownFault != nil {
		return ownFault
	}
	const hint = "Nothing was changed. To keep what is in it, pull it to a new file name, review that, and merge it. " +
		"Then remove the file there, and push again."
	if e.approvalIn(there) == nil {
		return fault.New(fault.Refused, "%s has no approval of yours, so anyone may have made it", e.result.Place).WithHint(hint)
	}
	return fault.New(fault.NeedsReview, "%s has been changed beyond what you approved", e.result.Place).WithHint(hint)
}

// fetchCopy rebuilds in a scratch file what the far side offers, from the rows of own where they are alike.
func (e errand) fetchCopy(path string, tables []adf.RawTable, own []rowSource) error {
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return adf.BuildReplica(path, tables, func(replica *adf.Replica) error {
		return e.fetchRows(own, len(tables), replica.Add, e.options.report)
	})
}

func (e errand) note(format string, args ...any) {
	e.result.Notes = append(e.result.Notes, fmt.Sprintf(format, args...))
}

// noteBareWrite explains a file that was written although no change is listed.
func (e errand) noteBareWrite() {
	if e.result.Written && len(e.result.Changes) == 0 {
		e.note("Only its record of your edits and approvals was brought up to date.")
	}
}

// Package copies compares two copies of one agent, and merges one into the other.
//
// Diff and Merge make the same plan: a list of what differs, each with the side that stays. Rights come from the receipts'
// ancestry, and values from the versions that each file keeps. The other copy is only ever read.
package copies

import (
	"cmp"
	"context"
	"errors"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/merge"
	"keyward/backend/profile"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// Options are all optional.
type Options struct {
	// Choices settle conflicts by their IDs, and Prefer settles all others.
	Choices map[string]merge.Side
	Prefer  merge.Side
	DryRun  bool

	// Scratch says that the file which is merged into is a temporary one, which this computer does not remember.
	Scratch bool
	// OnlyDecided leaves out what the agent has lived: its conversation, mail, tasks, logs, wakes and own tables.
	OnlyDecided bool
	// Name and OtherName are what messages call the two copies.
	Name, OtherName string

	// Each of these is tried on both copies. A private agent's passphrase is needed only if its encrypted content differs.
	Lock                            *envelope.LockKey
	LockPassword, OtherLockPassword secret.Text
	Passphrase, OtherPassphrase     secret.Text
}

// Result is what a merge did, or would do.
type Result struct {
	// Changes are what the file gets, and Conflicts what is still to settle.
	Changes   []Difference `json:"changes"`
	Conflicts []Difference `json:"conflicts"`
	// Written is false after a dry run, and if the file had all of the other copy already.
	Written bool `json:"written"`
	custody.Report
}

// Diff lists what differs between two agent files, which may be anyone's. It changes neither. The activity log is left out.
func Diff(install *profile.Install, path, other string, options Options) ([]Difference, error) {
	both, err := openPair(install, path, other, options)
	if err != nil {
		return nil, err
	}
	defer both.close()
	both.onlyComparing = true
	p, err := both.look()
	if err != nil {
		return nil, err
	}
	return append([]Difference{}, p.differences...), nil
}

var errNothingToDo = errors.New("the file has all of the other copy")

// Merge brings another copy's work into a file, in one transaction.
// While there are conflicts it changes nothing, and lists them beside its error.
func Merge(install *profile.Install, path, other string, options Options) (Result, error) {
	return MergeContext(context.Background(), install, path, other, options)
}

// MergeContext is Merge that can be stopped, which changes nothing.
func MergeContext(ctx context.Context, install *profile.Install, path, other string, options Options) (Result, error) {
	both, err := openPair(install, path, other, options)
	if err != nil {
		return resultOf(nil), err
	}
	defer both.close()
	both.ctx = ctx
	if options.DryRun {
		p, err := both.look()
		return resultOf(p), err
	}
	var p *plan
	state, report, err := custody.Access{Install: install, Lock: both.ours.Lock}.Update(both.ours.path, func(e *custody.Edit) error {
		both.ours.Lend(e.State, e.Tx.Reader())
		var failure error // kept apart, or a full disk would be told of the other copy
		err := both.viewOther(func(theirs *custody.State, reader *adf.Reader) (err error) {
			if p, err = both.plan(e.State, e.Tx.Reader(), theirs, reader); err == nil {
				failure = p.carryOut(e)
			}
			return err
		})
		return cmp.Or(err, failure, stopped(ctx))
	})
	result := resultOf(p)
	switch {
	case errors.Is(err, errNothingToDo):
		return result, nil
	case err != nil:
		return result, err
	}
	both.keepUnlocked(state)
	result.Written, result.ChangeUpstream = true, report.ChangeUpstream
	result.Notes = append(result.Notes, report.Notes...)
	return result, nil
}

func stopped(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return fault.New(fault.Failed, "the merge was stopped").WithCode(fault.Stopped).WithHint("Nothing was changed.")
}

func resultOf(p *plan) Result {
	result := Result{Changes: []Difference{}, Conflicts: []Difference{}, Report: custody.NewReport()}
	if p == nil {
		return result
	}
	for _, difference := range p.differences {
		switch {
		case difference.Outcome == Unsettled:
			result.Conflicts = append(result.Conflicts, difference)
		case difference.Outcome != KeepsOurs || difference.ID != "":
			result.Changes = append(result.Changes, difference)
		}
	}
	result.Notes = append(result.Notes, p.notes...)
	return result
}

// requireOneAgent lets only the owner's own copies of one agent be merged. A DID proves nothing: anyone can write one into a file.
func (p *plan) requireOneAgent() error {
	ours, theirs := p.ours, p.theirs
	if ours.NeedsClaim() || ours.Approval == nil {
		return ours.RequireReviewed()
	}
	switch related := ours.IsOrWas(theirs.DID) || theirs.IsOrWas(ours.DID); {
	case !related || (theirs.DID != ours.DID && theirs.Origin() != ours.Origin()):
		return fault.New(fault.Refused, "%s is another agent than %s", theirs.name, ours.name).
			WithHint("Only copies of one agent can be merged.")
	case !theirs.Yours() || theirs.KeysBroken:
		return fault.New(fault.Refused, "%s has the identity of %s, but nothing proves that it is yours", theirs.name, ours.name).
			WithHint("Nothing was changed. Anyone can put an agent's DID into a file.")
	case !ours.IsOrWas(theirs.DID):
		return fault.New(fault.Failed, "%s has since been given a new identity, which %s lacks", theirs.name, ours.name).
			WithHint("Merge them the other way round.")
	case theirs.Approval == nil:
		return fault.New(fault.Refused, "%s has no approval of yours, so anyone may have made it", theirs.name).
			WithHint("A shared copy has none. If you trust this one, review and accept it first.")
	}
	if err := ours.RequireMergeable(); err != nil {
		return err
	}
	return theirs.RequireMergeable()
}

func (p *plan) carryOut(e *custody.Edit) error {
	conflicts := resultOf(p).Conflicts
	if len(conflicts) > 0 {
		return fault.New(fault.Usage, "%s and %s disagree on %s", p.ours.name, p.theirs.name, text.Count(len(conflicts), "thing")).
			WithCode(fault.Conflict).WithHint("Nothing was changed.").WithCure("settle all for one side", "--prefer", "ours|theirs")
	}
	changes := len(resultOf(p).Changes)
	if changes+len(p.steps)+len(p.versions) == 0 && p.ours.standing.Position().Includes(p.theirs.standing.Position()) {
		return errNothingToDo
	}
	reviewed := p.reviewedCode() // from here on, our side is the file as it changes
	if err := e.BeginMerge(p.merging); err != nil {
		return err
	}
	for _, step := range p.steps {
		if err := cmp.Or(step(e), stopped(p.ctx)); err != nil {
			return err
		}
	}
	for item, version := range p.versions {
		e.Tx.PutVersion(item, version)
	}
	if changes > 0 && !p.options.Scratch {
		e.Log("merged", "", "Merged another copy into this one: %s", text.Count(changes, "change"))
	}
	return e.EndMerge(reviewed)
}

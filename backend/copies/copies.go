// Package copies compares two copies of one agent, and merges one into the other.
//
// Diff and Merge make the same plan: a list of what differs, each with the side that stays. Rights come from the receipts'
// ancestry, and values from the versions that each file keeps. The other copy is only ever read.
package copies

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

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

// Merge brings another copy's work into a file, in one transaction. While there are conflicts it changes nothing, and lists them beside its error.
func Merge(install *profile.Install, path, other string, options Options) (Result, error) {
	both, err := openPair(install, path, other, options)
	if err != nil {
		return resultOf(nil), err
	}
	defer both.close()
	if options.DryRun {
		p, err := both.look()
		return resultOf(p), err
	}
	var p *plan
	state, report, err := custody.Access{Install: install, Lock: both.ours.Lock}.Update(both.ours.path, func(e *custody.Edit) error {
		both.ours.Lend(e.State, e.Tx.Reader())
		return both.viewOther(func(theirs *custody.State, reader *adf.Reader) (err error) {
			if p, err = both.plan(e.State, e.Tx.Reader(), theirs, reader); err != nil {
				return err
			}
			return p.carryOut(e)
		})
	})
	result := resultOf(p)
	switch {
	case errors.Is(err, errNothingToDo):
		return result, nil
	case err != nil:
		return result, err
	}
	both.keepUnlocked(state)
	result.Written, result.Report.ChangeUpstream = true, report.ChangeUpstream
	result.Notes = append(result.Notes, report.Notes...)
	return result, nil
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

// file is one of the two, with the keys that were found for it before any transaction began.
type file struct {
	path, name string
	custody.Opening
	// wasOpen is set if the vault has its private key, and opened if a passphrase gave it for this merge alone.
	wasOpen, opened bool
}

type pair struct {
	install       *profile.Install
	options       Options
	ours, theirs  file
	onlyComparing bool
}

func openPair(install *profile.Install, path, other string, options Options) (_ *pair, err error) {
	both := &pair{install: install, options: options}
	if both.ours, err = both.open(path, options.LockPassword, options.OtherLockPassword); err == nil {
		both.theirs, err = both.open(other, options.OtherLockPassword, options.LockPassword)
	}
	if err != nil {
		both.close()
		return nil, err
	}
	if both.ours.name == both.theirs.name {
		both.ours.name, both.theirs.name = path, other
	}
	both.ours.name, both.theirs.name = cmp.Or(options.Name, both.ours.name), cmp.Or(options.OtherName, both.theirs.name)
	return both, nil
}

// open does the slow work on passwords.
func (b *pair) open(path string, lockPasswords ...secret.Text) (opened file, _ error) {
	state, err := custody.Read(b.install, path)
	if err != nil {
		return opened, err
	}
	opened = file{path: state.Path, name: filepath.Base(path)}
	if opened.Lock, err = state.FindLock([]*envelope.LockKey{b.options.Lock, b.ours.Lock}, lockPasswords...); err != nil || state.Privacy == nil {
		return opened, err
	}
	if opened.Private, opened.wasOpen = state.PrivateKey(), state.PrivateKey() != nil; state.Privacy.Owns(b.ours.Private) {
		opened.Private = b.ours.Private
	}
	for _, passphrase := range []secret.Text{b.options.Passphrase, b.options.OtherPassphrase} {
		if opened.Private == nil && passphrase.Given() {
			opened.Private, err = state.Privacy.Open(passphrase)
			opened.opened = err == nil
		}
	}
	// One passphrase may well be meant for one copy. If the other's content is needed, its own is asked for then.
	if fault.Is(err, fault.WrongPassword) && !b.options.OtherPassphrase.Given() && b.ours.Private != nil {
		err = nil
	}
	return opened, err
}

func (b *pair) close() {
	for _, one := range []file{b.ours, b.theirs} {
		if one.opened {
			one.Private.Zero()
		}
	}
}

// keepUnlocked leaves an agent that was unlocked so, although it may now have the other copy's key.
func (b *pair) keepUnlocked(state *custody.State) {
	if b.ours.wasOpen && b.theirs.opened && !b.options.Scratch && state.Privacy != nil && state.Privacy.Owns(b.theirs.Private) {
		b.theirs.opened = false
		state.Home().Vault.Put(state.VaultName(), b.theirs.Private)
	}
}

// look plans without a transaction.
func (b *pair) look() (p *plan, err error) {
	err = custody.View(b.install, b.ours.path, func(path string, ourReader *adf.Reader) error {
		ours, err := b.ours.Judge(b.install, path, ourReader)
		if err != nil {
			return err
		}
		return b.viewOther(func(theirs *custody.State, reader *adf.Reader) (err error) {
			p, err = b.plan(ours, ourReader, theirs, reader)
			return err
		})
	})
	return p, err
}

// viewOther takes no lock of the profile's, which two files may share. It fails if the file changes meanwhile, since read may have written.
func (b *pair) viewOther(read func(*custody.State, *adf.Reader) error) error {
	if !b.onlyComparing && isSameFile(b.ours.path, b.theirs.path) {
		return fault.New(fault.Usage, "%s and %s are the same file", b.ours.name, b.theirs.name).WithHint("Name another copy of the agent.")
	}
	again := false
	return adf.View(b.theirs.path, func(reader *adf.Reader) error {
		if again && !b.onlyComparing && !b.options.DryRun {
			return fault.New(fault.Failed, "%s changed while it was being merged", b.theirs.name).WithCode(fault.Changed).
				WithHint("Nothing was changed. Try again.")
		}
		again = true
		theirs, err := b.theirs.Judge(b.install, b.theirs.path, reader)
		if err != nil {
			return err
		}
		return read(theirs, reader)
	})
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// requireOneAgent lets only the owner's own copies of one agent be merged. A DID proves nothing: anyone can write one into a file.
func (p *plan) requireOneAgent() error {
	ours, theirs := p.ours, p.theirs
	if ours.NeedsClaim() || ours.Approval == nil {
		return ours.RequireReviewed()
	}
	switch related := ours.IsOrWas(theirs.DID) || theirs.IsOrWas(ours.DID); {
	case !related || (theirs.DID != ours.DID && theirs.Origin() != ours.Origin()):
		return fault.New(fault.Refused, "%s is another agent than %s", theirs.name, ours.name).WithHint("Only copies of one agent can be merged.")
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
			WithCode(fault.Conflict).WithHint("Nothing was changed.").WithCure("say which side stays where they disagree", "--prefer", "ours|theirs")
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
		if err := step(e); err != nil {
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

package custody

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// Edit is one transaction on an agent. Its methods change the snapshot; the
// end writes the envelopes and a receipt for the new state.
type Edit struct {
	*State
	Tx     *adf.Tx
	Report Report

	// previous is the approval that this one follows. It is never nil.
	previous receipt.Receipt
	// parsedPrivacy tells an edited descriptor from one that would only be spelled differently.
	parsedPrivacy string
	// noReceipt is for a file that leaves this owner's care.
	noReceipt bool
}

// Report is what a person should know after a change.
type Report struct {
	// ChangeUpstream are secrets that someone who lost access may have seen.
	ChangeUpstream []string `json:"change_upstream"`
	// Dropped are secrets that no key opened. They are kept, sealed, in the profile.
	Dropped []string `json:"dropped"`
	// Notes are whole sentences.
	Notes []string `json:"notes"`
}

// NewReport is an empty report whose lists encode as [].
func NewReport() Report {
	return Report{ChangeUpstream: []string{}, Dropped: []string{}, Notes: []string{}}
}

// Note adds a sentence to the report.
func (e *Edit) Note(format string, args ...any) {
	e.Report.Notes = append(e.Report.Notes, fmt.Sprintf(format, args...))
}

// Log records an event in the agent's log, in this transaction.
func (e *Edit) Log(event, target, format string, args ...any) {
	e.Tx.Log(adf.LogEntry{Event: event, Target: target, Message: fmt.Sprintf(format, args...)})
}

// Access is the install that edits a file, and the file's lock key if it has one.
type Access struct {
	Install *profile.Install
	Lock    *envelope.LockKey
}

// Update reads a file again inside a transaction, lets change edit it, and
// returns the new state. change must itself check that the file may be changed.
func (a Access) Update(path string, change func(*Edit) error) (*State, Report, error) {
	resolved, err := adf.Resolve(path)
	if err != nil {
		return nil, Report{}, err
	}
	unlock, err := a.Install.Profile.LockAgent(resolved, true)
	if err != nil {
		return nil, Report{}, err
	}
	defer unlock()
	return a.run(resolved, change, func(write func(*adf.Tx) error) (adf.Outcome, error) { return adf.Update(resolved, write) })
}

// Create is Update for a new, blank agent.
func (a Access) Create(path, name string, change func(*Edit) error) (*State, Report, error) {
	return a.run(path, change, func(write func(*adf.Tx) error) (adf.Outcome, error) {
		return adf.Outcome{}, adf.Create(path, name, write)
	})
}

// Export is Update on a new copy of a file. change sees it as the source.
func (a Access) Export(source, target string, change func(*Edit) error) (*State, Report, error) {
	unlock, err := a.Install.Profile.LockAgent(source, false)
	if err != nil {
		return nil, Report{}, err
	}
	defer unlock()
	return a.run(source, func(e *Edit) error {
		err := change(e)
		e.Path = target
		return err
	}, func(write func(*adf.Tx) error) (adf.Outcome, error) {
		return adf.Outcome{}, adf.Export(source, target, write)
	})
}

func (a Access) run(path string, change func(*Edit) error, transact func(func(*adf.Tx) error) (adf.Outcome, error)) (*State, Report, error) {
	// An import or a revocation may have come while this process waited for the file.
	install, err := a.Install.Refresh()
	if err != nil {
		return nil, Report{}, err
	}
	var edit *Edit
	var before *profile.Known
	var vaultName string
	outcome, err := transact(func(tx *adf.Tx) error {
		state, err := survey(install, path, tx.Snapshot)
		if err != nil {
			return err
		}
		if err := state.Unlock(a.Lock); err != nil {
			return err
		}
		tx.Reader().UseSealing(state.Sealing())
		edit, before = &Edit{State: state, Tx: tx, Report: NewReport(), parsedPrivacy: state.Privacy.Marshal()}, state.Known
		if state.Privacy != nil {
			vaultName = state.VaultName()
		}
		if latest := state.latest(); latest != nil && state.Yours() {
			edit.previous = *latest
		}
		if err := change(edit); err != nil {
			return err
		}
		return edit.finish()
	})
	if err != nil {
		return nil, Report{}, err
	}
	if outcome.Lingering {
		edit.Note("Old bytes may remain in or beside the file, because another program is reading it or the disk is full. The next change clears them.")
	}
	edit.Untidy, edit.ownKey = outcome.Lingering, nil
	if edit.Path, err = adf.Resolve(edit.Path); err != nil {
		return nil, Report{}, err
	}
	if before != nil && before.DID != edit.DID && edit.Path == path {
		edit.rememberRetired(before.DID)
		install.Profile.Vault.Lock(vaultName) // under the old DID, no lock button would reach it
	}
	edit.Remember()
	return edit.State, edit.Report, nil
}

// LeaveWithoutReceipt ends the edit with a file that everyone must review, its owner too.
func (e *Edit) LeaveWithoutReceipt() { e.noReceipt = true }

// ApproveInstructions takes the current instructions as seen by the owner.
func (e *Edit) ApproveInstructions() { e.previous.Instructions = e.instructionsDigest() }

func (e *Edit) finish() error {
	e.retireOldComputers()
	if e.Privacy.Marshal() != e.parsedPrivacy {
		e.Private = e.Privacy.Marshal()
	}
	e.Tx.Reader().UseSealing(e.Sealing())
	for _, name := range envelope.Names() {
		if descriptor := e.Envelopes[name]; descriptor != nil {
			// What is past a limit would be refused at the next reading, on every computer.
			if _, err := envelope.ParseDescriptor(name, descriptor.Marshal()); err != nil {
				return fault.New(fault.Refused, "nothing was changed, since afterwards %w", err).WithHint("Revoke the daemons that you no longer use.")
			}
			e.seal(envelopePrefix+string(name), descriptor.Marshal())
		} else {
			e.DeleteRow(envelopePrefix + string(name))
		}
	}
	if !e.HasLock() {
		e.DeleteRow(lockSaltRow)
		e.DeleteRow(lockParamsRow)
		e.keys.Lock = nil
	}
	e.Triggers = slices.DeleteFunc(e.Triggers, adf.Trigger.OnAgentTable)
	e.Reach, e.Changes, e.borrowed = reach.Of(e.Snapshot), nil, false
	if e.noReceipt {
		e.Receipt, e.Approval = nil, nil
		return nil
	}
	// Readers take the receipt's word for the signing key.
	if _, err := e.SigningKey(); err != nil && !e.Locked() {
		return cmp.Or(e.RequireLockOpen(), err)
	}
	runtime, err := e.Install.Runtime()
	if err != nil {
		return err
	}
	e.Approval = e.nextReceipt()
	e.Receipt, err = e.Approval.Sign(runtime.Signing, e.Install.Delegation, time.Now())
	return err
}

func (e *Edit) nextReceipt() *receipt.Receipt {
	const maxRetired = 256
	next := &receipt.Receipt{
		Agent: e.DID, Owner: e.Install.OwnerDID, Counter: e.previous.Counter + 1, Reach: e.Reach.Approve(), Keys: e.fingerprints(),
		Guests: e.guests(), Sealed: e.sealedDigests(), Instructions: e.previous.Instructions, Grants: e.previous.Grants,
		Revoked: e.revocations(), Private: e.privacyDigest(), Unreviewed: e.previous.Unreviewed,
	}
	if e.Known != nil {
		next.Counter = max(next.Counter, e.Known.Counter+1)
	}
	next.Holders = next.Guests
	if next.Keys.Credentials == e.previous.Keys.Credentials && next.Keys.Lock == e.previous.Keys.Lock {
		next.Holders = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.previous.Holders, next.Guests))))
		next.Retired = slices.Clone(e.previous.Retired)
		for name, digest := range e.previous.Sealed {
			if digest != "" && next.Sealed[name] != digest {
				next.Retired = append(next.Retired, digest)
			}
		}
		next.Retired = next.Retired[max(0, len(next.Retired)-maxRetired):]
	}
	for _, name := range envelope.Names() {
		for _, slot := range e.Envelopes[name].Slots() {
			if digest := wrapDigest(name, slot); slices.Contains(e.previous.Wraps, digest) {
				next.Wraps = append(next.Wraps, digest)
			}
		}
	}
	return next
}

func wrapDigest(name envelope.Name, slot envelope.Slot) string {
	return reach.Digest(append([]byte(name), slot.Canonical()...))
}

// Access edits the file with the keys that this state was opened with.
func (s *State) Access() Access { return Access{Install: s.Install, Lock: s.keys.Lock} }

package custody

import (
	"fmt"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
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

	began beginning
	// previous is the approval that this one follows, with what the edit has changed in it.
	previous receipt.Receipt
	// replaced are the secrets that the edit has set.
	replaced []string
	// copied are those of them that follow another. hadCommands is set if an MCP server's may ever have been approved.
	copied      []string
	hadCommands bool
	// unchosen is true for the secrets whose value the owner did not give.
	unchosen map[string]bool
	// loss is set once Expose has been called.
	loss   profile.Loss
	ending ending
	// merged is set by BeginMerge, and scratch if that is into a temporary file.
	merged  *merged
	scratch bool
}

// beginning is what an edit started from.
type beginning struct {
	path, vaultName string
	known           *profile.Known
	approval        receipt.Receipt
	reach           reach.Reach
	// privacy tells an edited descriptor from one that would only be spelled differently.
	privacy string
	// sealed is set if no secret may change.
	sealed     map[string]string
	serverKeys []config.PlainKey
	keys       Keyring

	did     identity.DID
	holders []receipt.Holder
	// signers are names by label, and signerSlots the ids of their slots.
	signers     map[string]string
	signerSlots []string

	undoFolder, undoPurpose string
}

// ending is what becomes of the receipt.
type ending int

const (
	newReceipt ending = iota
	// sameReceipt is for the agent's own change, which stays within what was approved.
	sameReceipt
	// noReceipt is for a file that leaves this owner's care.
	noReceipt
)

func beginEdit(state *State, tx *adf.Tx) *Edit {
	e := &Edit{State: state, Tx: tx, Report: NewReport(), ending: newReceipt, unchosen: state.unchosenSecrets()}
	e.began = beginning{
		path: state.Path, known: state.Known, reach: state.Reach, privacy: state.Privacy.Marshal(), serverKeys: state.ServerKeys(),
	}
	e.began.keys = state.Keys
	e.began.undoFolder, e.began.undoPurpose = state.UndoFolder()
	if state.Privacy != nil {
		e.began.vaultName = state.VaultName()
	}
	if latest := state.latest(); latest != nil && state.Yours() {
		e.began.approval, e.previous = *latest, *latest
		e.previous.Grants, e.previous.Copies = state.grantsOf(latest), state.trueCopies(latest.Copies)
		e.endHiddenCommands()
		e.beginHolders()
		if state.origin != state.DID { // a version without clocks drops it
			e.began.approval.Origin = state.origin
		}
	}
	state.draft = &e.previous
	return e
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

// Add takes in a later report. Upkeep that must wait says so each time, and is told once.
func (r *Report) Add(later Report) {
	r.Notes, r.Dropped = slices.Compact(append(r.Notes, later.Notes...)), append(r.Dropped, later.Dropped...)
	for _, name := range later.ChangeUpstream {
		if !slices.Contains(r.ChangeUpstream, name) {
			r.ChangeUpstream = append(r.ChangeUpstream, name)
		}
	}
}

// Note adds a sentence to the report.
func (e *Edit) Note(format string, args ...any) {
	e.Report.Notes = append(e.Report.Notes, fmt.Sprintf(format, args...))
}

// Log records an event in the agent's log, in this transaction.
func (e *Edit) Log(event, target, format string, args ...any) {
	e.Tx.Log(adf.LogEntry{Event: event, Target: target, Message: fmt.Sprintf(format, args...)})
}

// LeaveWithoutReceipt ends the edit with a file that everyone must review, its owner too.
func (e *Edit) LeaveWithoutReceipt() { e.ending = noReceipt }

// ApproveInstructions takes the current instructions as seen by the owner.
func (e *Edit) ApproveInstructions() { e.previous.Instructions = e.instructionsDigest() }

func (e *Edit) finish() error {
	defer func() { e.draft = nil }()
	defer e.noteResealed()
	if e.ending == sameReceipt {
		return e.requireSameKeys()
	}
	if err := e.RequireOwner(); err != nil {
		return err
	}
	if e.ending == newReceipt {
		if err := e.finishServers(); err != nil {
			return err
		}
		if err := e.finishHolders(); err != nil {
			return err
		}
	}
	e.retireOldComputers()
	if e.Privacy.Marshal() != e.began.privacy {
		e.Private = e.Privacy.Marshal()
	}
	e.Tx.Reader().UseSealing(e.Sealing())
	for _, name := range envelope.Names() {
		if descriptor := e.Envelopes[name]; descriptor != nil {
			// What is past a limit would be refused at the next reading, on every computer.
			if _, err := envelope.ParseDescriptor(name, descriptor.Marshal()); err != nil {
				return fault.New(fault.Refused, "nothing was changed, since afterwards %w", err).
					WithHint("Revoke the daemons that you no longer use.")
			}
			e.seal(envelopePrefix+string(name), descriptor.Marshal())
		} else {
			e.DeleteRow(envelopePrefix + string(name))
		}
	}
	if !e.HasLock() {
		e.DeleteRow(lockSaltRow)
		e.DeleteRow(lockParamsRow)
		e.Keys.Lock = nil
	}
	e.Triggers = slices.DeleteFunc(e.Triggers, adf.Trigger.OnAgentTable)
	e.Reach, e.Changes, e.borrowed = reach.Of(e.Snapshot), nil, false
	if e.ending == noReceipt {
		e.Receipt, e.Approval = nil, nil
		return nil
	}
	if err := e.sign(); err != nil || e.scratch {
		return err
	}
	return e.storeExposure()
}

// committed tells the profile and the report how the edit ended.
func (e *Edit) committed(outcome adf.Outcome) (err error) {
	if outcome.Lingering {
		e.Note("Old bytes may remain in or beside the file, because another program is reading it or the disk is full. " +
			"The next change clears them.")
	}
	e.Untidy, e.ownKey = outcome.Lingering, nil
	if e.Path, err = adf.Resolve(e.Path); err != nil || e.scratch {
		return err
	}
	e.dropUndo()
	e.noteStalePlaces()
	if e.Remember(); e.hadCommands {
		e.scrubRecords()
	}
	if before := e.began.known; before != nil && before.DID != e.DID && e.Path == e.began.path {
		e.rememberRetired(before.DID)
		e.home.Vault.Lock(e.began.vaultName) // under the old DID, no lock button would reach it
	}
	return nil
}

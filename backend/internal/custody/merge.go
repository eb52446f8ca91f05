package custody

import (
	"maps"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/merge"
	"keyward/backend/receipt"
	"keyward/backend/secret"
)

// Merging is what a merge has decided about keys, secrets and rights.
type Merging struct {
	Other *State
	// Scratch is set if the file is a temporary one, which the profile must not learn of.
	Scratch bool
	// Lost are the rights that each side gives up. Seen are those among them that only a third copy took away.
	Lost map[merge.Side][]receipt.Removal
	Seen []receipt.Removal

	Grants receipt.Grants
	// Secrets are all that the file will have, by name.
	Secrets map[string]Kept
	// Privacy is the side whose encryption stays. BothChangedPrivacy is set if the other side's is no older.
	Privacy            merge.Side
	BothChangedPrivacy bool
}

// Held is a secret or a note in one of the copies, under the name that it has there.
type Held struct {
	Side merge.Side
	Name string
}

// Kept is where a secret's parts come from.
type Kept struct {
	Value, Note Held
	// Twin is the name under which the other copy has the same value, if it does.
	Twin       string
	CodeAccess bool
	Former     string
}

// merged is what the end of an edit needs to know of a merge.
type merged struct {
	Merging
	// ours is the file as it was.
	ours *State
	// instructionsApproved is set if neither copy's have changed since its receipt.
	instructionsApproved bool
}

func (m *merged) side(side merge.Side) *State {
	if side == merge.Theirs {
		return m.Other
	}
	return m.ours
}

// BeginMerge takes in another copy's ancestry, keys, encryption, secrets and grants. Its content is the caller's to bring, before EndMerge.
func (e *Edit) BeginMerge(decided Merging) error {
	ours := *e.State
	ours.Snapshot, ours.draft = new(*e.Snapshot), nil
	ours.Rows, ours.Notes, ours.Code, ours.Envelopes = slices.Clone(e.Rows), slices.Clone(e.Notes), slices.Clone(e.Code), e.cloneEnvelopes()
	e.merged, e.scratch = &merged{decided, &ours, !e.InstructionsChanged() && !decided.Other.InstructionsChanged()}, decided.Scratch

	keeper := e.merged.keeperOfKeys()
	if e.previous = ours.Standing().Join(decided.Other.Standing()); keeper == merge.Theirs {
		e.previous = decided.Other.Standing().Join(ours.Standing())
	}
	e.previous.Grants, e.arrival.returned = decided.Grants, decided.Seen
	e.standing = new(e.previous)
	e.began.approval.TakeAncestry(&e.previous)
	// A key that the other copy still has in clear may be in its log too, and must not come back by that.
	e.began.serverKeys = append(e.began.serverKeys, decided.Other.ServerKeys()...)
	// A holder whom the other copy has shut out is not shut out anew, which would outlast a later grant there.
	e.began.holders = slices.DeleteFunc(e.began.holders, func(holder receipt.Holder) bool {
		return e.endedAt(holder.Label()) >= holder.Since
	})
	if err := e.mergeKeys(keeper); err != nil {
		return err
	}
	if err := e.mergeSecrets(keeper); err != nil {
		return err
	}
	e.mergeCertificates()
	return e.mergePrivacy()
}

func (e *Edit) mergeSecrets(keeper merge.Side) error {
	e.Rows = slices.DeleteFunc(e.Rows, func(row adf.Row) bool { return IsSecret(row.Purpose) })
	e.Notes, e.unchosen = nil, e.merged.unchosenSecrets()
	for _, name := range slices.Sorted(maps.Keys(e.merged.Secrets)) {
		kept := e.merged.Secrets[name]
		if kept.Twin != "" && keeper == merge.Theirs {
			kept.Value = Held{merge.Theirs, kept.Twin}
		}
		from := e.merged.side(kept.Value.Side)
		row, _ := from.Row(kept.Value.Name)
		row, err := e.rehome(from, row, name)
		if err != nil {
			return err
		}
		row.CodeAccess = kept.CodeAccess
		e.PutRow(row)

		from = e.merged.side(kept.Note.Side)
		note := from.NoteOn(kept.Note.Name)
		// Under a lock the signing key opens in a note's place too, and must not come under a key that holders have.
		if _, isNote := from.Keys.openNote(note); isNote {
			if note.Row, err = e.rehome(from, note.Row, name); err != nil {
				return err
			}
		}
		note.Purpose, note.KDFParams, note.CodeAccess, note.Former = name, "", false, kept.Former
		e.PutNote(note)
	}
	return e.mergeCopies()
}

// rehome seals a row of either copy under this file's keys. One that is under them already, or is damaged, stays as it is.
func (e *Edit) rehome(from *State, row adf.Row, name string) (adf.Row, error) {
	value, opens := from.Keys.Open(row)
	if row.Purpose = name; !opens || (row.Algorithm == e.homeOf(name) && e.Opens(row)) {
		return row, nil
	}
	sealed, atHand := e.sealed(name, value)
	if !atHand {
		return row, e.ClosedError()
	}
	return sealed, nil
}

// mergeCopies keeps a server's copy of a secret tied to its original, unless one side has set it by itself.
func (e *Edit) mergeCopies() error {
	e.previous.Copies = nil
	sides := []*State{e.merged.ours, e.merged.Other}
	for i, side := range sides {
		links, otherLinks := side.Standing().Copies, sides[1-i].Standing().Copies
		for _, name := range slices.Sorted(maps.Keys(links)) {
			_, stored := e.Row(name)
			original, originalStored := e.Row(links[name])
			value, opens := e.Keys.Open(original)
			_, otherHasIt := sides[1-i].Row(name)
			setApart := otherHasIt && otherLinks[name] == "" && !e.Holds(name, secret.Hide(string(value)))
			if stored && originalStored && opens && !setApart && !e.IsCopy(name) {
				if err := e.CopySecret(links[name], name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *Edit) mergeCertificates() {
	for _, certificate := range e.merged.Other.PeerCertificates() {
		if certificate.Subject() == e.DID && !e.HasCertificate(certificate) {
			e.Certificates = append(e.Certificates, certificate.JSON())
		}
	}
}

// EndMerge follows the content. Code that is not among the reviewed paths is held back, and the upkeep that is now due is done.
func (e *Edit) EndMerge(reviewed map[string]bool) error {
	if err := e.Tx.Reload(); err != nil {
		return err
	}
	for _, file := range e.Code {
		switch {
		case reviewed[file.Path]:
			e.MarkCodeReviewed(file.Path)
		case !slices.Contains(e.previous.Unreviewed, file.Path):
			e.HoldBackCode(file.Path)
			e.Note("The code in %.200q does not run until you have read and authorized it, "+
				"since neither copy had it approved as it is now.",
				file.Path)
		}
	}
	ours, theirs := e.merged.ours.Standing(), e.merged.Other.Standing()
	e.previous.Instructions = ours.Instructions
	if theirs.Includes(ours) {
		e.previous.Instructions = theirs.Instructions
	}
	if now := e.instructionsDigest(); e.merged.instructionsApproved || now == ours.Instructions || now == theirs.Instructions {
		e.ApproveInstructions()
	}
	return e.CatchUp()
}

// keepsReceipt ends a merge that needs no new signature, because one copy's receipt comes after the other's and approves all of the result.
func (e *Edit) keepsReceipt(next *receipt.Receipt) bool {
	if e.merged == nil {
		return false
	}
	e.noteLostGuests(next)
	sides := []*State{e.merged.ours, e.merged.Other}
	for i, side := range sides {
		approval, needed := side.Approval, *next
		// A daemon keeps its receipt through new secrets and a narrower reach, and so may the file that is made for it.
		if e.scratch && e.isWithin(approval) {
			needed.Reach, needed.Sealed, needed.TimersFire = approval.Reach, approval.Sealed, approval.TimersFire
			needed.Unchosen = approval.Unchosen
		}
		if len(e.merged.Seen) == 0 && approval.Includes(sides[1-i].Approval) && approval.SaysTheSame(&needed) {
			e.Receipt, e.Approval, e.standing, e.arrival = side.Receipt, approval, approval, arrival{}
			return true
		}
	}
	return false
}

func (e *Edit) isWithin(approval *receipt.Receipt) bool {
	probe := *e.State
	probe.Changes = e.Reach.Beyond(approval.Reach, func(name string) bool { return !hasKey(approval.Sealed, name) })
	probe.findMovedValues(approval)
	return len(probe.Changes) == 0 && e.agreesOnChoices(approval)
}

// removalsOfMerge are what the result lacks of either copy, less what one of them had taken away already.
// To take that away anew would undo a later grant of it that this merge has not seen.
func (e *Edit) removalsOfMerge(next *receipt.Receipt, ofOurs []receipt.Removal) []receipt.Removal {
	if e.merged == nil {
		return ofOurs
	}
	theirs := e.merged.Other
	widened := theirs.Reach.Widened(next.Reach)
	ofTheirs := next.Lacks(theirs.Approval, func(name string) bool {
		kept, stays := e.merged.Secrets[name]
		return IsSecret(name) && (!stays || (kept.Twin == "" && kept.Value.Side == merge.Ours))
	})
	var made []receipt.Removal
	for _, removal := range slices.Concat(ofOurs, ofTheirs) {
		kind, subject := removal.Right()
		kept, stays := e.merged.Secrets[subject]
		switch {
		case kind == receipt.CapabilityRight && slices.Contains(widened, subject):
		case kind == receipt.GuestRight && theirs.GuestWords()[subject] == "" && e.merged.ours.GuestWords()[subject] == "":
		case kind == receipt.ValueRight && stays && kept.Twin != "":
		case e.began.approval.Lists(kind, subject):
		case !slices.ContainsFunc(made, func(listed receipt.Removal) bool { return listed.Of == removal.Of }):
			made = append(made, removal)
		}
	}
	return made
}

package custody

import (
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/receipt"
)

// Change edits an accepted agent. Inside the transaction it checks that the
// file is still that agent and still approved, and does the upkeep that is due.
func (s *State) Change(change func(*Edit) error) (*State, Report, error) {
	if err := s.RequireOwner(); err != nil {
		return nil, Report{}, err
	}
	return s.Access().Update(s.Path, func(e *Edit) error {
		if err := e.RequireUsable(s.DID); err != nil {
			return err
		}
		if err := e.CatchUp(); err != nil {
			return err
		}
		return change(e)
	})
}

// Settle does only the upkeep, and writes nothing if none is due.
func (s *State) Settle() (settled *State, report Report, err error) {
	forked := s.replacedByFork()
	if s.Pending() {
		settled, report, err = s.Change(func(*Edit) error { return nil })
	} else {
		s.Remember()
		settled, report = s, NewReport()
	}
	if forked && err == nil {
		report.Notes = append(report.Notes, forkNote)
		_ = s.home.LogUse(s.DID, adf.LogEntry{
			Time: time.Now().UTC(), Level: "warn", Origin: "this computer", Event: "fork_arrived", Target: s.Path, Message: forkNote,
		})
	}
	return settled, report, err
}

// RequireUsable fails unless the file is approved, is the agent that had this DID, and is not locked.
func (s *State) RequireUsable(did identity.DID) error {
	if err := s.RequireSame(did); err != nil || !s.Locked() {
		return err
	}
	return s.RequireLockOpen()
}

// RequireSame is RequireUsable without the lock.
func (s *State) RequireSame(did identity.DID) error {
	if err := s.RequireReviewed(); err != nil {
		return err
	}
	return s.RequireDID(did)
}

// RequireDID fails unless the agent has this DID, or had it once.
func (s *State) RequireDID(did identity.DID) error {
	if s.DID != did && !slices.Contains(s.FormerDIDs(), did) {
		return fault.New(fault.Failed, "%s was replaced by another agent", s.FileName()).WithCode(fault.Changed).
			WithHint("Nothing was changed. Open it again.")
	}
	return nil
}

const forkNote = "This file was replaced by a fork, a copy that was changed apart from it. " +
	"Changes that were made only in the former one are not in it."

// replacedByFork is false after an edit by a version without clocks, which looks like a fork either way.
func (s *State) replacedByFork() bool {
	if s.arrival.relation != receipt.Fork || s.Approval == nil {
		return false
	}
	here := copyAt(s.copies, s.Path)
	return here != nil && !s.Approval.Position().MayComeAfter(here.Position)
}

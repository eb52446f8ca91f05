package custody

import (
	"slices"

	"keyward/backend/fault"
	"keyward/backend/identity"
)

// Change edits an accepted agent. Inside the transaction it checks that the
// file is still that agent and still approved, and does the upkeep that is due.
func (s *State) Change(change func(*Edit) error) (*State, Report, error) {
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
func (s *State) Settle() (*State, Report, error) {
	if !s.Pending() {
		s.Remember()
		return s, NewReport(), nil
	}
	return s.Change(func(*Edit) error { return nil })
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
	if s.DID != did && !slices.Contains(s.FormerDIDs(), did) {
		return fault.New(fault.Failed, "%s was replaced by another agent", s.FileName()).WithCode(fault.Changed).
			WithHint("Nothing was changed. Open it again.")
	}
	return nil
}

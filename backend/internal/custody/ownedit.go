package custody

import (
	"cmp"
	"errors"

	"keyward/backend/fault"
	"keyward/backend/reach"
	"keyward/backend/receipt"
)

// Grants are what the owner lets the agent do. An agent without a receipt has none.
func (s *State) Grants() (grants receipt.Grants) {
	if s.Approval != nil {
		grants = s.grantsOf(s.Approval)
		grants.Commands = withoutKeys(grants.Commands)
	}
	grants.Mode = cmp.Or(grants.Mode, receipt.Default)
	return grants
}

// SetGrants puts grants into the receipt that this edit ends with.
func (e *Edit) SetGrants(grants receipt.Grants) { e.previous.Grants = grants }

// widening makes a change, and says what the agent can do afterwards that it could not before.
func (e *Edit) widening(change func(*Edit) error) ([]reach.Finding, error) {
	before, existing := e.Reach.Approve(), map[string]bool{}
	for _, row := range e.Rows {
		existing[row.Purpose] = true
	}
	if err := change(e); err != nil {
		return nil, err
	}
	if err := e.Tx.ReloadCode(); err != nil {
		return nil, err
	}
	return reach.Of(e.Snapshot).Beyond(before, func(name string) bool { return !existing[name] }), nil
}

var errRehearsed = errors.New("the change was only rehearsed")

// Rehearse tries a change that the agent asks for, undoes it, and says how it would widen the agent's reach.
func (s Source) Rehearse(change func(*Edit) error) (wider []reach.Finding, err error) {
	err = s.unsigned(func(e *Edit) (err error) {
		wider, err = e.widening(change)
		return cmp.Or(err, errRehearsed)
	})
	if errors.Is(err, errRehearsed) {
		err = nil
	}
	return wider, err
}

// Apply makes a change that the agent asks for. It may widen the agent's reach
// only by exactly what the owner has approved, and only then is the receipt signed again.
func (s Source) Apply(approved []reach.Finding, change func(*Edit) error) error {
	checked := func(e *Edit) error {
		wider, err := e.widening(change)
		if err == nil && !reach.SameFindings(wider, approved) {
			err = fault.New(fault.Failed, "the change would widen what the agent can do beyond what its owner approved").
				WithCode(fault.Changed)
		}
		return err
	}
	if len(approved) == 0 {
		return s.unsigned(checked)
	}
	return s.Sign(checked)
}

// Sign makes a change in the owner's name, which a daemon without the phrase cannot.
func (s Source) Sign(change func(*Edit) error) error {
	if s.Headless != nil {
		return s.Headless.cannotApprove()
	}
	state, err := s.Read()
	if err == nil {
		_, _, err = state.Change(change)
	}
	return err
}

// Signed is Sign, with what the owner should be told of the change.
func (s Source) Signed(change func(*Edit) error) (Report, error) {
	var edited *Edit
	err := s.Sign(func(e *Edit) error {
		edited = e
		return change(e)
	})
	if err != nil {
		return Report{}, err
	}
	return edited.Report, nil
}

// unsigned leaves the receipt as it is.
func (s Source) unsigned(change func(*Edit) error) error {
	access, err := s.access()
	if err != nil {
		return err
	}
	_, _, err = access.Update(s.Path, func(e *Edit) error {
		if _, err := usable(e.State, nil); err != nil {
			return err
		}
		if e.ending = sameReceipt; !e.Headless && e.Unreached() {
			e.began.sealed = e.sealedDigests()
		}
		return change(e)
	})
	return err
}

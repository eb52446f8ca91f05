package custody

import (
	"cmp"
	"slices"
	"time"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// Place is somewhere that the agent was pushed to or pulled from, beside this copy. It says what was known when it was last reached.
type Place struct {
	Name      string    `json:"place"`
	ReachedAt time.Time `json:"reached_at" ts_type:"string"`
	// Behind is set if this copy has changes of its owner's that the place lacks.
	Behind bool `json:"behind"`
	// OldKey is set if one of them is a new data key, so that whoever lost access here still has it there.
	OldKey bool `json:"old_key"`
	// Problem says why the last try failed, if it did.
	Problem string `json:"problem,omitempty"`
}

// Origin is the DID that the agent's ancestry began under.
func (s *State) Origin() identity.DID { return cmp.Or(s.origin, s.DID) }

// Places lists them for an approved agent, without reaching any.
func (s *State) Places() ([]Place, error) {
	places := []Place{}
	if s.Approval == nil {
		return places, nil
	}
	stored, err := s.home.Places(s.Origin())
	here := s.Approval.Position()
	for _, there := range stored {
		relation := there.Position.RelationTo(here)
		behind := there.Level != here.Digest && relation != receipt.Same && relation != receipt.Descendant
		places = append(places, Place{
			Name: there.Name, ReachedAt: there.ReachedAt, Problem: there.Problem,
			Behind: behind, OldKey: behind && there.Keys != s.Approval.Keys,
		})
	}
	return places, err
}

// wasAtAPlace reports whether a push or a pull last saw the receipt with this digest.
func (s *State) wasAtAPlace(digest string) bool {
	places, _ := s.home.Places(s.Origin()) // a list that cannot be read vouches for nothing
	return slices.ContainsFunc(places, func(place profile.Place) bool { return place.Position.Digest == digest })
}

// requireOwnersReceipt is all that a computer with no key can check. Whoever uses the file there judges it again.
func (s *State) requireOwnersReceipt() error {
	if receipt.Verify(s.Receipt, s.DID, func(owner identity.DID) bool { return owner == s.Owner }, time.Now()) == nil {
		return fault.New(fault.Refused, "the change would leave %s without its owner's approval", s.FileName()).
			WithHint("Nothing was changed. Check that the clocks of both computers are right.")
	}
	return nil
}

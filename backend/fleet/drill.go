package fleet

import (
	"context"

	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/private"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// Verdict is how one agent fares in a drill.
type Verdict string

// The verdicts.
const (
	Recovers      Verdict = "recovers"
	Fails         Verdict = "fails"
	NeedsPassword Verdict = "needs_password" // by the owner's choice: a local lock, a private history, or a share password not yet entered
	NotYours      Verdict = "not_yours"
)

// Drill says what a phrase alone would bring back on a new computer.
type Drill struct {
	OwnerDID identity.DID `json:"owner_did"`
	// Current is set if it is this profile's phrase.
	Current bool `json:"current"`
	// Passed is set if the phrase is the owner's, no agent fails, and none is unchecked.
	Passed    bool        `json:"passed"`
	Agents    []Drilled   `json:"agents"`
	Unchecked []Unchecked `json:"unchecked"`
	Problems  []Problem   `json:"problems"`
}

// Drilled is one agent's result.
type Drilled struct {
	Path    string  `json:"path"`
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Reason is a sentence, and empty if the agent recovers.
	Reason string `json:"reason"`
	// Repairable is set if Repair would mend it.
	Repairable bool `json:"repairable"`
}

// Drill tries a typed phrase on every agent but spare copies. It changes none of them and asks
// no key store. The current phrase, typed in full, counts as written down.
func (f *Fleet) Drill(ctx context.Context, phrase identity.Phrase) (Drill, error) {
	install, err := f.profile.InstallIfAny()
	if err != nil {
		return Drill{}, err
	}
	search, err := f.find()
	if err != nil {
		return Drill{}, err
	}
	owner := phrase.Owner()
	drill := Drill{OwnerDID: owner.DID(), Current: install != nil && install.OwnerDID == owner.DID()}
	type tried struct {
		result Drilled
		seen   sighting
	}
	isSpare := f.spareTest(install, search)
	all, problems, err := eachFile(ctx, f, search.paths(), func(path string) (*tried, error) {
		state, err := custody.Read(install, path)
		if err != nil || isSpare(state) {
			return nil, err
		}
		state.Remember() // so that the next drill misses it if it has gone
		return &tried{drilled(state, owner, drill.Current), sightingOf(state)}, nil
	})
	if err != nil {
		return Drill{}, err
	}
	search.problems = append(search.problems, problems...)
	drill.Problems, drill.Passed = search.problems, drill.Current || install == nil
	drill.Agents = make([]Drilled, len(all))
	present := make([]sighting, len(all))
	for i, one := range all {
		drill.Agents[i], present[i] = one.result, one.seen
		drill.Passed = drill.Passed && one.result.Verdict != Fails
	}
	if drill.Unchecked, err = f.unchecked(search, present, drill.Problems); err != nil {
		return Drill{}, err
	}
	drill.Passed = drill.Passed && len(drill.Unchecked) == 0
	if drill.Current {
		err = f.profile.MarkBackedUp(owner.DID())
	}
	return drill, err
}

func drilled(state *custody.State, owner *identity.Owner, current bool) Drilled {
	result := Drilled{Path: state.Path, Name: nameOf(state), Verdict: Fails}
	signingKey, credentials := state.PhraseOpens(owner)
	ownsCredentials := state.SealedTo(state.Owner)
	switch {
	case signingKey && credentials && !opensHistory(state, owner):
		result.Verdict, result.Reason = NeedsPassword, "The phrase opens its keys, but what is private in it needs its own passphrase."
	case signingKey && credentials:
		result.Verdict = Recovers
	case !state.Yours() && (!state.OwnerVerified || state.Owner != owner.DID()):
		result.Verdict, result.Reason = NotYours, "It is not yours until you claim it."
	case state.Locked():
		result.Verdict, result.Reason = NeedsPassword, "It has a local lock, so only its own password opens it."
	case signingKey && !ownsCredentials && hasUnopenedShare(state):
		result.Verdict, result.Reason = NeedsPassword, "Its secrets still wait for the share password."
	case !current:
		result.Reason = "This phrase does not open it."
	case state.Approval == nil:
		result.Reason = "It is not sealed to this phrase yet. Review and accept it."
	default:
		result.Reason, result.Repairable = "It is not sealed to this phrase, so only this computer opens it.", true
	}
	return result
}

func opensHistory(state *custody.State, owner *identity.Owner) bool {
	if state.Privacy == nil {
		return true
	}
	key := state.Privacy.OpenWith(private.Phrase, owner.Encryption)
	if key != nil {
		key.Zero()
	}
	return key != nil
}

func hasUnopenedShare(state *custody.State) bool {
	return state.HasSharePassword() && state.Approval != nil && state.Approval.Keys.Credentials == ""
}

// Outcome is the end of one change to many agents.
type Outcome struct {
	Updated  []Updated `json:"updated"`
	Problems []Problem `json:"problems"`
}

// Repair seals agents again for the current phrase.
func (f *Fleet) Repair(ctx context.Context, paths []string) (Outcome, error) {
	return f.changeEach(ctx, paths, (*agent.Agent).Repair)
}

func (f *Fleet) changeEach(ctx context.Context, paths []string, change func(*agent.Agent) error) (outcome Outcome, err error) {
	install, err := f.profile.Install()
	if err != nil {
		return outcome, err
	}
	outcome.Updated, outcome.Problems, err = eachFile(ctx, f, paths, func(path string) (*Updated, error) {
		return changeOne(install, path, change)
	})
	return outcome, err
}

func changeOne(install *profile.Install, path string, change func(*agent.Agent) error) (*Updated, error) {
	opened, err := agent.Open(install, path, secret.Text{})
	if err != nil {
		return nil, err
	}
	if err := change(opened); err != nil {
		return nil, err
	}
	return &Updated{Path: opened.Path(), Name: opened.Name(), Report: opened.TakeReport()}, nil
}

package custody

import (
	"slices"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/reach"
)

// Source is an agent that is served or run for a long time, and so is judged afresh whenever it changes.
type Source struct {
	// Path is absolute, with links followed.
	Path    string
	Profile *profile.Profile
	Lock    *envelope.LockKey
	// Headless is set for a daemon that has no identity.
	Headless *Headless
}

// Headless is all that a daemon without the phrase has.
type Headless struct {
	Key *identity.EncryptionKey
	// Owner is whose receipt a file must carry. If it is empty, the operator answers for each file.
	Owner identity.DID
	// Attended is set for a holder at a command line, who may read the secrets and give them to programs.
	Attended bool
}

// Install is nil where no receipt is asked for.
func (s Source) Install() (*profile.Install, error) {
	switch {
	case s.Headless == nil:
		return s.Profile.Install()
	case s.Headless.Owner == "":
		return nil, nil
	default:
		return &profile.Install{Identity: profile.Identity{OwnerDID: s.Headless.Owner}, Profile: s.Profile}, nil
	}
}

// Read gives the agent if it may be used, after any upkeep that it is owed.
func (s Source) Read() (*State, error) {
	access, err := s.access()
	if err != nil {
		return nil, err
	}
	state, err := Read(access.Install, s.Path)
	if err == nil {
		state, err = usable(state, access.unlock(state))
	}
	if err != nil {
		return nil, err
	}
	if s.Headless == nil {
		// Upkeep that cannot be written now waits for the next reading.
		if settled, _, err := state.Settle(); err == nil {
			return settled, nil
		}
	}
	state.Remember()
	return state, nil
}

// Judge is Read for a snapshot from inside a transaction.
func (s Source) Judge(snapshot *adf.Snapshot) (*State, error) {
	access, err := s.access()
	if err != nil {
		return nil, err
	}
	return usable(access.judge(s.Path, snapshot))
}

func (s Source) access() (Access, error) {
	install, err := s.Install()
	if s.Headless != nil {
		return Access{Install: install, daemon: &s}, err
	}
	return Access{Install: install, Lock: s.Lock}, err
}

// usable passes on an agent that is approved and open. A daemon without the phrase has checked that while unlocking.
func usable(state *State, err error) (*State, error) {
	if err == nil && !state.Headless {
		err = state.RequireUsable(state.DID)
	}
	if err != nil {
		return nil, err
	}
	return state, nil
}

func (s Source) admitHeadless(state *State) error {
	key := s.Headless.Key
	state.home, state.Headless, state.daemon = s.Profile, true, s.Headless
	state.openAsSigner(key)
	state.Keys.Credentials = state.Envelopes[envelope.Credentials].Unwrap(envelope.RuntimeSlot, envelope.DaemonLabel(key.Recipient()), key)
	switch {
	case s.Headless.Owner != "" && state.Approval == nil:
		return fault.New(fault.NeedsReview, "%s has not been approved by %s", state.FileName(), s.Headless.Owner).
			WithHint("Its owner accepts or claims it on their own computer, and then brings it here.")
	case slices.ContainsFunc(state.Triggers, adf.Trigger.OnAgentTable):
		return adf.HasTriggers()
	case state.Locked():
		return fault.New(fault.Locked, "%s has a local lock, which no %s can open", state.FileName(), s.Headless.words("daemon", "holder")).
			WithCure("remove the lock, as its owner", "lock remove")
	case state.Keys.Credentials == nil:
		return s.noSlot(state)
	}
	if err := state.compareWithReceipt(); err != nil {
		return err
	}
	// The owner's Keyward leaves no secret plain, and to write one takes no key.
	if loose := state.SecretNames(IsPlain); s.Headless.Attended && len(loose) > 0 {
		state.change(reach.High, "Has the secret %s unprotected, as anyone who can write to the file could add it", loose[0])
	}
	// Its owner's computer may not have seen the other copy, and then has nothing to review.
	if state.arrival.asks() {
		return fault.New(fault.NeedsReview, "%s lacks changes that this %s has seen in another copy: %s",
			state.FileName(), s.Headless.words("daemon", "computer"), state.Changes[min(1, len(state.Changes)-1)].Text).
			WithHint("Bring a copy that has them. Or make them again in this one, on the owner's computer, and bring it here again.")
	}
	if len(state.Changes) > 0 {
		return fault.New(fault.NeedsReview, "%s has changed since its owner approved it: %s", state.FileName(), state.Changes[0].Text).
			WithHint("Once its owner has reviewed it, bring it here again.").WithCure("review it, on the owner's computer", "accept")
	}
	return nil
}

// Source follows this agent from now on, without asking again for its lock password.
func (s *State) Source() Source {
	return Source{Path: s.Path, Profile: s.home, Lock: s.Keys.Lock, Headless: s.daemon}
}

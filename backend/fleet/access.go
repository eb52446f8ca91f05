package fleet

import (
	"cmp"
	"context"
	"slices"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// KeyHolder is one holder, and the agents that it was given. CanSign is set if it may sign as any of them.
type KeyHolder struct {
	agent.Holder
	Agents []HeldAgent `json:"agents"`
}

// HeldAgent is one agent of a KeyHolder.
type HeldAgent struct {
	Path    string       `json:"path"`
	Name    string       `json:"name"`
	DID     identity.DID `json:"did"`
	CanSign bool         `json:"can_sign"`
	// calls is the holder's name in this agent.
	calls string
}

// KeyHolders are the holders of all agents, by name. An agent whose file is away counts as it was last seen.
func (f *Fleet) KeyHolders(ctx context.Context) ([]KeyHolder, error) {
	keys := []KeyHolder{}
	install, err := f.profile.InstallIfAny()
	if install == nil {
		return keys, err
	}
	listing, err := f.List(ctx)
	if err != nil {
		return nil, err
	}
	add := func(holders []agent.Holder, held HeldAgent) {
		for _, holder := range holders {
			at := slices.IndexFunc(keys, func(listed KeyHolder) bool { return listed.Fingerprint == holder.Fingerprint })
			if at < 0 {
				at, keys = len(keys), append(keys, KeyHolder{Holder: holder})
			}
			held.CanSign, held.calls = holder.CanSign, holder.Name
			key := &keys[at]
			key.Name, key.CanSign = cmp.Or(key.Name, holder.Name), key.CanSign || holder.CanSign
			if holder.Since.After(key.Since) {
				key.Since = holder.Since
			}
			key.Agents = append(key.Agents, held)
		}
	}
	listed := map[identity.DID]bool{}
	for _, kept := range listing.records {
		if kept.DID != nil && !kept.NeedsReview {
			listed[*kept.DID] = true
			add(kept.Holders, HeldAgent{Path: kept.Path, Name: kept.Name, DID: *kept.DID})
		}
	}
	all, err := f.profile.AllKnown()
	for _, known := range all {
		if !listed[known.DID] && len(known.Paths) > 0 {
			add(holdersAway(install, known), HeldAgent{Path: known.Paths[len(known.Paths)-1], Name: known.Name, DID: known.DID})
		}
	}
	slices.SortFunc(keys, func(a, b KeyHolder) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return keys, err
}

func holdersAway(install *profile.Install, known profile.Known) []agent.Holder {
	last, err := receipt.Parse(known.Receipt)
	if _, former := install.FormerOwner(known.OwnerDID); err != nil || (known.OwnerDID != install.OwnerDID && !former) {
		return nil
	}
	last.Grants.Holders = slices.DeleteFunc(last.Grants.Holders, func(holder receipt.Holder) bool {
		return isRevokedSince(install, holder)
	})
	return custody.HoldersIn(last.Grants)
}

func isRevokedSince(install *profile.Install, holder receipt.Holder) bool {
	return install.Settings.Daemons[holder.Label()].EndedAt() >= holder.Since
}

// FindKeyHolder picks a holder of any agent, by any name that it has there. It also finds a
// daemon that is trusted with all agents, and any key that was shut out before or is given in full.
// Its agents include those that it was shut out of, but can still sign as.
func (f *Fleet) FindKeyHolder(ctx context.Context, typed string) (KeyHolder, error) {
	keys, err := f.KeyHolders(ctx)
	if err != nil {
		return KeyHolder{}, err
	}
	daemons, err := f.DaemonsWithAccess(ctx)
	if err != nil {
		return KeyHolder{}, err
	}
	var candidates []agent.Holder
	for _, key := range keys {
		for _, held := range key.Agents {
			key.Name = held.calls
			candidates = append(candidates, key.Holder)
		}
	}
	for _, daemon := range daemons {
		candidates = append(candidates, agent.Holder{Name: daemon.Name, Key: daemon.Key, Fingerprint: daemon.Fingerprint})
	}
	found, err := agent.FindHolder(candidates, typed)
	if err != nil {
		if found, err = f.findFormerHolder(typed, err); err != nil {
			return KeyHolder{}, err
		}
	}
	found.AllAgents = slices.ContainsFunc(daemons, func(daemon Daemon) bool {
		return daemon.Fingerprint == found.Fingerprint && !daemon.Elsewhere
	})
	key := KeyHolder{found, []HeldAgent{}}
	if at := slices.IndexFunc(keys, func(key KeyHolder) bool { return key.Fingerprint == found.Fingerprint }); at >= 0 {
		key.Agents = keys[at].Agents
	}
	signedAs, err := f.stillSignedAs(ctx, key.Label())
	for _, held := range signedAs {
		key.Agents = append(slices.DeleteFunc(key.Agents, func(listed HeldAgent) bool { return listed.Path == held.Path }), held)
		key.CanSign = true
	}
	return key, err
}

func (f *Fleet) findFormerHolder(typed string, notCurrent error) (agent.Holder, error) {
	if !fault.Is(notCurrent, fault.NotFound) {
		return agent.Holder{}, notCurrent
	}
	recorded, err := f.recordedDaemons()
	if err != nil {
		return agent.Holder{}, err
	}
	var former []agent.Holder
	if unseen, err := agent.DescribeHolder(typed, ""); err == nil { // it may hold an agent that is only on another computer for now
		former = append(former, unseen)
	}
	for _, daemon := range recorded {
		former = append(former, agent.Holder{Name: daemon.Name, Key: daemon.Key, Fingerprint: daemon.Fingerprint})
	}
	return agent.FindHolder(former, typed)
}

// Offboard shuts a holder out of every agent, under new data keys: of those within reach now, and of the rest at their next open.
// With newDIDs, those within reach that it could sign as get new signing keys too.
func (f *Fleet) Offboard(ctx context.Context, typed string, newDIDs bool) (Handover, error) {
	key, err := f.FindKeyHolder(ctx, typed)
	if err != nil {
		return Handover{}, err
	}
	signedAs := slices.DeleteFunc(key.Agents, func(held HeldAgent) bool { return !held.CanSign })
	var rekeyed Outcome
	handover, err := f.shutOut(ctx, key.Label(), profile.HolderRemoved, func() error {
		for _, held := range signedAs {
			exposure := profile.Exposure{Path: held.Path, DID: held.DID, Name: held.Name}
			if err := custody.ExposeSigningKey(f.profile, exposure, key.Label()); err != nil {
				return err
			}
		}
		if err := f.profile.RevokeHolder(key.Label(), key.Name, key.Since); err != nil || !newDIDs {
			return err
		}
		rekeyed, err = f.renewDIDs(ctx, signedAs)
		return err
	})
	handover.Updated, handover.Problems = append(handover.Updated, rekeyed.Updated...), append(handover.Problems, rekeyed.Problems...)
	return handover, err
}

// renewDIDs gives each agent its new data keys and its new DID in one transaction. A spare copy only loses the
// holder: with a DID of its own it would be another agent.
func (f *Fleet) renewDIDs(ctx context.Context, agents []HeldAgent) (outcome Outcome, _ error) {
	install, err := f.profile.Install()
	if err != nil {
		return outcome, err
	}
	search, err := f.find()
	if err != nil {
		return outcome, err
	}
	isSpare := f.spareTest(install, search)
	var states []*custody.State
	copies := map[identity.DID]int{}
	for _, held := range agents {
		// The pass that follows reports a file that cannot be read.
		if state, err := readUnlocked(install, held.Path); err == nil && state.DID == held.DID && !isSpare(state) {
			states = append(states, state)
			copies[state.DID]++
		}
	}
	for _, state := range states {
		if ctx.Err() != nil {
			return outcome, ctx.Err()
		}
		if updated, err := renewDID(state, copies[state.DID]); err != nil {
			outcome.Problems = append(outcome.Problems, problemAt(state.Path, err))
		} else {
			outcome.Updated = append(outcome.Updated, updated)
		}
	}
	return outcome, nil
}

func renewDID(state *custody.State, copies int) (Updated, error) {
	if copies > 1 {
		return Updated{}, fault.New(fault.Failed, "it kept its DID, since another file has the same").
			WithHint("Merge the two, or remove one.").WithCure("give it a new DID then", "rekey")
	}
	state, report, err := state.Change(func(e *custody.Edit) error {
		e.Log("rekeyed", string(e.DID), "Gave the agent a new identity, because a holder that could sign lost access")
		return e.NewDID()
	})
	if err != nil {
		return Updated{}, err
	}
	report.Notes = append(report.Notes, "Its new DID is "+string(state.DID)+", which its peers must learn.")
	return Updated{Path: state.Path, Name: nameOf(state), Report: report}, nil
}

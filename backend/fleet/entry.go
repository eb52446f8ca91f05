package fleet

import (
	"slices"

	"keyward/backend/adf"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/internal/text"
)

// Status is the one thing that a list says of an agent.
type Status string

// The statuses.
const (
	Protected      Status = "protected"
	LocallyLocked  Status = "locked"
	AwaitsPassword Status = "awaits_password" // claimed, with its secrets still under the share password
	Unprotected    Status = "unprotected"     // accepted, with plain secrets that could not be sealed yet
	ToReview       Status = "needs_review"    // the owner's own, or changed since its approval
	Foreign        Status = "foreign"         // only a claim makes it usable
)

// Entry is an agent in a list. It may come from the index, so nothing is decided on it.
type Entry struct {
	Path string `json:"path"`
	Name string `json:"name"`
	// DID is null if the agent has none.
	DID *identity.DID `json:"did"`
	// ParentPath is null for a root.
	ParentPath  *string `json:"parent_path"`
	Duplicate   bool    `json:"duplicate"`
	NeedsReview bool    `json:"needs_review"`

	Status  Status `json:"status"`
	Tracked bool   `json:"tracked"`
	// Orphan is set if it names a parent that is not listed, and InCycle if it is its own ancestor.
	Orphan  bool `json:"orphan"`
	InCycle bool `json:"in_cycle"`
	// PlainKeys is set if anyone with the file can read a secret or its signing key.
	PlainKeys     bool `json:"plain_keys"`
	SharePassword bool `json:"share_password"`
	WeakLock      bool `json:"weak_lock"`
	// Unreached is set while it still answers to a replaced phrase or a revoked daemon.
	Unreached bool `json:"unreached"`
	// OtherDaemons are the fingerprints of daemons that open it, and that were not trusted on this computer.
	OtherDaemons []string `json:"other_daemons,omitempty"`
}

// record is all that is kept of one reading of a file.
type record struct {
	Entry
	// ID, History and Parent are what lineage is resolved from.
	ID      string              `json:"id,omitempty"`
	History []string            `json:"history,omitempty"`
	Parent  string              `json:"parent,omitempty"`
	Secrets keptSecrets         `json:"secrets,omitzero"`
	Holders []custody.KeyHolder `json:"holders,omitempty"`
	// Due is set if a sweep has something to do with it.
	Due    bool    `json:"due,omitempty"`
	Waking *waking `json:"waking,omitempty"`
}

// readUnlocked reads a file and opens what this install's keys open.
func readUnlocked(install *profile.Install, path string) (*custody.State, error) {
	state, err := custody.Read(install, path)
	if err != nil {
		return nil, err
	}
	return state, state.Unlock(nil)
}

func recordOf(state *custody.State) record {
	const maxText = 200
	entry := Entry{
		Path: state.Path, Name: nameOf(state), NeedsReview: state.NeedsReview(),
		PlainKeys: state.HasPlainKeys(), WeakLock: state.WeakLock(),
		SharePassword: state.Yours() && state.CredentialsOpen() && state.HasSharePassword(),
		Unreached:     isUnreached(state), OtherDaemons: state.OtherDaemons(),
	}
	if did := state.DID; did != "" {
		entry.DID = &did
	}
	switch {
	case state.NeedsClaim():
		entry.Status = Foreign
	case entry.NeedsReview:
		entry.Status = ToReview
	case state.Locked():
		entry.Status = LocallyLocked
	case len(state.Stranded()) > 0:
		entry.Status = AwaitsPassword
	case entry.PlainKeys:
		entry.Status = Unprotected
	default:
		entry.Status = Protected
	}
	kept := record{Entry: entry, ID: text.Shorten(state.ID(), maxText), Parent: text.Shorten(state.Meta[adf.MetaParent], maxText)}
	for _, did := range state.History() {
		kept.History = append(kept.History, text.Shorten(did, maxText))
	}
	kept.Due = isDue(state)
	kept.Secrets, kept.Holders = secretsOf(state), state.OwnHolders()
	return kept
}

func nameOf(state *custody.State) string {
	if state.Name() == "" {
		return state.FileName()
	}
	return text.Shorten(state.Name(), 200)
}

func maySweep(state *custody.State) bool { return !state.NeedsReview() && !state.Locked() }

func isDue(state *custody.State) bool {
	return maySweep(state) && (state.Pending() || (!state.Remembered() && !state.OneOfMany()))
}

func isUnreached(state *custody.State) bool {
	if state.Install == nil {
		return false
	}
	if state.Approval != nil {
		return state.Unreached() || state.KeyExposed()
	}
	_, former := state.Install.FormerOwner(state.Owner)
	isRevoked := func(label string) bool { return state.Install.Settings.Daemons[label].Revoked }
	return (former && state.OwnerVerified) || sharedToFormer(state) != "" ||
		(state.Yours() && slices.ContainsFunc(state.Daemons(), isRevoked))
}

// sharedToFormer is the replaced identity to whose contact card a copy was sent that is not claimed yet.
func sharedToFormer(state *custody.State) identity.DID {
	for _, former := range state.Install.Former {
		if state.SealedTo(former.DID) && !state.Yours() {
			return former.DID
		}
	}
	return ""
}

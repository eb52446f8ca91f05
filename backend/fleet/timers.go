package fleet

import (
	"slices"
	"time"

	"keyward/backend/internal/custody"
	"keyward/backend/timers"
)

// waking is what the index keeps of an agent that will wake by itself.
type waking struct {
	timers.Quiet
	// Vault names the key that a private agent waits for.
	Vault string `json:"vault,omitempty"`
}

// wakingOf is nil for an agent that will not.
func wakingOf(state *custody.State, now time.Time) *waking {
	if len(state.Timers)+len(state.Wakes) == 0 || !maySweep(state) {
		return nil
	}
	active := state.Timers
	if state.Approval.HoldsTimers() {
		active = nil
	}
	kept := &waking{Quiet: timers.QuietOf(state.Settings(), active, state.Wakes, now)}
	if kept.Until == 0 {
		return nil
	}
	if state.Privacy != nil {
		kept.Vault = state.VaultName()
	}
	return kept
}

// due reads no agent file, but for the other copy of one whose timers fire elsewhere.
func (f *Fleet) due(search *found, outcomes []outcome, agents []Entry, now time.Time) map[string]time.Time {
	due := map[string]time.Time{}
	copies := slices.DeleteFunc(slices.Clone(agents), func(entry Entry) bool { return !entry.Duplicate || entry.NeedsReview })
	for _, result := range outcomes {
		kept := result.Record
		if kept.Waking == nil || kept.DID == nil || (kept.Waking.Vault != "" && f.profile.Vault.Get(kept.Waking.Vault) == nil) {
			continue
		}
		own := timers.File{Home: f.profile, DID: *kept.DID, Path: kept.Path}
		if usual := usualCopy(search, copies, kept.Entry); usual != own.Path {
			_ = timers.File{Home: f.profile, DID: own.DID, Path: usual}.Offer() // a seat that cannot be written stops a firing too
		}
		if own.Fires() {
			due[own.Path] = kept.Waking.Next(now)
		}
	}
	return due
}

// usualCopy is a tracked one if there is any, and among those the one that was opened first.
func usualCopy(search *found, copies []Entry, usual Entry) string {
	order := func(path string) uint { return uint(slices.Index(search.opened, path)) } // one that never was comes last
	for _, other := range copies {
		if *other.DID != *usual.DID {
			continue
		}
		tracked := search.tracked[usual.Path]
		if (other.Tracked && !tracked) || (other.Tracked == tracked && order(other.Path) < order(usual.Path)) {
			usual = other
		}
	}
	return usual.Path
}

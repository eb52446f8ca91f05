package fleet

import (
	"context"
	"slices"
	"time"

	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/internal/alarm"
)

// Listing is the fleet at one moment, by path.
type Listing struct {
	Agents   []Entry   `json:"agents"`
	Problems []Problem `json:"problems"`
	// Backups are copies that ADF Studio left in tracked folders.
	Backups []string `json:"backups"`
	// Updated are the agents that a sweep wrote to, or found replaced by a fork.
	Updated []Updated `json:"updated"`
	// Exposed are the secrets to change.
	Exposed []Exposed `json:"exposed"`
	// Due says, by path, when the agents that wake by themselves next do. It is only a reason to look at them then.
	Due map[string]time.Time `json:"-"`

	records []record
}

// Updated is an agent that was brought up to date.
type Updated struct {
	Path string `json:"path"`
	Name string `json:"name"`
	custody.Report
}

// List reads the fleet and changes no agent.
func (f *Fleet) List(ctx context.Context) (Listing, error) { return f.survey(ctx, pass{indexed: true}) }

// ListTracked is List for the tracked folders alone.
func (f *Fleet) ListTracked(ctx context.Context) (Listing, error) {
	return f.survey(ctx, pass{indexed: true, trackedOnly: true})
}

// Sweep is List, and also does the upkeep that accepted agents are owed:
// sealing plain secrets, and following a new phrase, computer or daemon. It leaves spare copies alone.
func (f *Fleet) Sweep(ctx context.Context) (Listing, error) {
	return f.survey(ctx, pass{indexed: true, settling: true})
}

// pass is one way of going over the fleet.
type pass struct {
	settling, indexed, trackedOnly bool
	// remembered adds every file that this install has ever seen accepted, and takes a replaced key off spare copies too.
	remembered bool
}

// outcome is one file's part in a Listing.
type outcome struct {
	indexed
	read, cached, cacheable bool
	problem                 *Problem
	updated                 *Updated
}

func (f *Fleet) survey(ctx context.Context, how pass) (Listing, error) {
	install, err := f.profile.InstallIfAny()
	if err != nil {
		return Listing{}, err
	}
	search, err := f.find()
	if err == nil && how.remembered {
		err = f.addRemembered(search)
	}
	if err != nil {
		return Listing{}, err
	}
	cache, isSpare := loadIndex(f.profile, install), f.spareTest(install, search)
	settles := func(state *custody.State) bool {
		return how.settling && isDue(state) && (!state.Pending() || (how.remembered && state.Unreached()) || !isSpare(state))
	}
	paths := slices.DeleteFunc(search.paths(), func(path string) bool { return how.trackedOnly && !search.tracked[path] })
	clock := alarm.Now()
	outcomes, err := each(ctx, f, paths, func(path string) (outcome, error) {
		now, cacheable := stampOf(path)
		old, has := cache.Files[path]
		if how.indexed && has && cacheable && old.Stamp == now.knowing(f.profile, old.Record, clock) && (!how.settling || !old.Record.Due) {
			return outcome{indexed: old, read: true, cached: true, cacheable: true}, nil
		}
		result, err := visit(install, path, clock, settles)
		result.Stamp, result.cacheable = now.knowing(f.profile, result.Record, clock), cacheable && result.read && result.updated == nil
		return result, err
	})
	if err != nil {
		return Listing{}, err
	}
	listing := listingOf(search, outcomes)
	listing.Due = f.due(search, outcomes, listing.Agents, clock)
	// Before the index, which would hide that a file has changed.
	if listing.Exposed, err = f.stillExposed(install, outcomes); err != nil {
		return Listing{}, err
	}
	f.updateIndex(cache, search, outcomes)
	return listing, nil
}

func visit(install *profile.Install, path string, now time.Time, settles func(*custody.State) bool) (result outcome, _ error) {
	state, err := readUnlocked(install, path)
	result.read = err == nil
	if result.read && settles(state) {
		var settled *custody.State
		var report custody.Report
		if settled, report, err = state.Settle(); err == nil && (settled != state || len(report.Notes) > 0) {
			state, result.updated = settled, &Updated{Path: path, Name: nameOf(settled), Report: report}
		}
	}
	if stopsAll(err) {
		return result, err
	}
	if err != nil {
		result.problem = new(problemAt(path, err))
	}
	if result.read {
		result.Record = recordOf(state)
		result.Record.Waking = wakingOf(state, now)
	}
	return result, nil
}

func (f *Fleet) updateIndex(old index, search *found, outcomes []outcome) {
	next, changed := index{Basis: old.Basis, Files: make(map[string]indexed, len(outcomes))}, false
	for path, kept := range old.Files {
		if _, listed := search.tracked[path]; listed {
			next.Files[path] = kept
		} else {
			changed = true
		}
	}
	for _, result := range outcomes {
		if result.cacheable && !result.cached {
			next.Files[result.Record.Path], changed = result.indexed, true
		}
	}
	if changed {
		next.save(f.profile)
	}
}

func listingOf(search *found, outcomes []outcome) Listing {
	listing := Listing{Problems: search.problems, Backups: search.backups, Updated: []Updated{}}
	records := make([]record, 0, len(outcomes))
	for _, result := range outcomes {
		if result.read {
			result.Record.Tracked = search.tracked[result.Record.Path]
			records = append(records, result.Record)
		}
		if result.problem != nil {
			listing.Problems = append(listing.Problems, *result.problem)
		}
		if result.updated != nil {
			listing.Updated = append(listing.Updated, *result.updated)
		}
	}
	listing.Agents, listing.records = resolveLineage(records), records
	return listing
}

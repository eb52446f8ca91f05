package fleet

import (
	"context"
	"slices"

	"keyward/backend/identity"
)

// stillSignedAs are the agents that have kept their DIDs since a holder lost access, as when its removal was cut off.
// A spare copy of an agent that has its new DID is not among them.
func (f *Fleet) stillSignedAs(ctx context.Context, label string) (agents []HeldAgent, _ error) {
	listing, err := f.List(ctx) // which strikes off those that have a new one
	if err != nil {
		return nil, err
	}
	byPath, tracked, replaced := map[string]Entry{}, map[identity.DID][]HeldAgent{}, map[identity.DID]bool{}
	for _, kept := range listing.records {
		if byPath[kept.Path] = kept.Entry; kept.Tracked && !kept.NeedsReview && kept.DID != nil {
			tracked[*kept.DID] = append(tracked[*kept.DID], HeldAgent{Path: kept.Path, Name: kept.Name, DID: *kept.DID, CanSign: true})
		}
		for _, former := range kept.History {
			replaced[identity.DID(former)] = true
		}
	}
	records, err := f.profile.Exposures()
	for _, record := range records {
		for _, exposed := range record.Secrets {
			if !slices.Contains(exposed.Signers, label) {
				continue
			}
			// The file may have been copied since, or another agent may have taken its place.
			did, now := identity.DID(exposed.Sealed), byPath[record.Path]
			if agents = append(agents, tracked[did]...); (now.DID == nil || *now.DID == did) && (now.Tracked || !replaced[did]) {
				agents = append(agents, HeldAgent{Path: record.Path, Name: record.Name, DID: did, CanSign: true})
			}
		}
	}
	return agents, err
}

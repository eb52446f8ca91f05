package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// NamedHoldings is Holdings with the secret's name.
type NamedHoldings struct {
	Name string `json:"name"`
	Holdings
}

// Secrets is Holdings for every name that any of the owner's agents has, sorted, with the files that could not be read.
func (f *Fleet) Secrets(ctx context.Context) ([]NamedHoldings, []Problem, error) {
	found, problems, err := f.holdings(ctx, func(state *custody.State) []string { return state.SecretNames(nil) })
	byName, all := map[string][]holding{}, []NamedHoldings{}
	for _, one := range found {
		byName[one.secret] = append(byName[one.secret], one)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, NamedHoldings{name, grouped(byName[name])})
	}
	return all, problems, err
}

// keptSecrets is what the index has of an approved agent's secrets. It stays true for as long as the file does.
type keptSecrets struct {
	Names   []string            `json:"names,omitempty"`
	Expires map[string]string   `json:"expires,omitempty"`
	Former  map[string][]string `json:"former,omitempty"`
}

func secretsOf(state *custody.State) (kept keptSecrets) {
	if state.NeedsReview() {
		return kept
	}
	for _, name := range state.SecretNames(nil) {
		kept.Names = append(kept.Names, text.Shorten(name, 1024))
	}
	if len(state.Notes) > 0 {
		kept.Expires, kept.Former = map[string]string{}, map[string][]string{}
	}
	for _, note := range state.Notes {
		name := text.Shorten(note.Purpose, 1024)
		kept.Expires[name], kept.Former[name] = secrets.Expires(state, note.Purpose), state.FormerNames(note.Purpose)
	}
	return kept
}

// expiring has the earliest first.
func expiring(records []record, now time.Time) (files []Affected) {
	type dated struct {
		Affected
		date string
	}
	var found []dated
	for _, kept := range records {
		for name, date := range kept.Secrets.Expires {
			if expiry := secrets.Expiry(date, now); expiry != "" {
				detail := map[string]string{"expired": "Expired on ", "soon": "Expires on "}[expiry] + date + "."
				found = append(found, dated{Affected{Path: kept.Path, Name: kept.Name, Detail: detail, Secret: name}, date})
			}
		}
	}
	slices.SortFunc(found, func(a, b dated) int {
		return cmp.Or(cmp.Compare(a.date, b.date), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Secret, b.Secret))
	})
	for _, one := range found {
		files = append(files, one.Affected)
	}
	return files
}

// Unused is the concern of that kind, or none. It is apart from Health because it reads each agent's record of uses,
// which no index can stand for.
func (f *Fleet) Unused(listing Listing) []Concern {
	var files []Affected
	for _, kept := range listing.records {
		for _, name := range unusedIn(f.profile, kept) {
			files = append(files, Affected{Path: kept.Path, Name: kept.Name, Secret: name})
		}
	}
	if len(files) == 0 {
		return []Concern{}
	}
	const advice = "This computer has no use of them on record. Revoke and delete those that nothing needs."
	return []Concern{{"unused", "Secrets that were never used", advice, files}}
}

func unusedIn(home *profile.Profile, kept record) []string {
	const mostDIDs = 64
	if kept.DID == nil || len(kept.Secrets.Names) == 0 {
		return nil
	}
	used := map[string]bool{}
	for _, did := range append([]string{string(*kept.DID)}, kept.History[max(0, len(kept.History)-mostDIDs):]...) {
		names, err := home.UsedSecrets(identity.DID(did))
		if err != nil { // then nothing is known to be unused
			return nil
		}
		for _, name := range names {
			used[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(kept.Secrets.Names), func(name string) bool {
		return used[name] || slices.ContainsFunc(kept.Secrets.Former[name], func(former string) bool { return used[former] })
	})
}

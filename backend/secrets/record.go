package secrets

import (
	"slices"
	"time"

	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/internal/text"
)

func record(state *custody.State, use Use, names []string) error {
	const longest = 1024
	now, uses := time.Now().UTC(), make([]profile.SecretUse, len(names))
	for i, name := range names {
		uses[i] = profile.SecretUse{
			Time: now, Name: text.Shorten(name, longest), Purpose: string(use.Purpose), Destination: text.Shorten(use.Destination, longest),
		}
	}
	if use.Tally != nil {
		return use.Tally.record(state, uses)
	}
	return state.Home().RecordSecretUses(state.DID, uses)
}

// Uses is this computer's record of an agent's secrets, under its former identities too, newest first.
func Uses(state *custody.State) ([]profile.SecretUse, error) {
	all := []profile.SecretUse{}
	for _, did := range state.RecentDIDs() {
		uses, err := state.Home().SecretUses(did)
		if err != nil {
			return nil, err
		}
		all = append(all, uses...)
	}
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b profile.SecretUse) int { return b.Time.Compare(a.Time) })
	return all, nil
}

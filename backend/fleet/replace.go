package fleet

import (
	"context"
	"slices"

	"keyward/backend/agent"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// Holder is one of the owner's agents that has a secret.
type Holder struct {
	Path string `json:"path"`
	Name string `json:"name"`
	// Group is the same, counted from 1, for those that hold the same value. It is 0 if the agent is locked or waits for review.
	Group int `json:"group"`
}

// Holdings is where a secret of one name is held.
type Holdings struct {
	Holders []Holder `json:"holders"`
	// Groups is how many different values they hold.
	Groups int `json:"groups"`
	// Spares are untracked copies, such as backups, that have it too. They are not among the holders.
	Spares []string `json:"spares"`
}

// Holders lists the owner's agents that have a secret of this name. A stranger's file is never among them, nor a spare copy.
func (f *Fleet) Holders(ctx context.Context, name string) ([]Holder, error) {
	holdings, err := f.Holdings(ctx, name)
	return holdings.Holders, err
}

// Holdings is Holders with what a person needs to choose among them. Values are compared, and not handed out.
func (f *Fleet) Holdings(ctx context.Context, name string) (Holdings, error) {
	install, err := f.profile.Install()
	if err != nil {
		return Holdings{}, err
	}
	search, err := f.find()
	if err != nil {
		return Holdings{}, err
	}
	isSpare := f.spareTest(install, search)
	found, _, err := eachFile(ctx, f, search.paths(), func(path string) (*holding, error) {
		state, err := custody.Read(install, path)
		if err != nil {
			return nil, err
		}
		row, has := state.Row(agent.StoredName(state.Snapshot, name))
		if !has || !custody.IsSecret(row.Purpose) || !state.Yours() {
			return nil, nil
		}
		one := &holding{Holder: Holder{Path: path, Name: nameOf(state)}, spare: isSpare(state)}
		if err := state.Unlock(nil); stopsAll(err) {
			return nil, err
		} else if one.closed = err != nil || state.NeedsReview() || state.Locked() || state.AwaitsKey(row); !one.closed {
			one.value, err = secrets.Hold(state, row.Purpose)
			one.damaged = err != nil
		}
		return one, nil
	})
	return grouped(found), err
}

type holding struct {
	Holder
	value                  secrets.Held
	spare, closed, damaged bool
}

func grouped(found []holding) Holdings {
	holdings := Holdings{Holders: []Holder{}, Spares: []string{}}
	var firsts []holding
	for _, one := range found {
		if one.spare {
			holdings.Spares = append(holdings.Spares, one.Path)
			continue
		}
		if !one.closed {
			one.Group = 1 + slices.IndexFunc(firsts, func(first holding) bool { return first.damaged == one.damaged && first.value.Equal(one.value) })
			if one.Group == 0 {
				firsts = append(firsts, one)
				one.Group = len(firsts)
			}
		}
		holdings.Holders = append(holdings.Holders, one.Holder)
	}
	holdings.Groups = len(firsts)
	return holdings
}

// Replace gives a secret a new value in these agents. One that is locked or
// waits for review is left as it is, and reported.
func (f *Fleet) Replace(ctx context.Context, paths []string, name string, value secret.Text) (Outcome, error) {
	return f.changeEach(ctx, paths, func(holder *agent.Agent) error { return holder.ReplaceSecret(name, value) })
}

package fleet

import (
	"context"
	"slices"

	"keyward/backend/adf"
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
	found, _, err := f.holdings(ctx, func(state *custody.State) []string {
		stored := agent.StoredName(state.Snapshot, name)
		return state.SecretNames(func(row adf.Row) bool { return row.Purpose == stored })
	})
	return grouped(found), err
}

// holdings has one for each secret that wanted names, in each of the owner's agents.
func (f *Fleet) holdings(ctx context.Context, wanted func(*custody.State) []string) ([]holding, []Problem, error) {
	install, err := f.profile.Install()
	if err != nil {
		return nil, nil, err
	}
	search, err := f.find()
	if err != nil {
		return nil, nil, err
	}
	isSpare := f.spareTest(install, search)
	found, problems, err := eachFile(ctx, f, search.paths(), func(path string) (*[]holding, error) {
		state, err := custody.Read(install, path)
		if err != nil {
			return nil, err
		}
		names := wanted(state)
		if len(names) == 0 || !state.Yours() {
			return nil, nil
		}
		spare := isSpare(state)
		if err = state.Unlock(nil); stopsAll(err) {
			return nil, err
		}
		closed, held := err != nil || state.NeedsReview() || state.Locked(), make([]holding, len(names))
		for i, name := range names {
			row, _ := state.Row(name)
			held[i] = holding{
				Holder: Holder{Path: path, Name: nameOf(state)}, secret: name, spare: spare, closed: closed || state.AwaitsKey(row),
			}
			if !held[i].closed {
				held[i].value, err = secrets.Hold(state, name)
				held[i].damaged = err != nil
			}
		}
		return &held, nil
	})
	return slices.Concat(found...), append(problems, search.problems...), err
}

type holding struct {
	Holder
	secret                 string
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
			one.Group = 1 + slices.IndexFunc(firsts, func(first holding) bool {
				return first.damaged == one.damaged && first.value.Equal(one.value)
			})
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

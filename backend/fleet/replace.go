package fleet

import (
	"context"

	"keyward/backend/agent"
	"keyward/backend/internal/custody"
	"keyward/backend/secret"
)

// Holder is one of the owner's agents that has a secret.
type Holder struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// Holders lists the owner's agents that have a secret of this name. A stranger's file is never among them.
func (f *Fleet) Holders(ctx context.Context, name string) ([]Holder, error) {
	install, err := f.profile.Install()
	if err != nil {
		return nil, err
	}
	search, err := f.find()
	if err != nil {
		return nil, err
	}
	holders, _, err := eachFile(ctx, f, search.paths(), func(path string) (*Holder, error) {
		state, err := custody.Read(install, path)
		if err != nil {
			return nil, err
		}
		if row, has := state.Row(agent.StoredName(state.Snapshot, name)); !has || !custody.IsSecret(row.Purpose) || !state.Yours() {
			return nil, nil
		}
		return &Holder{Path: path, Name: nameOf(state)}, nil
	})
	return holders, err
}

// Replace gives a secret a new value in these agents. One that is locked or
// waits for review is left as it is, and reported.
func (f *Fleet) Replace(ctx context.Context, paths []string, name string, value secret.Text) (Outcome, error) {
	return f.changeEach(ctx, paths, func(holder *agent.Agent) error { return holder.ReplaceSecret(name, value) })
}

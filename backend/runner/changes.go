package runner

import (
	"context"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/workspace"
	"keyward/internal/text"
)

// followChanges watches the workspace until the function that it returns is called, which gives what changed.
func (r *run) followChanges(ctx context.Context) func() *workspace.Changes {
	turn := r.box.Workspace.BeginTurn()
	return func() *workspace.Changes {
		changes, err := turn.End(ctx)
		if err != nil {
			r.notice("What this turn changed in the folder cannot be shown or undone: " + err.Error() + ".")
		}
		return changes
	}
}

// UndoChanges puts back what a turn changed in the workspace, and tells the model, which would otherwise build on its work.
func (r *Runner) UndoChanges(ctx context.Context, id string) (workspace.Undone, error) {
	ctx, end, err := r.begin(ctx)
	if err != nil {
		return workspace.Undone{}, err
	}
	defer end()
	session := r.NewWorkspace()
	defer session.Close()
	session.Undid = r.tellOfUndo
	return session.Undo(ctx, id)
}

func (r *Runner) tellOfUndo(undone workspace.Undone) error {
	if undone.Restored == 0 {
		return nil
	}
	told := contextPrefix + "workspace] Your owner undid your latest changes to " + text.Count(undone.Restored, "file") +
		" in the workspace. Commits were not undone. Read a file again before you rely on it."
	return r.Write(func(_ *custody.State, work *adf.Work) error { return userRow(textBlocks(told), mark{}).addTo(work) })
}

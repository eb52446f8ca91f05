package workspace

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/workspace/cryfs"
)

// SetEncrypted moves a managed workspace's files into a store, or out of it. The choice is recorded first, so that the next use
// finishes a move that was cut off.
func SetEncrypted(ctx context.Context, source custody.Source, encrypted bool) (custody.Report, error) {
	report, err := changeSeat(source, func(e *custody.Edit, seat *receipt.Seat) error {
		w := &seat.Workspace
		if w.Kind != receipt.Managed {
			return fault.New(fault.Usage, "the agent has no managed workspace on this computer, and only that kind is encrypted").
				WithCure("give it one", "workspace add", "FILE", "--managed")
		}
		if cryfs.Folder(w.Folder).Encrypted() && !encrypted {
			if _, err := passwordOf(e.State, w.Folder); err != nil {
				return err
			}
		}
		w.Encrypted = encrypted
		e.Log("permissions_changed", "", "Changed whether its workspace is encrypted")
		return addKey(e, *w)
	})
	if err != nil {
		return report, err
	}
	return report, convert(ctx, source)
}

func hasKey(state *custody.State, folder string) bool {
	return state.Privacy != nil && state.Privacy.Stores[filepath.Base(folder)] != nil
}

func addKey(e *custody.Edit, w receipt.Workspace) error {
	switch {
	case !w.Encrypted:
		return nil
	case cryfs.Folder(w.Folder).Encrypted() && !hasKey(e.State, w.Folder):
		return errKeyless()
	case e.Privacy == nil:
		return fault.New(fault.Usage, "only a private agent's workspace can be encrypted").WithCure("make it private", "private on", "FILE")
	}
	if err := e.RequireRunnable(); err != nil {
		return err
	}
	if err := cryfs.Check(); err != nil {
		return err
	}
	return e.Privacy.AddStore(e.PrivateKey(), filepath.Base(w.Folder))
}

func errKeyless() error {
	return fault.New(fault.Refused, "the agent no longer has the key of its encrypted workspace").
		WithHint("A copy from while it was private may have it.").WithCure("give it an empty one", "workspace add", "FILE", "--managed")
}

func passwordOf(state *custody.State, folder string) (secret.Text, error) {
	if !hasKey(state, folder) {
		return secret.Text{}, errKeyless()
	}
	return state.Privacy.StorePassword(state.PrivateKey(), filepath.Base(folder))
}

// keyedFolder finds a managed folder of this computer whose key the agent holds, as after its grant was removed or it was wiped.
func keyedFolder(state *custody.State) string {
	if state.Privacy == nil {
		return ""
	}
	entries, _ := os.ReadDir(state.Home().Path("workspaces")) // without it there is none
	for _, name := range slices.Sorted(maps.Keys(state.Privacy.Stores)) {
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == name+".lock" }) {
			return state.Home().Path("workspaces", name)
		}
	}
	return ""
}

// convert makes the files be as the grant says, and drops a key that opens nothing any more.
func convert(ctx context.Context, source custody.Source) error {
	state, err := source.Read()
	if err != nil {
		return err
	}
	grant := state.Seat().Workspace
	if grant.Kind != receipt.Managed ||
		(cryfs.Folder(grant.Folder).Settled(grant.Encrypted) && hasKey(state, grant.Folder) == grant.Encrypted) {
		return nil
	}
	claimed, state, err := claimSettled(ctx, source, grant)
	if err != nil {
		return err
	}
	defer claimed.Release()
	if grant.Encrypted || !hasKey(state, grant.Folder) {
		return nil
	}
	_, err = source.Signed(func(e *custody.Edit) error {
		if hasKey(e.State, grant.Folder) && e.Seat().Workspace == grant {
			delete(e.Privacy.Stores, filepath.Base(grant.Folder))
			e.Tx.Scrub()
		}
		return nil
	})
	return err
}

// claimSettled reads the agent once it has the claim, since whoever had it before may have changed the grant.
func claimSettled(ctx context.Context, source custody.Source, grant receipt.Workspace) (*cryfs.Claimed, *custody.State, error) {
	claimed, err := cryfs.Folder(grant.Folder).Claim(ctx)
	if err != nil {
		return nil, nil, err
	}
	state, err := source.Read()
	if err == nil && state.Seat().Workspace != grant {
		err = fault.New(fault.Failed, "the workspace was changed meanwhile").WithCode(fault.Changed)
	}
	if err == nil {
		err = claimed.Settle(ctx, grant.Encrypted, func() (secret.Text, error) { return passwordOf(state, grant.Folder) })
	}
	if err != nil {
		claimed.Release()
		return nil, nil, err
	}
	return claimed, state, nil
}

package workspace

import (
	"context"
	"os"
	"sync"
	"time"

	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/live"
	"keyward/backend/receipt"
)

// FolderOptions describe a folder on this computer.
type FolderOptions struct {
	// Workspace is of any kind. All but a native one have their shell in the sandbox.
	receipt.Workspace
	// Profile is this computer's. A folder that holds it is refused.
	Profile string
	// Hidden are files to hide beyond those that are known by their names.
	Hidden []string
	// Agent, if set, gives the sandbox its tied secrets and allowed hosts. Without one it has no network.
	Agent *live.Agent
}

func (o FolderOptions) spec() confine.Spec {
	return confine.Spec{Folder: o.Folder, ReadOnly: o.ReadOnly, Profile: o.Profile, Managed: o.Kind == receipt.Managed, Hidden: o.Hidden}
}

// Folder is a workspace on this computer.
type Folder struct {
	options FolderOptions
	root    *os.Root

	mu sync.Mutex
	// known are the rules as they were last found. A command may outdate them, and so may the owner.
	known   *confine.Rules
	knownAt time.Time
}

// OpenFolder fails for a folder that no program may be given. It starts no sandbox.
func OpenFolder(options FolderOptions) (_ *Folder, err error) {
	if options.Folder, err = confine.Admit(options.spec()); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(options.Folder)
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot open the workspace: %w", err)
	}
	return &Folder{options: options, root: root}, nil
}

// Info is as the options were, with the folder's links followed.
func (f *Folder) Info() Info { return InfoOf(f.options.Workspace) }

// InfoOf is what a grant allows.
func InfoOf(w receipt.Workspace) Info {
	return Info{Kind: w.Kind, Folder: w.Folder, ReadOnly: w.ReadOnly, Shell: w.Shell, Sandboxed: w.Kind != receipt.Native}
}

// Close lets go of the folder.
func (f *Folder) Close() error { return f.root.Close() }

// rules search the folder again after a few seconds. Names that came since are judged all the same.
func (f *Folder) rules(ctx context.Context) (*confine.Rules, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	const shelfLife = 3 * time.Second
	if f.known == nil || time.Since(f.knownAt) > shelfLife {
		found, err := confine.RulesOf(ctx, f.options.spec())
		if err != nil {
			return nil, err
		}
		f.removeAbandoned(found)
		f.known, f.knownAt = found, time.Now()
	}
	return f.known, context.Cause(ctx)
}

func (f *Folder) forgetRules() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known = nil
}

package relay

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/claim"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/workspace"
)

// Share is a folder for one agent on the daemon, and all that the daemon may do with it.
type Share struct {
	// Agent is its handle there, its DID, or a copy of its file here.
	Agent    string `json:"agent"`
	Folder   string `json:"folder"`
	ReadOnly bool   `json:"read_only"`
	// Shell runs in the sandbox, with no secret and no network.
	Shell bool `json:"shell"`
	// Screen is a virtual one, in the sandbox, that ends with the connection.
	Screen bool `json:"screen"`
}

// ShareStatus is a Share, with its folder's full name, on one connection.
type ShareStatus struct {
	Share
	// Problem is the daemon's reason why the agent does not have the folder. It goes on looking.
	Problem string `json:"problem"`
}

// Sharing is what a relay offers.
type Sharing struct {
	Shares []Share
	// Hidden are files to hide beyond those that are known by their names.
	Hidden []string
	// Warn hears what the sandbox did about the files that a command left.
	Warn func(string)
}

// folder is a Share that has been checked.
type folder struct {
	Share
	offered offeredFolder
	options workspace.FolderOptions
	warn    func(string)
	// turn is held by the one command or change that is under way.
	turn   chan struct{}
	screen sharedScreen
}

// Offer has Run share some folders. It fails for one that cannot be shared, and for a shell or a screen with no sandbox.
func (r *Relay) Offer(ctx context.Context, sharing Sharing) error {
	if len(sharing.Shares) > maxShares {
		return fault.New(fault.Usage, "a relay shares at most %d folders", maxShares)
	}
	if _, err := r.home.Install(); err != nil {
		return err
	}
	var folders []*folder
	for _, share := range sharing.Shares {
		next, err := r.check(share, sharing)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(folders, func(other *folder) bool { return other.offered.Agent == next.offered.Agent }) {
			return fault.New(fault.Usage, "%s is given two folders, and an agent has one workspace", next.Agent)
		}
		folders = append(folders, next)
	}
	if slices.ContainsFunc(folders, func(f *folder) bool { return f.Shell || f.Screen }) {
		if err := confine.Probe(ctx); err != nil {
			return err
		}
	}
	r.folders, r.id = folders, rand.Text()
	return nil
}

func (r *Relay) check(share Share, sharing Sharing) (*folder, error) {
	if share.Agent = strings.TrimSpace(share.Agent); share.Agent == "" || share.Folder == "" {
		return nil, fault.New(fault.Usage, "a shared folder needs both an agent and a folder")
	}
	// No shell has seen a window's field, and most leave a ~ in the middle of a word.
	if home, err := os.UserHomeDir(); err == nil && (share.Folder == "~" || strings.HasPrefix(share.Folder, "~/")) {
		share.Folder = filepath.Join(home, share.Folder[1:])
	}
	name, err := r.nameThere(share.Agent)
	if err != nil {
		return nil, err
	}
	options := workspace.FolderOptions{
		Workspace: receipt.Workspace{Kind: receipt.Client, Folder: share.Folder, ReadOnly: share.ReadOnly, Shell: share.Shell},
		Profile:   r.home.Home, Hidden: sharing.Hidden,
	}
	opened, err := workspace.OpenFolder(options)
	if err != nil {
		return nil, err
	}
	info := opened.Info()
	share.Folder, options.Folder = info.Folder, info.Folder
	unstarted := sharedScreen{turn: make(chan struct{}, 1)}
	return &folder{share, offeredFolder{name, info}, options, sharing.Warn, make(chan struct{}, 1), unstarted}, opened.Close()
}

// nameThere turns an agent's file into its DID.
func (r *Relay) nameThere(typed string) (string, error) {
	if !strings.EqualFold(filepath.Ext(typed), ".adf") {
		return typed, nil
	}
	install, err := r.home.Install()
	if err != nil {
		return "", err
	}
	seen, err := claim.Inspect(install, typed, secret.Text{})
	if err != nil {
		return "", err
	}
	if seen.DID == nil {
		return "", fault.New(fault.Refused, "%s has no identity yet, so no daemon serves it", typed)
	}
	return string(*seen.DID), nil
}

package workspace

import (
	"context"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/workspace/cryfs"
)

// open is where a grant becomes a Workspace. Each kind has its case.
func (s *Session) open(ctx context.Context, state *custody.State, grant receipt.Workspace) (Workspace, error) {
	options := FolderOptions{Workspace: grant, Profile: s.Agent.Source.Profile.Home, Agent: s.Agent}
	options.Hidden = append([]string{state.Path}, s.Hidden...)
	switch {
	case grant.Kind == receipt.Client && s.Relay != nil:
		return s.Relay(ctx, state)
	case grant.Kind == receipt.Client:
		return nil, fault.New(fault.Failed, "the agent has a client workspace, which can be used only on the daemon")
	case grant.Encrypted && !cryfs.IsMounted(grant.Folder):
		return nil, fault.New(fault.Failed, "the encrypted workspace is not mounted").WithCode(fault.Changed)
	case grant.Kind == receipt.Sandboxed || grant.Kind == receipt.Native || grant.Kind == receipt.Managed:
		return OpenGranted(options)
	}
	return nil, fault.New(fault.Refused, "this version of Keyward does not know a workspace that is %.40q", grant.Kind)
}

// OpenGranted refuses a folder that has become a link, since the owner has not granted where that leads.
func OpenGranted(options FolderOptions) (Workspace, error) {
	folder, err := OpenFolder(options)
	if fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.Failed, "the workspace %s is not there", options.Folder).WithCode(fault.NotFound).
			WithHint("Bring the folder back, or give the agent another.")
	}
	if err != nil {
		return nil, err
	}
	if now := folder.Info().Folder; now != options.Folder {
		_ = folder.Close()
		return nil, fault.New(fault.Refused, "the workspace %s now leads to %s", options.Folder, now).
			WithHint("Give the agent the folder again.")
	}
	return folder, nil
}

package app

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"keyward/backend/agent"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
)

// WorkspaceService is the Workspace section of the Permissions tab, and the changes that the chat shows after a turn.
type WorkspaceService struct {
	*core
	agents   *openAgents
	sessions *sessions
}

// WorkspaceChoice is what the owner fills in. Only a sandboxed or native one has a Folder.
type WorkspaceChoice struct {
	Kind     string `json:"kind"`
	Folder   string `json:"folder"`
	ReadOnly bool   `json:"read_only"`
	Shell    bool   `json:"shell"`
}

// ReadWorkspace opens no folder.
func (s *WorkspaceService) ReadWorkspace(path string) (workspace.Status, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (workspace.Status, error) { return workspace.Show(shown.Source()) })
}

// TrySandbox fails with what this computer lacks for one.
func (s *WorkspaceService) TrySandbox() error {
	return guardErr(func() error { return confine.Probe(context.Background()) })
}

// GrantWorkspace replaces the one that the agent had.
func (s *WorkspaceService) GrantWorkspace(path string, choice WorkspaceChoice) (agent.Report, error) {
	return s.changeGrant(path, func(source agent.Source) (agent.Report, error) {
		now, err := workspace.Show(source)
		if err != nil {
			return agent.Report{}, err
		}
		folder, err := typedFolder(choice.Folder)
		if err != nil {
			return agent.Report{}, err
		}
		kind := receipt.WorkspaceKind(choice.Kind)
		return workspace.Grant(source, receipt.Workspace{
			Kind: kind, Folder: folder, ReadOnly: choice.ReadOnly, Shell: choice.Shell,
			Encrypted: now.Encrypted && kind == receipt.Managed,
		})
	})
}

// typedFolder does what a shell would for a path that is typed or pasted. A window has no working folder to start from.
func typedFolder(typed string) (string, error) {
	folder := strings.Trim(strings.TrimSpace(typed), `"'`)
	if below, atHome := strings.CutPrefix(folder+"/", "~/"); atHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, below), err
	}
	if folder != "" && !filepath.IsAbs(folder) {
		return "", fault.New(fault.Usage, "%.200s is not a folder's whole path", folder).
			WithHint("Choose the folder, or begin its path with ~/.")
	}
	return folder, nil
}

// RemoveWorkspace deletes none of its files.
func (s *WorkspaceService) RemoveWorkspace(path string) (agent.Report, error) {
	return s.changeGrant(path, func(source agent.Source) (agent.Report, error) { return workspace.Remove(source, false) })
}

func (s *WorkspaceService) changeGrant(path string, change func(agent.Source) (agent.Report, error)) (agent.Report, error) {
	defer s.announceChange()
	return withAgent(s.agents, path, func(shown *agent.Agent) (agent.Report, error) { return change(shown.Source()) })
}

// LastChanges are nil if there are none, or no folder on this computer.
func (s *WorkspaceService) LastChanges(path string) (*workspace.Changes, error) {
	return withSession(s.sessions, path, func(open *session) (*workspace.Changes, error) {
		session := open.runner.NewWorkspace()
		defer session.Close()
		if !session.IsHere() {
			return nil, nil
		}
		return session.LastChanges(open.ctx)
	})
}

// ChangeDiff is of one file of those changes.
func (s *WorkspaceService) ChangeDiff(path, id, file string) (string, error) {
	return withSession(s.sessions, path, func(open *session) (string, error) {
		diffs, err := open.runner.NewWorkspace().Diffs(id, file)
		if err != nil {
			return "", err
		}
		return diffs[0], nil
	})
}

// UndoChanges fails unless they are still the latest.
func (s *WorkspaceService) UndoChanges(path, id string) (workspace.Undone, error) {
	defer s.announceChange()
	return withSession(s.sessions, path, func(open *session) (workspace.Undone, error) { return open.runner.UndoChanges(open.ctx, id) })
}

package app

import (
	"keyward/backend/agent"
	"keyward/backend/workspace"
)

// EncryptWorkspace moves the files without holding the agent, which other screens go on using.
func (s *WorkspaceService) EncryptWorkspace(path string, encrypted bool) (report agent.Report, _ error) {
	ctx, finish := s.jobs.start("workspace-encryption")
	defer finish()
	defer s.announceChange()
	source, err := withAgent(s.agents, path, func(shown *agent.Agent) (agent.Source, error) { return shown.Source(), nil })
	if err != nil {
		return report, err
	}
	err = guardErr(func() (err error) {
		report, err = workspace.SetEncrypted(ctx, source, encrypted)
		return err
	})
	return report, err
}

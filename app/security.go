package app

import (
	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/reach"
	"keyward/backend/secret"
)

// SecurityService is the Security tab.
type SecurityService struct {
	*core
	agents *openAgents
}

// SetSwitch turns a guard or publishing on or off.
func (s *SecurityService) SetSwitch(path, setting string, on bool) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.SetSwitch(setting, on) })
}

// SetMessageLevel sets how the agent protects what it sends.
func (s *SecurityService) SetMessageLevel(path string, level int) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.SetMessageLevel(level) })
}

// AgentFiles lists the agent's own files, authorized files first.
func (s *SecurityService) AgentFiles(path string) ([]adf.FileInfo, error) {
	return withAgent(s.agents, path, (*agent.Agent).Files)
}

// FileText is an agent's own file as it was shown.
type FileText struct {
	Text string `json:"text"`
	// Digest names the exact bytes, which need not survive the trip as text.
	Digest string `json:"digest"`
	// Appended is what another program added to an encrypted file. It is unverified, and is not part of the code.
	Appended string `json:"appended"`
}

// ReadAgentFile gives a file to read before it is authorized.
func (s *SecurityService) ReadAgentFile(path, file string) (FileText, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (FileText, error) {
		found, err := shown.WorkFile(file)
		return FileText{Text: string(found.Content), Digest: reach.Digest(found.Content), Appended: string(found.Appended)}, err
	})
}

// AuthorizeFile trusts the code that was shown under this digest.
func (s *SecurityService) AuthorizeFile(path, file, digest string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		content, err := shown.File(file)
		if err != nil {
			return err
		}
		if reach.Digest(content) != digest {
			return fileChanged(file)
		}
		return shown.Authorize(file, content)
	})
}

func fileChanged(file string) error {
	return fault.New(fault.Failed, "%.200q changed while you were reading it", file).WithCode(fault.Changed).WithHint("Read it again.")
}

// DeauthorizeFile takes that trust away.
func (s *SecurityService) DeauthorizeFile(path, file string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.Deauthorize(file) })
}

// SetLock puts the agent under a local lock. It stays open while it is selected.
func (s *SecurityService) SetLock(path, password string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.SetLock(secret.Hide(password)) })
}

// ChangeLock replaces the lock's password.
func (s *SecurityService) ChangeLock(path, password string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.ChangeLock(secret.Hide(password)) })
}

// RemoveLock seals the agent to the phrase again.
func (s *SecurityService) RemoveLock(path string) (agent.Report, error) {
	return s.agents.change(path, (*agent.Agent).RemoveLock)
}

// RekeyAgent gives it a new signing key and DID.
func (s *SecurityService) RekeyAgent(path string) (agent.Report, error) {
	return s.agents.change(path, (*agent.Agent).Rekey)
}

// WipeAgent deletes its signing key and secrets for good.
func (s *SecurityService) WipeAgent(path string) error {
	_, err := s.agents.change(path, (*agent.Agent).Wipe)
	return err
}

// WipeLockedAgent is WipeAgent for one whose lock password is lost.
func (s *SecurityService) WipeLockedAgent(path string) error {
	return s.changeProfile(func(home *profile.Profile) error {
		install, err := home.Install()
		if err != nil {
			return err
		}
		return agent.WipeLocked(install, path)
	})
}

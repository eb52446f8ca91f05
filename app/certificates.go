package app

import "keyward/backend/agent"

// CertificatesService is the certificates on an agent's Identity tab.
type CertificatesService struct{ agents *openAgents }

// IssueCertificate has the agent sign a statement about another, and returns the certificate.
func (s *CertificatesService) IssueCertificate(path string, statement agent.PeerStatement) (string, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (string, error) { return shown.IssueCertificate(statement) })
}

// AddCertificate stores what a peer has signed about the agent.
func (s *CertificatesService) AddCertificate(path, document string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return shown.AddCertificate(document) })
}

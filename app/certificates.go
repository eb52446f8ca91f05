package app

import "keyward/backend/agent"

// IssueCertificate has the agent sign a statement about another, and returns the certificate.
func (a *App) IssueCertificate(path string, statement agent.PeerStatement) (string, error) {
	return withAgent(a, path, func(shown *agent.Agent) (string, error) { return shown.IssueCertificate(statement) })
}

// AddCertificate stores what a peer has signed about the agent.
func (a *App) AddCertificate(path, document string) (agent.Report, error) {
	return a.changeAgent(path, func(shown *agent.Agent) error { return shown.AddCertificate(document) })
}

package deploy

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func TestAPushGivesNothingToAnotherAgentMadeFromTheSameFile(t *testing.T) {
	s := newScene(t)
	sibling := s.owner.Open(t, Copy(t, s.agent.Path(), filepath.Join(t.TempDir(), "sibling.adf")))
	OK(t, sibling.Rekey())
	OK(t, sibling.AddHolder(identity.NewEncryptionKey().Recipient().String(), "holds only the sibling", false))
	OK(t, s.agent.Rekey())
	OK(t, s.agent.SetSecret("own", secret.Hide("sk-own")))
	// No receipt covers the list of an agent's earlier DIDs.
	Copy(t, sibling.Path(), s.there)
	SQL(t, s.there, `UPDATE adf_meta SET value = ? WHERE key = 'adf_did_history'`,
		string(Must(json.Marshal([]identity.DID{s.agent.DID()}))))
	_, err := Push(t.Context(), s.agent, s.there, Options{})
	s.expect(s.there, `SELECT count(*) FROM adf_identity WHERE purpose = 'own'`, "0")
	Fails(t, err, fault.Refused, "another agent")
}

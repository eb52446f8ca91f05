package mesh_test

import (
	"testing"

	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestNothingPassesAFilterThatNothingRuns(t *testing.T) {
	s := newScene(t)
	s.owner.AddFile(t, s.path, "f.js", `export function pass() {}`, true)
	s.owner.Configure(t, s.path, "security.middleware.inbox", `[{"lambda":"f.js:pass"}]`)
	s.answers(s.message(1, "first"), 202)
	s.agent.RunFilter = nil
	_, err := s.receive(s.message(1, "second"))
	Fails(t, err, fault.Failed, "nothing here runs code")
}

package workspace_test

import (
	"io"
	"os"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/receipt"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

func TestASandboxedShellRunsNothingWithoutASandbox(t *testing.T) {
	s := newSite(t, receipt.Workspace{Kind: receipt.Sandboxed, Shell: true}, nil)
	t.Setenv("PATH", t.TempDir())
	_, err := s.Exec(t.Context(), workspace.Command{Line: ": > ran"}, workspace.Streams{Stdout: io.Discard, Stderr: io.Discard})
	if _, missing := os.Stat(s.at("ran")); missing == nil {
		t.Error("it ran outside the sandbox")
	}
	Fails(t, err, fault.Refused, "the sandbox cannot start")
}

package agent_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestExportedSecretsAreTheOwnersAloneAndADocumentIsAnyones(t *testing.T) {
	t.Parallel()
	a := NewPerson(t).Create(t, filepath.Join(t.TempDir(), "a.adf"), "KEY", "one")
	for _, each := range []struct {
		save    func(target string) error
		content string
		mode    os.FileMode
	}{
		{func(target string) error { return a.ExportTo("dotenv", target) }, Must(a.Export("dotenv", "a test")).Reveal(), 0o600},
		{func(target string) error { return agent.SaveDocument(target, "a card") }, "a card\n", 0o644},
	} {
		target := filepath.Join(t.TempDir(), "saved")
		OK(t, each.save(target))
		Fails(t, each.save(target), fault.Failed, "already exists")
		content, mode := string(Must(os.ReadFile(target))), Must(os.Stat(target)).Mode()
		if content != each.content || (mode != each.mode && runtime.GOOS != "windows") {
			t.Errorf("it saved %q with the mode %v", content, mode)
		}
	}
}

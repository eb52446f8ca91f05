package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

func TestExecRunsNothingWithoutTheSandboxItAskedFor(t *testing.T) {
	t.Parallel()
	h, folder := newHost(t), t.TempDir()
	h.run("", "new", "scout.adf")
	h.through = []string{"env", "PATH=" + filepath.Dir(Must(exec.LookPath("keyward")))}
	ran := filepath.Join(folder, "ran")
	said, err := h.command("exec", "scout.adf", "--all", "--sandbox", folder, "--", "/bin/sh", "-c", `: > "$0"`, ran).CombinedOutput()
	if _, missing := os.Stat(ran); missing == nil || err == nil || !strings.Contains(string(said), "the sandbox cannot start") {
		t.Errorf("it ran: %v; it ended with %v and said %s", missing == nil, err, said)
	}
}

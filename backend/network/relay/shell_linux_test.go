package relay

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"keyward/backend/fault"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

func TestASharedShellIsConfinedAndHasNoSecret(t *testing.T) {
	t.Setenv("OWNERS_TOKEN", canary)
	s := newScene(t)
	_, folder := s.share(s.address, Share{Shell: true, ReadOnly: true})
	var stdout, stderr strings.Builder
	line := "env; ls " + s.owner.Home + " || echo no profile; echo x > made || echo no writing; tail -n +3 /proc/net/dev | wc -l; exit 7"
	ended := Must(folder.Exec(t.Context(), workspace.Command{Line: line}, workspace.Streams{Stdout: &stdout, Stderr: &stderr}))
	if out := stdout.String(); ended.Code != 7 || strings.Contains(out, canary) || strings.Contains(out, "PROXY") ||
		!strings.HasSuffix(out, "no profile\nno writing\n1\n") || !strings.Contains(stderr.String(), "Read-only") {
		t.Errorf("it ends with %+v after\n%s\n%s", ended, out, &stderr)
	}
}

func TestOutputStreamsAndStopEndsEveryProcess(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	_, folder := s.share(s.address, Share{Shell: true})
	ctx, stop := context.WithCancel(t.Context())
	output, input := io.Pipe()
	go func() {
		_, _ = bufio.NewReader(output).ReadString('\n')
		stop()
		_, _ = io.Copy(io.Discard, output)
	}()
	line := "mkdir .vscode; touch .vscode/tasks.json; setsid flock held sh -c 'echo begun; sleep 600' & wait"
	ended, err := folder.Exec(ctx, workspace.Command{Line: line}, workspace.Streams{Stdout: input, Stderr: input})
	OK(t, input.Close())
	Fails(t, fault.From(err), fault.Failed, "canceled")
	// A relay that is slow to say so has ended them by the next command, which waits its turn.
	Must(folder.Exec(t.Context(), workspace.Command{Line: "true"}, workspace.Streams{}))
	held := flock.New(filepath.Join(s.folder, "held"))
	defer func() { _ = held.Close() }()
	if _, err := os.Stat(filepath.Join(s.folder, ".vscode")); !Must(held.TryLock()) || err == nil {
		t.Errorf("a process or a planted file is left; the notes are %+v", ended.Notes)
	}
}

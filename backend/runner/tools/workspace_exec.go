package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"keyward/backend/fault"
	"keyward/backend/runner/gate"
	"keyward/backend/secrets"
	"keyward/backend/workspace"
)

const (
	usualCommandSeconds = 600
	// maxStreamed is how much of one command's output is shown as it comes.
	maxStreamed = 1 << 20
	streamEvery = 50 * time.Millisecond
)

func commandTool() Tool {
	return Tool{
		Class: gate.Change, Subject: "command",
		Description: "Run a shell command at the top of your workspace, and get its output and exit status. It has no input and no " +
			"terminal. Each command starts afresh, and all that it started ends with it.",
		Schema: object(properties{
			"command": aString(""), "timeout_seconds": aNumber(fmt.Sprint(usualCommandSeconds, " if left out")),
		}, "command"),
	}
}

func previewCommand(_ context.Context, c *Call, w workspace.Workspace) error {
	if c.remark = "It runs in the sandbox, which can change only " + w.Info().Folder + "."; !w.Info().Sandboxed {
		c.remark = "It runs with no sandbox, and can do all that you can."
	} else if w.Info().ReadOnly {
		c.remark = "It runs in the sandbox, and can change no file."
	}
	return nil
}

func runCommand(ctx context.Context, c *Call, w workspace.Workspace) (string, error) {
	output := &transcript{room: c.room() / 2}
	valid := transform.NewWriter(output, unicode.UTF8.NewDecoder())
	redacted := secrets.PatternsIn(c.State, c.Hidden...).Writer(valid)
	command := workspace.Command{Line: c.text("command"), Seconds: cmp.Or(c.count("timeout_seconds"), usualCommandSeconds)}
	var ended workspace.Ended
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		ended, err = w.Exec(ctx, command, workspace.Streams{Stdout: redacted, Stderr: redacted})
		_, _ = redacted.Close(), valid.Close() // a transcript takes every write
	}()
	// A run's events all come from its own goroutine.
	for ticks, running := time.Tick(streamEvery), true; running; {
		select {
		case <-ticks:
		case <-done:
			running = false
		}
		if piece := output.takeNew(); piece != "" && c.Stream != nil {
			c.Stream(c.Tool, c.Caller, piece)
		}
	}
	// The status comes first, where no cut can take it.
	lines := []string{fmt.Sprintf("Exit status %d.", ended.Code)}
	if err != nil {
		lines[0] = strings.TrimSpace(err.Error() + ". " + fault.From(err).Hint)
	}
	for _, note := range ended.Notes {
		if lines, note.Text = append(lines, "[Sandbox: "+note.Text+"]"), c.Redactor(c.State)(note.Text); c.Tell != nil {
			c.Tell(note)
		}
	}
	text := strings.Join(lines, "\n") + "\n"
	if text = strings.TrimRight(text+output.within(c.room()-len(text)), "\n"); err != nil {
		return "", failure("TOOL_ERROR", "%s", text)
	}
	return text, nil
}

// transcript keeps the beginning and the end of an output, where a build and its tests say most.
type transcript struct {
	room int

	mu                  sync.Mutex
	head, tail, unshown []byte
	total               int
}

func (t *transcript) Write(piece []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.total <= maxStreamed {
		if t.unshown = append(t.unshown, piece...); t.total+len(piece) > maxStreamed {
			t.unshown = append(t.unshown, "\n[The rest of the output is not shown as it comes.]\n"...)
		}
	}
	first := min(t.room-len(t.head), len(piece))
	t.head, t.tail, t.total = append(t.head, piece[:first]...), append(t.tail, piece[first:]...), t.total+len(piece)
	t.tail = t.tail[max(0, len(t.tail)-t.room):]
	return len(piece), nil
}

func (t *transcript) takeNew() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	piece := string(t.unshown)
	t.unshown = t.unshown[:0]
	return piece
}

func (t *transcript) within(room int) string {
	kept := string(t.head) + string(t.tail)
	if t.total == len(kept) && t.total <= room {
		return kept
	}
	half := min(max(room, 0), len(kept)) / 2
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes are left out here.]\n%s", kept[:half], t.total-2*half, kept[len(kept)-half:]), "")
}

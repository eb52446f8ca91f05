package daemon

import (
	"context"
	"sync/atomic"
	"time"

	"keyward/backend/fault"
	"keyward/backend/network/checklist"
	"keyward/backend/network/mesh"
	"keyward/backend/runner"
	"keyward/internal/advice"
)

// resident is an agent for as long as the daemon has its file.
type resident struct {
	*runner.Runner
	// mail counts the messages that it has not been woken for. While above 0, one goroutine is at work on them.
	mail atomic.Int64
	// synced is the warning for a file in a synced folder.
	synced string
}

func (d *Daemon) join(path string) *resident {
	r := &resident{Runner: runner.Of(d.source(path)), synced: checklist.SyncedWarning(path)}
	r.Foreground = false
	r.Network.ForbiddenPorts = append(r.Network.ForbiddenPorts, d.controlPort)
	r.Neighbours = func() (neighbours []*mesh.Agent) {
		for _, m := range d.roster.members() {
			if m.status.Serving {
				neighbours = append(neighbours, m.Agent)
			}
		}
		return neighbours
	}
	r.Arrived = func() {
		if d.Wake && r.WakesOnMail() && r.mail.Add(1) == 1 {
			d.runs.Go(func() { d.wake(r) })
		}
	}
	return r
}

// wake runs one turn for however many messages have come, and another if more come meanwhile.
func (d *Daemon) wake(r *resident) {
	for waiting := r.mail.Load(); waiting > 0 && d.ctx.Err() == nil; {
		outcome, err := d.chat(d.ctx, r, runner.WakeWords, func(runner.Event) {})
		switch {
		case fault.Is(err, fault.InUse):
			select {
			case <-d.ctx.Done():
			case <-time.After(time.Second):
			}
			continue
		case err != nil:
			d.Log.Error("agent failed", "path", r.Source.Path, "error", err.Error(), "hint", advice.For(err))
		default:
			d.Log.Info("agent ran", "path", r.Source.Path, "tokens", outcome.Tokens)
		}
		waiting = r.mail.Add(-waiting)
	}
}

// chat logs that a question waits, but none of what the agent says or does.
func (d *Daemon) chat(ctx context.Context, r *resident, words string, emit func(runner.Event)) (runner.Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer d.memory.workEnded()
	defer context.AfterFunc(d.ctx, cancel)()
	return r.Chat(ctx, words, func(event runner.Event) {
		if event.Kind == runner.QuestionEvent {
			d.Log.Warn("agent waits for approval", "path", r.Source.Path, "tool", event.Tool, "id", event.Question.ID)
		}
		emit(event)
	})
}

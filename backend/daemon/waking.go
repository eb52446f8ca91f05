package daemon

import (
	"context"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/network/checklist"
	"keyward/backend/network/mesh"
	"keyward/backend/runner"
	"keyward/backend/timers"
	"keyward/internal/advice"
	"keyward/internal/alarm"
)

// resident is an agent for as long as the daemon has its file.
type resident struct {
	*runner.Runner
	// synced is the warning for a file in a synced folder.
	synced string
}

func (d *Daemon) join(path string) *resident {
	r := &resident{Runner: runner.Of(d.source(path)), synced: checklist.SyncedWarning(path)}
	r.Foreground = false
	if len(d.Paths) > 0 { // the window takes no relay
		r.Relay, r.RelayScreen = d.offers.Open, d.offers.Screen
	}
	r.Network.ForbiddenPorts = append(r.Network.ForbiddenPorts, d.controlPort)
	r.Neighbours = func() (neighbours []*mesh.Agent) {
		for _, m := range d.roster.members() {
			if m.status.Serving {
				neighbours = append(neighbours, m.Agent)
			}
		}
		return neighbours
	}
	if d.Wake {
		r.Arriving = func(state *custody.State, work *adf.Work) error {
			return timers.QueueMail(state.Settings(), work, d.Now())
		}
		r.Arrived = func() {
			if r.WakesOnMail() {
				d.clock.Expect(r.Source.Path, d.Now())
			}
		}
	}
	return r
}

func (d *Daemon) localNow() time.Time { return d.Now().In(alarm.Zone()) }

// expect tells the clock what the last rescan saw. It reads no agent.
func (d *Daemon) expect(members ...*member) {
	if !d.Wake {
		return
	}
	now := d.localNow()
	for _, m := range members {
		if m.status.Serving {
			d.clock.Expect(m.status.Path, timers.NextOf(m.seen, m.seen.Timers, m.seen.Wakes, now))
		}
	}
}

// takeTimers makes the served file the copy that fires, since its operator chose it to run.
func (d *Daemon) takeTimers(m *member) {
	if len(m.seen.Timers) > 0 {
		if err := timers.FileOf(m.seen).Take(); err != nil {
			d.logFailure(m.resident, err)
		}
	}
}

func (d *Daemon) ring(ctx context.Context, path string) (time.Time, error) {
	m := d.roster.at(path)
	if m == nil || !m.status.Serving {
		return time.Time{}, nil
	}
	defer d.memory.workEnded()
	if next, err := m.NextDue(d.localNow()); err != nil || next.IsZero() || next.After(d.Now()) {
		return next, err // a rescan logs why a file cannot be read
	}
	round, err := m.DoDue(ctx, runner.Shift{Now: d.localNow, Life: ctx, Emit: d.logQuestions(m.resident, func(runner.Event) {})})
	switch {
	case fault.Is(err, fault.InUse):
		return time.Time{}, err
	case err != nil:
		d.logFailure(m.resident, err)
		return time.Time{}, err
	case round.Subject != "" && round.Failure != nil && !round.Retry.IsZero():
		d.logFailure(m.resident, round.Failure, "wake", round.Subject, "retry", round.Retry)
	case round.Subject != "" && round.Failure != nil:
		d.logFailure(m.resident, round.Failure, "wake", round.Subject)
	case round.Subject != "":
		d.Log.Info("agent ran", "path", path, "wake", round.Subject, "tokens", round.Tokens)
	}
	if round.CodeFailure != nil { // what the code threw is the agent's content, and stays in its own log
		d.Log.Error("timer's code failed", "path", path)
	}
	return m.NextDue(d.localNow())
}

func (d *Daemon) logFailure(r *resident, err error, more ...any) {
	d.Log.Error("agent failed", append([]any{"path", r.Source.Path, "error", err.Error(), "hint", advice.For(err)}, more...)...)
}

func (d *Daemon) chat(ctx context.Context, r *resident, words string, emit func(runner.Event)) (runner.Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer d.memory.workEnded()
	defer context.AfterFunc(d.ctx, cancel)()
	return r.Chat(ctx, words, d.logQuestions(r, emit))
}

// logQuestions logs that a question waits, but none of what the agent says or does.
func (d *Daemon) logQuestions(r *resident, emit func(runner.Event)) func(runner.Event) {
	return func(event runner.Event) {
		if event.Kind == runner.QuestionEvent {
			d.Log.Warn("agent waits for approval", "path", r.Source.Path, "tool", event.Tool, "id", event.Question.ID)
		}
		emit(event)
	}
}

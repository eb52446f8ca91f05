package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/sandbox"
	"keyward/backend/timers"
)

// WakeEvent says why a run began that nobody asked for.
const WakeEvent = "wake"

// NextDue is when DoDue has something to do. It is zero for never, and while a private agent is locked.
func (r *Runner) NextDue(now time.Time) (next time.Time, err error) {
	err = r.View(func(state *custody.State, reader *adf.Reader) error {
		active, wakes, err := reader.Pending(state.Schema)
		next = timers.NextOf(state, active, wakes, now)
		return err
	})
	return next, err
}

// QueueMail owes the model a turn for messages that are stored already.
func (r *Runner) QueueMail(now time.Time) error {
	return r.Write(func(state *custody.State, work *adf.Work) error { return timers.QueueMail(state.Settings(), work, now) })
}

// WakesOnMail reports whether a message is meant to start the agent.
func (r *Runner) WakesOnMail() bool {
	state, err := r.Likely()
	return err == nil && timers.WakesOnMail(state.Settings())
}

// Shift is what DoDue needs of the process that calls it.
type Shift struct {
	Now func() time.Time
	// Life ends when the process lets the agent go. Unlike the owner's Stop, that leaves a wake to be taken up later.
	Life context.Context
	Emit func(Event)
}

// Round is what one DoDue did.
type Round struct {
	Outcome
	// Subject names the wake that was tried, if one was.
	Subject string
	// Failure is the wake's, and CodeFailure that of a timer's code. Both are in the agent's log too.
	Failure, CodeFailure error
	// Retry is when a wake that failed is tried again, and zero if it is not.
	Retry time.Time
}

// errClosing is the cause of a run's end when its process goes, and not its owner's wish.
var errClosing = errors.New("the program is closing")

// DoDue fires the timers that are due, up to the first that has code, and tries the oldest wake that is owed.
// An error means that this could not even be begun or recorded.
func (r *Runner) DoDue(ctx context.Context, shift Shift) (round Round, _ error) {
	running, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	for _, ending := range []context.Context{ctx, shift.Life} {
		defer context.AfterFunc(ending, func() {
			if shift.Life.Err() != nil {
				cancel(errClosing)
			}
			cancel(nil)
		})()
	}
	running, end, err := r.begin(running)
	if err != nil {
		return round, err
	}
	defer end()
	codeFailure, err := r.newRun(shift.Emit).fire(running, shift.Now())
	if err == nil && running.Err() == nil {
		round, err = r.newRun(shift.Emit).tryWake(running, shift.Now)
	}
	round.CodeFailure = codeFailure
	return round, err
}

// fire runs a timer's code only after the firing is on disk. So a kill may cut the code short, and never repeats it.
func (r *run) fire(ctx context.Context, now time.Time) (failure, _ error) {
	state, err := r.State()
	if err != nil || len(state.Timers) == 0 {
		return nil, err
	}
	own := timers.FileOf(state)
	if err := own.Offer(); err != nil || !own.Fires() {
		return nil, err
	}
	var fired *adf.Timer
	err = r.Write(func(current *custody.State, work *adf.Work) (err error) {
		if state, err = current, current.RequireRunnable(); err == nil {
			fired, err = timers.Fire(state.Snapshot, work, now)
		}
		return err
	})
	if err != nil || fired == nil {
		return nil, err
	}
	r.emit(Event{Kind: WakeEvent, Text: "Running " + timers.CodeSubject(fired.ID) + "."})
	problem := ""
	if failure = r.runTimerCode(context.WithValue(ctx, r.Runner, r), state, *fired, now); failure != nil {
		problem = r.box.Redactor(state)(failure.Error())
		failure = fault.New(fault.Failed, "%s failed: %s", timers.CodeSubject(fired.ID), problem)
	}
	return failure, r.Write(func(_ *custody.State, work *adf.Work) error {
		return timers.LogOutcome(work, timers.CodeSubject(fired.ID), problem)
	})
}

// runTimerCode takes the code from the state in which the timer fired, which is what the receipt was checked against.
func (r *run) runTimerCode(ctx context.Context, state *custody.State, timer adf.Timer, now time.Time) error {
	path, function := adf.SplitLambda(timer.Lambda)
	at := slices.IndexFunc(state.Code, func(file adf.CodeFile) bool { return file.Path == path })
	if at < 0 {
		return fault.New(fault.Failed, "the agent has no file %.200q", path)
	}
	file := state.Code[at]
	content, err := state.OpenCode(file)
	if err != nil {
		return err
	}
	source := string(content)
	if !file.Authorized { // as with sys_lambda
		redact := r.box.Redactor(state)
		source, timer.Payload = redact(source), redact(timer.Payload)
	}
	row, err := jsonv.From(timers.RowOf(timer))
	if err != nil {
		return err
	}
	event := jsonv.NewObject().SetString("id", rand.Text()).SetString("type", "timer").SetString("source", "agent:"+state.Name()).
		SetString("time", attest.Timestamp(now)).Set("data", jsonv.NewObject().Set("timer", row))
	r.equip(ctx, state)
	script := sandbox.Script{Path: path, Source: source, Function: function, Argument: event.JSON()}
	script.Timeout = state.Settings().Limits.CodeTime
	_, err = sandbox.Run(ctx, script, r.box.Host(file.Authorized))
	return err
}

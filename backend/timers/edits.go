package timers

import (
	"fmt"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/profile"
	"keyward/backend/secrets"
)

const maxActive = 100

// Request is a new timer, from the owner or the agent.
type Request struct {
	Schedule     Schedule
	Scopes       []string
	Note, Lambda string
	Locked       bool
}

func (r Request) check(e *custody.Edit) error {
	path := adf.LambdaFile(r.Lambda)
	switch forCode := slices.Contains(r.Scopes, config.SystemScope); {
	case len(e.Timers) >= maxActive:
		return refuse("the agent already has the limit of 100 timers").WithHint("Remove one first.")
	case len(r.Note) > maxNote:
		return refuse("the timer's note is past the limit of 8 KiB")
	case secrets.Redactor(e.State)(r.Note) != r.Note:
		return refuse("the timer's note holds one of the agent's secrets").WithHint("Anyone who has the file can read its timers.")
	case !slices.Contains(r.Scopes, config.AgentScope) && r.Lambda == "":
		return refuse("the timer would do nothing: it needs the scope agent, or a lambda")
	case r.Lambda == "":
		return nil
	case !forCode:
		return refuse("a timer with a lambda needs the scope system")
	case isShellScript(r.Lambda):
		return refuse("a timer runs JavaScript or TypeScript, and no shell script")
	}
	file, err := e.Tx.Reader().WorkFile(path)
	switch {
	case err != nil:
		return err
	case file == nil:
		return fault.New(fault.Failed, "the agent has no file %.200q", path).WithCode(fault.NotFound).WithCure("see its files", "files")
	case !file.Seal.Believed():
		return refuse("another program put %.200q there as plain text, so it does not run", path)
	default:
		return nil
	}
}

// Put adds the timer within an edit.
func (r Request) Put(e *custody.Edit, now time.Time) (Entry, error) {
	first, err := r.Schedule.first(now)
	if err == nil {
		err = r.check(e)
	}
	if err != nil {
		return Entry{}, err
	}
	var scopes []*jsonv.Value
	for _, scope := range []string{config.SystemScope, config.AgentScope} {
		if slices.Contains(r.Scopes, scope) {
			scopes = append(scopes, jsonv.NewString(scope))
		}
	}
	timer := adf.Timer{
		Schedule: r.Schedule.encode(), Scope: jsonv.NewArray(scopes...).JSON(), Lambda: r.Lambda, Payload: r.Note, Locked: r.Locked,
		CreatedAt: now.UnixMilli(), NextAt: first.UnixMilli(),
	}
	if timer.ID, err = e.Tx.AddTimer(timer); err != nil {
		return Entry{}, err
	}
	entry := entryOf(timer, e.Settings(), now)
	if e.Approval.HoldsTimers() {
		entry.Next, entry.Obstacle = nil, neverFired
	}
	e.Log("timer_added", fmt.Sprint(timer.ID), "Added timer %d: %s", timer.ID, entry.Words)
	return entry, nil
}

// Delete removes a timer within an edit.
func Delete(e *custody.Edit, id int64) error {
	found, err := e.Tx.DeleteTimer(id)
	if err != nil {
		return err
	}
	if !found {
		return fault.New(fault.Failed, "the agent has no timer %d", id).WithCode(fault.NotFound).WithCure("see its timers", "timer list")
	}
	e.Log("timer_removed", fmt.Sprint(id), "Removed timer %d", id)
	return forget(e.Tx, id)
}

// FileOf is the file that a state was read from.
func FileOf(state *custody.State) File {
	return File{state.Source().Profile, state.DID, state.Path, state.Approval.HoldsTimers()}
}

// Add is the owner's new timer. Adding it approves its code.
func Add(source custody.Source, typed Typed, now time.Time) (entry Entry, _ error) {
	request, err := typed.Request(now)
	if err != nil {
		return entry, err
	}
	err = source.Sign(func(e *custody.Edit) (err error) {
		if entry, err = request.Put(e, now); err != nil {
			return err
		}
		return FileOf(e.State).Offer()
	})
	return entry, err
}

// Remove is the owner's Delete, which also takes a locked timer.
func Remove(source custody.Source, id int64) error {
	return source.Sign(func(e *custody.Edit) error { return Delete(e, id) })
}

// Pause stops an agent's timers wherever its file goes, or only on this computer.
func Pause(source custody.Source, onlyHere bool) error {
	if !onlyHere {
		return source.Sign(func(e *custody.Edit) error {
			config.PauseTimers(e.Config)
			e.Log("timers_paused", "", "Paused the timers")
			return nil
		})
	}
	state, err := source.Read()
	if err != nil {
		return err
	}
	return source.Profile.ChangeTimerSeat(state.DID, func(seat *profile.TimerSeat) { seat.Paused = true })
}

// Resume undoes any pause, and makes this file the copy that fires.
func Resume(source custody.Source) error {
	state, err := source.Read()
	if err != nil {
		return err
	}
	err = source.Profile.ChangeTimerSeat(state.DID, func(seat *profile.TimerSeat) { *seat = profile.TimerSeat{Path: state.Path} })
	if err != nil || (!state.Settings().TimersPaused() && !state.Approval.HoldsTimers()) {
		return err
	}
	return source.Sign(func(e *custody.Edit) error {
		if e.ApproveTimers(); e.Settings().TimersPaused() {
			config.ResumeTimers(e.Config)
		}
		e.Log("timers_resumed", "", "Resumed the timers")
		return nil
	})
}

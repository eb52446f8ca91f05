package app

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/runner"
	"keyward/backend/timers"
	"keyward/internal/alarm"
)

// TimersService is the Timers section of the Setup tab.
type TimersService struct{ agents *openAgents }

// ListTimers gives an agent's timers, and the wakes that have failed.
func (s *TimersService) ListTimers(path string) (timers.Listing, error) {
	return withAgent(s.agents, path, func(shown *agent.Agent) (timers.Listing, error) { return timers.List(shown.Source(), alarm.Now()) })
}

// PreviewTimer says in words how what was typed is understood.
func (s *TimersService) PreviewTimer(typed timers.Typed) (string, error) {
	return guard(func() (string, error) { return typed.Preview(alarm.Now()) })
}

// AddTimer stores one.
func (s *TimersService) AddTimer(path string, typed timers.Typed) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error {
		_, err := timers.Add(shown.Source(), typed, alarm.Now())
		return err
	})
}

// RemoveTimer deletes one.
func (s *TimersService) RemoveTimer(path string, id int64) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return timers.Remove(shown.Source(), id) })
}

// PauseTimers stops them all, wherever the file goes or only on this computer.
func (s *TimersService) PauseTimers(path string, onlyHere bool) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return timers.Pause(shown.Source(), onlyHere) })
}

// ResumeTimers has them fire in this file.
func (s *TimersService) ResumeTimers(path string) (agent.Report, error) {
	return s.agents.change(path, func(shown *agent.Agent) error { return timers.Resume(shown.Source()) })
}

// waker runs what agents have due as turns of their chats, where the owner can watch, answer and stop it.
type waker struct {
	chat  *ChatService
	clock *timers.Clock

	mu sync.Mutex
	// listed are the agents that the last listing gave a time, since one that has left the list must not wake.
	listed map[string]time.Time
}

func newWaker(chat *ChatService) *waker {
	w := &waker{chat: chat}
	w.clock = timers.NewClock(time.Now, w.ring)
	return w
}

// follow takes the times from the sidebar's listing, which every change on disk renews.
func (w *waker) follow(due map[string]time.Time) {
	w.mu.Lock()
	w.listed = due
	w.mu.Unlock()
	for path, at := range due {
		w.clock.Expect(path, at)
	}
}

func (w *waker) ring(ctx context.Context, path string) (next time.Time, _ error) {
	w.mu.Lock()
	_, listed := w.listed[path]
	w.mu.Unlock()
	if !listed {
		return next, nil
	}
	var failure error
	ended, err := withSession(w.chat.sessions, path, func(s *session) (_ <-chan struct{}, err error) {
		if s.running() {
			return nil, fault.From(errAnswering).WithCode(fault.InUse)
		}
		if next, err = s.runner.NextDue(alarm.Now()); err != nil || next.IsZero() || next.After(time.Now()) {
			return nil, err
		}
		// A turn that is sure to be refused would flash up in the chat every second.
		unlock, err := s.runner.Source.Profile.LockRun(s.runner.Source.Path)
		if err != nil {
			return nil, err
		}
		unlock()
		return w.chat.startTurn(s, path, runner.Entry{Kind: "wake", Text: "A timer has fired."},
			func(ctx context.Context, emit func(runner.Event)) (outcome runner.Outcome, err error) {
				failure = errCutShort
				round, err := s.runner.DoDue(ctx, runner.Shift{Now: alarm.Now, Life: s.ctx, Emit: emit})
				if failure = err; fault.Is(err, fault.InUse) {
					return outcome, nil
				}
				return round.Outcome, cmp.Or(err, round.Failure, round.CodeFailure)
			})
	})
	if err != nil || ended == nil {
		return next, err
	}
	select {
	case <-ended:
		return next, failure // it is looked at again at once, and then tells its next time
	case <-ctx.Done():
		return time.Time{}, nil
	}
}

// errCutShort stands if a run panics, so that the clock pauses before it rings again.
var errCutShort = errors.New("the run was cut short")

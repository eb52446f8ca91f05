package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/profile"
)

// progressEvent carries a progress.
const progressEvent = "progress"

var errStopped = fault.New(fault.Failed, "stopped before the end").WithCode("stopped").
	WithHint("Each agent is either done or as it was. Start again to finish.")

type progress struct {
	Job   string `json:"job"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
}

// jobs is the work that is running over many agents, or over all of one.
type jobs struct {
	mu      sync.Mutex
	running map[*job]bool
}

type job struct {
	name   string
	cancel context.CancelFunc
}

func (j *jobs) start(name string) (ctx context.Context, finish func()) {
	ctx, cancel := context.WithCancel(context.Background())
	started := &job{name, cancel}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.running == nil {
		j.running = map[*job]bool{}
	}
	j.running[started] = true
	return ctx, func() {
		cancel()
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.running, started)
	}
}

func (j *jobs) idle() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.running) == 0
}

// CancelJob stops the work of that name after the files that it is busy with.
func (a *App) CancelJob(name string) {
	a.jobs.mu.Lock()
	defer a.jobs.mu.Unlock()
	for running := range a.jobs.running {
		if running.name == name {
			running.cancel()
		}
	}
}

// runJob does work on the fleet, and reports its progress under a name that the page can also cancel.
func runJob[T any](a *App, name string, work func(context.Context, *fleet.Fleet) (T, error)) (T, error) {
	ctx, finish := a.jobs.start(name)
	defer a.announceChange()
	defer finish()
	return withProfile(a, func(home *profile.Profile) (T, error) {
		result, err := work(ctx, a.reportingFleet(home, name))
		if errors.Is(err, context.Canceled) {
			err = errStopped
		}
		return result, err
	})
}

func (a *App) reportingFleet(home *profile.Profile, name string) *fleet.Fleet {
	agents := fleet.Of(home)
	agents.Progress = a.reporter(name)
	return agents
}

func (a *App) reporter(name string) func(done, total int) {
	const interval = 100 * time.Millisecond
	last := time.Now()
	return func(done, total int) {
		if time.Since(last) >= interval && total > 0 {
			last = time.Now()
			a.window.Emit(progressEvent, progress{name, done, total})
		}
	}
}

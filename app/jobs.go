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

// JobsService is behind the Stop button of a progress bar.
type JobsService struct{ jobs *jobs }

// progressEvent carries a progress.
const progressEvent = "progress"

var errStopped = fault.New(fault.Failed, "stopped before the end").WithCode(fault.Stopped).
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
	// waiting is called when the last of them ends.
	waiting func()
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
		j.callIfIdle()
	}
}

// whenIdle calls do once no job is running. It takes the place of one that is still waiting.
func (j *jobs) whenIdle(do func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waiting = do
	j.callIfIdle()
}

func (j *jobs) callIfIdle() {
	if j.waiting != nil && len(j.running) == 0 {
		go j.waiting()
		j.waiting = nil
	}
}

func (j *jobs) isRunning(name string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	for running := range j.running {
		if running.name == name {
			return true
		}
	}
	return false
}

// CancelJob stops the work of that name after the files that it is busy with.
func (s *JobsService) CancelJob(name string) {
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	for running := range s.jobs.running {
		if running.name == name {
			running.cancel()
		}
	}
}

// runJob does work on the fleet, and reports its progress under a name that the page can also cancel.
func runJob[T any](c *core, name string, work func(context.Context, *fleet.Fleet) (T, error)) (T, error) {
	ctx, finish := c.jobs.start(name)
	defer c.announceChange()
	defer finish()
	return withProfile(c, func(home *profile.Profile) (T, error) {
		result, err := work(ctx, c.reportingFleet(home, name))
		if errors.Is(err, context.Canceled) {
			err = errStopped
		}
		return result, err
	})
}

func (c *core) reportingFleet(home *profile.Profile, name string) *fleet.Fleet {
	agents := fleet.Of(home)
	agents.Progress = c.reporter(name)
	return agents
}

func (c *core) reporter(name string) func(done, total int) {
	const interval = 100 * time.Millisecond
	last := time.Now()
	return func(done, total int) {
		if time.Since(last) >= interval && total > 0 {
			last = time.Now()
			c.window.Emit(progressEvent, progress{name, done, total})
		}
	}
}

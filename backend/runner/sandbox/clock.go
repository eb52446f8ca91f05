package sandbox

import (
	"context"
	"sync"
	"time"
)

// Pause stops the time limit of the run that gave ctx to a Host, and of the
// runs around it, until resume is called. It is for waiting on a person. With
// any other context it does nothing.
func Pause(ctx context.Context) (resume func()) {
	innermost := clockOf(ctx)
	for c := innermost; c != nil; c = c.outer {
		c.stop()
	}
	return sync.OnceFunc(func() {
		for c := innermost; c != nil; c = c.outer {
			c.resume()
		}
	})
}

type clockKey struct{}

// clock counts down a run's time. It goes only while every stop has been
// matched by a resume.
type clock struct {
	outer *clock

	mu    sync.Mutex
	timer *time.Timer
	left  time.Duration
	since time.Time
	stops int
}

func startClock(outer *clock, limit time.Duration, expire func()) *clock {
	return &clock{outer: outer, timer: time.AfterFunc(limit, expire), left: limit, since: time.Now()}
}

func clockOf(ctx context.Context) *clock {
	c, _ := ctx.Value(clockKey{}).(*clock)
	return c
}

func (c *clock) depth() int {
	if c == nil {
		return 0
	}
	return 1 + c.outer.depth()
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops++; c.stops == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops--; c.stops == 0 {
		c.since = time.Now()
		c.timer.Reset(c.left)
	}
}

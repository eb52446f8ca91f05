package timers

import (
	"context"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/internal/alarm"
)

const (
	// maxAwake keeps a thousand agents that are due at nine from starting together.
	maxAwake = 16
	// busyPause follows a try at an agent that is already running, and failurePause one that could not even be recorded.
	busyPause    = time.Second
	failurePause = time.Minute
)

// Ring does what an agent has due, and says when to come back, or zero.
type Ring func(ctx context.Context, path string) (next time.Time, err error)

// Clock rings for each agent when it is due. It has one alarm, and with nothing to wait for it holds nothing.
type Clock struct {
	now  func() time.Time
	ring Ring
	ctx  context.Context
	stop context.CancelFunc
	runs sync.WaitGroup

	mu        sync.Mutex
	agents    map[string]*expected
	awake     int
	stopAlarm func()
	alarmAt   time.Time
}

type expected struct {
	at time.Time
	// busy is set while it is rung for, and through the pause after that.
	busy bool
}

// NewClock does nothing until Expect.
func NewClock(now func() time.Time, ring Ring) *Clock {
	c := &Clock{now: now, ring: ring, agents: map[string]*expected{}}
	c.ctx, c.stop = context.WithCancel(context.Background())
	return c
}

// Expect has the clock ring for an agent no later than a time. Ringing too soon does no harm, so nothing is ever taken back.
func (c *Clock) Expect(path string, at time.Time) {
	if at.IsZero() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.agents[path] == nil {
		c.agents[path] = &expected{}
	}
	agent := c.agents[path]
	if agent.expect(at); !agent.busy && (c.stopAlarm == nil || agent.at.Before(c.alarmAt)) {
		c.setAlarm(agent.at)
	}
}

func (e *expected) expect(at time.Time) {
	if at = at.Round(0); !at.IsZero() && (e.at.IsZero() || at.Before(e.at)) {
		e.at = at
	}
}

// setAlarm only clears it for the zero time. The caller holds mu.
func (c *Clock) setAlarm(at time.Time) {
	if c.stopAlarm != nil {
		c.stopAlarm()
	}
	if c.stopAlarm, c.alarmAt = nil, at; !at.IsZero() && c.ctx.Err() == nil {
		c.stopAlarm = alarm.At(time.Now().Round(0).Add(min(max(at.Sub(c.now()), 0), longest)), c.Look)
	}
}

// Look rings for the agents that are due, and sets the alarm for the next.
func (c *Clock) Look() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	for c.ctx.Err() == nil {
		path, soonest := c.soonest()
		if soonest == nil || c.awake == maxAwake { // the end of a ring looks again
			break
		}
		if soonest.at.After(now) {
			c.setAlarm(soonest.at)
			return
		}
		soonest.at, soonest.busy = time.Time{}, true
		c.awake++
		c.runs.Go(func() { c.ringFor(path, soonest) })
	}
	c.setAlarm(time.Time{})
}

func (c *Clock) soonest() (path string, soonest *expected) {
	for listed, agent := range c.agents {
		if !agent.busy && (soonest == nil || agent.at.Before(soonest.at)) {
			path, soonest = listed, agent
		}
	}
	return path, soonest
}

func (c *Clock) ringFor(path string, agent *expected) {
	next, err := c.ring(c.ctx, path)
	c.change(func() { c.awake-- })
	if err != nil {
		// Whoever follows the file expects it again if it is still due.
		pause := failurePause
		if fault.Is(err, fault.InUse) {
			next, pause = c.now(), busyPause
		}
		select {
		case <-c.ctx.Done():
		case <-time.After(pause):
		}
	}
	c.change(func() {
		agent.expect(next)
		if agent.busy = false; agent.at.IsZero() {
			delete(c.agents, path)
		}
	})
}

func (c *Clock) change(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	c.Look()
}

// Stop ends the rings that are under way, and waits for them.
func (c *Clock) Stop() {
	c.change(c.stop)
	c.runs.Wait()
}

package timers

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/fault"
)

func TestTheClockRingsWhenDueAndForSoManyAtOnce(t *testing.T) {
	var ahead atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	rung, release := make(chan string, 100), make(chan struct{})
	clock := NewClock(now, func(ctx context.Context, path string) (time.Time, error) {
		rung <- path
		select {
		case <-release:
		case <-ctx.Done():
		}
		return time.Time{}, nil
	})
	defer clock.Stop()
	awake := func() int {
		clock.Look()
		clock.mu.Lock()
		defer clock.mu.Unlock()
		return clock.awake
	}
	for i := range 40 {
		clock.Expect(fmt.Sprint(i), now().Add(time.Hour))
		clock.Expect(fmt.Sprint(i), now().Add(9*time.Hour))
	}
	if awake() != 0 {
		t.Fatal("it rang early")
	}
	ahead.Store(int64(2 * time.Hour))
	if got := awake(); got != maxAwake {
		t.Fatalf("%d are awake", got)
	}
	close(release)
	seen := map[string]bool{}
	for range 40 {
		seen[<-rung] = true
	}
	if clock.Stop(); len(seen) != 40 || len(rung) != 0 || len(clock.agents) != 0 || clock.stopAlarm != nil {
		t.Errorf("it rang for %d, then %d more, and still holds %d", len(seen), len(rung), len(clock.agents))
	}
}

func TestTheClocksOwnAlarmRingsAndComesBackToABusyAgent(t *testing.T) {
	answers := make(chan error)
	clock := NewClock(time.Now, func(context.Context, string) (time.Time, error) { return time.Time{}, <-answers })
	defer clock.Stop()
	clock.Expect("later", time.Now().Add(time.Hour))
	clock.Expect("soon", time.Now().Add(20*time.Millisecond))
	for _, answer := range []error{fault.New(fault.Failed, "busy").WithCode(fault.InUse), nil} {
		select {
		case answers <- answer:
		case <-time.After(time.Minute):
			t.Fatal("it did not ring")
		}
	}
}

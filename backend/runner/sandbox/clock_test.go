package sandbox

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestPauseHoldsEveryEnclosingClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outerCtx, expireOuter := context.WithCancel(t.Context())
		innerCtx, expireInner := context.WithCancel(t.Context())
		inner := startClock(startClock(nil, time.Minute, expireOuter), time.Minute, expireInner)
		ctx := context.WithValue(innerCtx, clockKey{}, inner)
		after := func(wait time.Duration, wantExpired bool) {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			if (outerCtx.Err() != nil) != wantExpired || (innerCtx.Err() != nil) != wantExpired {
				t.Fatalf("outer: %v, inner: %v", outerCtx.Err(), innerCtx.Err())
			}
		}

		after(40*time.Second, false)
		first, second := Pause(ctx), Pause(ctx)
		first()
		first()
		after(time.Hour, false)
		second()
		after(19*time.Second, false)
		after(2*time.Second, true)
	})
}

func TestPauseOutsideARun(t *testing.T) {
	Pause(t.Context())()
}

func TestTimeLimit(t *testing.T) {
	for asked, want := range map[time.Duration]time.Duration{0: time.Minute, time.Second: time.Second, time.Hour: 5 * time.Minute} {
		if got := (Script{Timeout: asked}).timeLimit(); got != want {
			t.Errorf("%v became %v; want %v", asked, got, want)
		}
	}
}

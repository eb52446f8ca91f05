// Package alarm waits for a time on the wall clock. Go's timers stand still
// while the computer sleeps, so one of them could ring hours late.
package alarm

import "time"

// At calls ring once, in a goroutine of its own, when the deadline has come. It may
// ring sooner, as when the clock is set, so ring has to look at the time itself.
func At(deadline time.Time, ring func()) (stop func()) {
	if stop, err := systemAlarm(deadline, ring); err == nil {
		return stop
	}
	timer := time.AfterFunc(min(time.Until(deadline), time.Second), ring)
	return func() { timer.Stop() }
}

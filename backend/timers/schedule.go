// Package timers says when an agent wakes by itself: what its timers mean, which are due, and in which copy of it they fire.
//
// List, Add, Remove, Pause and Resume are the owner's. A process that fires timers tells a Clock what QuietOf
// says of each agent; when that rings, the runner calls Fire inside one transaction, and then does what has fired.
//
// A function that takes the time reads cron expressions in that time's zone.
package timers

import (
	"encoding/json"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/internal/text"
)

// The modes, as ADF stores them. A delay is stored as Once.
const (
	Once     = "once"
	Interval = "interval"
	Cron     = "cron"
)

const (
	// shortest is the least time between two firings of one timer, as in ADF Studio.
	shortest = 5 * time.Second
	longest  = 100 * 365 * 24 * time.Hour
)

// Schedule is a timer's schedule_json. Times are Unix milliseconds, and 0 stands for none.
type Schedule struct {
	Mode    string `json:"mode"`
	At      int64  `json:"at,omitempty"`
	EveryMs int64  `json:"every_ms,omitempty"`
	Cron    string `json:"cron,omitempty"`
	StartAt int64  `json:"start_at,omitempty"`
	EndAt   int64  `json:"end_at,omitempty"`
	MaxRuns int64  `json:"max_runs,omitempty"`
}

// Whole reads a count or a time, which JavaScript may have given a fraction or any size.
func Whole(number *jsonv.Value) int64 { return int64(min(max(number.Float(), -1), 1<<53)) }

// ScheduleOf reads the fields that a mode uses.
func ScheduleOf(mode string, fields *jsonv.Value) Schedule {
	ending := Schedule{Mode: mode, EndAt: Whole(fields.Get("end_at")), MaxRuns: Whole(fields.Get("max_runs"))}
	switch mode {
	case Interval:
		ending.EveryMs, ending.StartAt = Whole(fields.Get("every_ms")), Whole(fields.Get("start_at"))
	case Cron:
		ending.Cron = fields.Get("cron").Str()
	default:
		return Schedule{Mode: mode, At: Whole(fields.Get("at"))}
	}
	return ending
}

func stored(timer adf.Timer) Schedule {
	fields, _ := jsonv.Parse(timer.Schedule) // then it has no mode, which compile reports
	return ScheduleOf(fields.Get("mode").Str(), fields)
}

func (s Schedule) encode() string {
	encoded, _ := json.Marshal(s) // these types always encode
	return string(encoded)
}

// rule is a schedule that can be followed.
type rule struct {
	Schedule
	every    time.Duration
	calendar calendar
}

func (s Schedule) compile() (r rule, err error) {
	switch r.Schedule = s; {
	case s.Mode == Cron:
		r.calendar, err = parseCron(s.Cron)
	case s.Mode == Interval && s.EveryMs > 0:
		r.every = max(time.Duration(min(s.EveryMs, longest.Milliseconds()))*time.Millisecond, shortest)
	case s.Mode != Once:
		err = refuse("the schedule is not once, an interval or a cron expression")
	}
	return r, err
}

// first is when a new timer fires. It refuses one that never would.
func (s Schedule) first(now time.Time) (first time.Time, _ error) {
	r, err := s.compile()
	switch {
	case err != nil:
		return first, err
	case r.MaxRuns < 0:
		return first, refuse("the number of runs is below 1")
	case r.Mode == Interval && r.EveryMs < shortest.Milliseconds():
		return first, refuse("the interval is below the least, 5 seconds")
	case r.Mode == Once:
		first = instant(r.At, now)
	case r.Mode == Interval && r.StartAt != 0:
		first = instant(r.StartAt, now)
	case r.Mode == Interval:
		first = now.Add(r.every)
	default:
		if first = r.calendar.after(now); first.IsZero() {
			return first, refuse("the cron expression %.100q names no day in the next five years", r.Cron)
		}
	}
	switch {
	case first.Before(now.Add(-lateness)):
		return first, refuse("%s is in the past", text.When(first))
	case first.Sub(now) >= longest:
		return first, refuse("that time is more than 100 years away")
	case r.EndAt != 0 && r.EndAt < first.UnixMilli():
		return first, refuse("the timer would end before it first fires, on %s", text.When(first))
	}
	return first, nil
}

// lateness is how long after its time a firing still counts as on time.
const lateness = time.Minute

// after is the firing that follows one that was due and happens now, or zero. Those that were missed in between are not made up for.
func (r rule) after(due, now time.Time) time.Time {
	switch {
	case r.Mode == Cron:
		if next := r.calendar.after(now); next.IsZero() || next.Sub(due) >= shortest {
			return next
		}
		return r.calendar.after(due.Add(shortest - time.Second))
	case r.Mode == Once:
		return time.Time{}
	case now.Sub(due) < min(lateness, r.every/2): // so that it does not drift
		return due.Add(r.every)
	default:
		return now.Add(r.every)
	}
}

// instant is a stored time, in the zone of now.
func instant(unixMilli int64, now time.Time) time.Time {
	return adf.TimeOf(unixMilli).In(now.Location())
}

func refuse(format string, args ...any) *fault.Error {
	return fault.New(fault.Refused, format, args...)
}

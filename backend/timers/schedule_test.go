package timers

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/jsonv"
	. "keyward/internal/testkit"
)

const layout = "2006-01-02 15:04 -07"

func in(zone, face string) time.Time {
	return Must(time.ParseInLocation("2006-01-02 15:04", face, Must(time.LoadLocation(zone))))
}

func TestCronFiresOnceWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct{ zone, from, cron, want string }{
		{"Europe/Berlin", "2027-03-27 12:00", "30 2 * * *", "2027-03-28 03:00 +02, 2027-03-29 02:30 +02"},
		{"Europe/Berlin", "2027-03-27 12:00", "0,30 2,3 * * *", "2027-03-28 03:00 +02, 2027-03-28 03:30 +02, 2027-03-29 02:00 +02"},
		{"Europe/Berlin", "2027-10-30 12:00", "30 2 * * *", "2027-10-31 02:30 +02, 2027-11-01 02:30 +01"},
		{"Europe/Berlin", "2027-10-31 01:45", "30 * * * *", "2027-10-31 02:30 +02, 2027-10-31 02:30 +01, 2027-10-31 03:30 +01"},
		{"Europe/Berlin", "2027-03-28 01:00", "30 * * * *", "2027-03-28 01:30 +01, 2027-03-28 03:30 +02"},
		{"America/New_York", "2027-11-06 12:00", "30 1 * * *", "2027-11-07 01:30 -04, 2027-11-08 01:30 -05"},
		{"America/New_York", "2027-03-13 08:00", "0 9 * * *", "2027-03-13 09:00 -05, 2027-03-14 09:00 -04"},
		{"America/Santiago", "2027-09-04 12:00", "@daily", "2027-09-05 01:00 -03, 2027-09-06 00:00 -03"},
		{"UTC", "2027-01-01 00:00", "0 9 * * 6-7", "2027-01-02 09:00 +00, 2027-01-03 09:00 +00, 2027-01-09 09:00 +00"},
		{"UTC", "2027-01-01 00:00", "0 0 29 FEB *", "2028-02-29 00:00 +00, 2032-02-29 00:00 +00"},
	} {
		calendar, at := Must(parseCron(c.cron)), in(c.zone, c.from)
		var got []string
		for range strings.Count(c.want, ",") + 1 {
			last := at
			at = calendar.after(at)
			got = append(got, at.Format(layout))
			if moved := calendar.inZone(at, last); !moved.Equal(at) {
				t.Errorf("%q: %s is taken for another zone's %s", c.cron, at, moved)
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%q in %s fires at %v, want %s", c.cron, c.zone, got, c.want)
		}
	}
}

// life is one timer, and the clock readings at which it fires.
type life struct {
	adf.Timer
	settings *config.Settings
}

func begin(schedule Schedule, now time.Time) *life {
	tree := Must(jsonv.Parse(`{"model":{"provider":"p"},"triggers":{"on_timer":{"enabled":true,"targets":[{"scope":"agent"}]}}}`))
	first := Must(schedule.first(now))
	timer := adf.Timer{Schedule: schedule.encode(), Scope: `["agent"]`, CreatedAt: now.UnixMilli(), NextAt: first.UnixMilli()}
	return &life{timer, config.Read(tree)}
}

// run lets a clock go from one reading to another, and looks only when QuietOf says to.
func (l *life) run(from time.Time, span time.Duration) string {
	var fired []string
	for now := from; !l.Expired; {
		if now = later(now, QuietOf(l.settings, []adf.Timer{l.Timer}, nil, now).Next(now)); now.Sub(from) > span {
			break
		}
		settled, fires := planOf(l.Timer, l.settings, now).settle(l.Timer, now)
		if settled == l.Timer {
			return "it is due and does not move on"
		}
		if l.Timer = settled; fires {
			fired = append(fired, now.Format("2 15:04"))
		}
	}
	return strings.Join(fired, ", ")
}

func TestATimerFiresOnceAcrossSleepsJourneysAndWrongClocks(t *testing.T) {
	const berlin, newYork, day = "Europe/Berlin", "America/New_York", 24 * time.Hour
	start := in(berlin, "2027-06-01 08:00")
	daily, hourly := Schedule{Mode: Cron, Cron: "0 9 * * *"}, Schedule{Mode: Interval, EveryMs: 3_600_000}
	type stretch struct {
		from time.Time
		span time.Duration
		want string
	}
	for name, c := range map[string]struct {
		schedule  Schedule
		stretches []stretch
	}{
		"asleep, cron":     {daily, []stretch{{in(berlin, "2027-06-09 14:00"), day, "9 14:00, 10 09:00"}}},
		"asleep, interval": {hourly, []stretch{{in(berlin, "2027-06-09 14:10"), time.Hour, "9 14:10, 9 15:10"}}},
		"asleep, once": {Schedule{Mode: Once, At: start.Add(time.Hour).UnixMilli()}, []stretch{
			{in(berlin, "2027-06-09 14:00"), day, "9 14:00"}, {start, day, ""},
		}},
		"set back an hour": {daily, []stretch{{start, 2 * time.Hour, "1 09:00"}, {start, 26 * time.Hour, "2 09:00"}}},
		"interval set back": {hourly, []stretch{
			{start, time.Hour, "1 09:00"}, {in(berlin, "2027-06-01 03:20"), 2 * time.Hour, "1 04:20, 1 05:20"},
		}},
		"years ahead, then right": {daily, []stretch{
			{in(berlin, "2037-01-20 12:00"), 0, "20 12:00"}, {start, 26 * time.Hour, "1 09:00, 2 09:00"},
		}},
		"westwards": {daily, []stretch{
			{start, 2 * time.Hour, "1 09:00"}, {in(newYork, "2027-06-01 05:00"), 2 * day, "2 09:00"},
		}},
		"eastwards": {daily, []stretch{
			{start, 2 * time.Hour, "1 09:00"}, {in("Asia/Kolkata", "2027-06-01 23:00"), day, "2 09:00"},
		}},
		"so many runs": {Schedule{Mode: Interval, EveryMs: 3_600_000, MaxRuns: 2}, []stretch{
			{start, day, "1 09:00, 1 10:00"},
		}},
		"an end": {Schedule{Mode: Cron, Cron: "0 9 * * *", EndAt: start.Add(25 * time.Hour).UnixMilli()}, []stretch{
			{start, 9 * day, "1 09:00, 2 09:00"},
		}},
		"asleep past its end": {Schedule{Mode: Cron, Cron: "0 9 * * *", EndAt: start.Add(day).UnixMilli()}, []stretch{
			{start.Add(2 * day), day, ""},
		}},
	} {
		timer := begin(c.schedule, start)
		for i, next := range c.stretches {
			if got := timer.run(next.from, next.span); got != next.want {
				t.Errorf("%s, stretch %d: it fires at %q, want %q", name, i, got, next.want)
			}
		}
	}
}

func TestAnotherProgramsTimerCannotFireWithoutPause(t *testing.T) {
	start := in("UTC", "2027-06-01 08:00")
	for _, schedule := range []string{`{"mode":"interval","every_ms":1}`, `{"mode":"cron","cron":"* * * * * *"}`} {
		timer := begin(Schedule{Mode: Once, At: start.UnixMilli()}, start)
		timer.Schedule = schedule
		if timer.run(start, 59*time.Second); timer.Runs != 12 {
			t.Errorf("%s fires %d times in a minute", schedule, timer.Runs)
		}
	}
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	now := in("Europe/Berlin", "2027-03-26 10:00") // a Friday
	for typed, want := range map[Typed]string{
		{At: "17:30"}:                     "Once, on Fri 26 Mar 2027 at 17:30.",
		{At: "9:00"}:                      "Once, on Sat 27 Mar 2027 at 09:00.",
		{At: " Tomorrow at 9AM\r\n"}:      "Once, on Sat 27 Mar 2027 at 09:00.",
		{At: "9.15\u202fp.m. tomorrow"}:   "Once, on Sat 27 Mar 2027 at 21:15.",
		{At: "12am"}:                      "Once, on Sat 27 Mar 2027 at 00:00.",
		{At: "“noon”"}:                    "Once, on Fri 26 Mar 2027 at 12:00.",
		{At: "friday 8:00"}:               "Once, on Fri 2 Apr 2027 at 08:00.",
		{At: "sat 8:00"}:                  "Once, on Sat 27 Mar 2027 at 08:00.",
		{At: "sun 2:30"}:                  "Once, on Sun 28 Mar 2027 at 03:00.",
		{At: "Jan 5, 6 pm"}:               "Once, on Wed 5 Jan 2028 at 18:00.",
		{At: "24 december 18:00"}:         "Once, on Fri 24 Dec 2027 at 18:00.",
		{At: "Fri 24 Dec 2027 at 18:00"}:  "Once, on Fri 24 Dec 2027 at 18:00.",
		{At: "２０２７–12–24T18:00"}:          "Once, on Fri 24 Dec 2027 at 18:00.",
		{At: "2027-12-24 18:00:30Z"}:      "Once, on Fri 24 Dec 2027 at 19:00:30.",
		{At: "in an hour"}:                "Once, on Fri 26 Mar 2027 at 11:00.",
		{In: "1h30m"}:                     "Once, on Fri 26 Mar 2027 at 11:30.",
		{In: "1 day and 1.5 hours"}:       "Once, on Sat 27 Mar 2027 at 11:30.",
		{Every: "every hour", Runs: 3}:    "Every hour, 3 times. First on Fri 26 Mar 2027 at 11:00.",
		{Every: "90 mins", At: "12:00"}:   "Every 1 hour 30 minutes. First on Fri 26 Mar 2027 at 12:00.",
		{Cron: "0\t9 * * MON-FRI"}:        "Every weekday at 09:00. First on Mon 29 Mar 2027 at 09:00.",
		{Cron: "'*/15 * * * *'"}:          "Every 15 minutes. First on Fri 26 Mar 2027 at 10:15.",
		{Cron: "5 * * * 7"}:               "Every Sunday, every hour at :05. First on Sun 28 Mar 2027 at 00:05.",
		{Cron: "0 8,20 1 * *"}:            "On day 1 of each month at 08:00 and 20:00. First on Thu 1 Apr 2027 at 08:00.",
		{Cron: "0 0 1 1 *"}:               "By the cron expression 0 0 1 1 *. First on Sat 1 Jan 2028 at 00:00.",
		{Cron: "@daily", Until: "30 mar"}: "Every day at 00:00, until Tue 30 Mar 2027 at 23:59:59. First on Sat 27 Mar 2027 at 00:00.",
	} {
		if got, err := typed.Preview(now); got != want || err != nil {
			t.Errorf("%+v gives %q, %v; want %q", typed, got, err, want)
		}
	}
	for typed, cause := range map[Typed]string{
		{}:                                 "needs a time",
		{At: "25:00"}:                      "not a time",
		{At: "13pm"}:                       "not a time",
		{At: "3/4/2028 9:00"}:              "not a time",
		{At: "31 Feb 9:00"}:                "not a time",
		{At: "9:00 PST"}:                   "not a time",
		{At: "tomorrow"}:                   "no time of day",
		{At: "today 9:00"}:                 "in the past",
		{At: "1970-01-01 01:00"}:           "in the past",
		{At: "9:00", In: "1h"}:             "only one of",
		{At: "9:00", Runs: 2}:              "repeats",
		{In: "20"}:                         "not a length",
		{In: "0m"}:                         "not a length",
		{In: "-5m"}:                        "not a length",
		{In: "1,5h"}:                       "not a length",
		{In: "500ms"}:                      "not a length",
		{In: "99999999999999999999 weeks"}: "100 years",
		{Every: "1 month"}:                 "not a length",
		{Every: "2s"}:                      "5 seconds",
		{Every: "1h", Runs: -1}:            "below 1",
		{Every: "1d", Until: "11:00"}:      "would end before",
		{Cron: "0 9 * *"}:                  "five fields",
		{Cron: "60 9 * * *"}:               `minute in the cron expression cannot be "60"`,
		{Cron: "0 24 * * *"}:               "the hour in",
		{Cron: ", 9 * * *"}:                "the minute in",
		{Cron: "0 9 L * *"}:                "day of the month",
		{Cron: "0 9 * * 8"}:                "day of the week",
		{Cron: "0 9 30 2 *"}:               "names no day",
		{Cron: "@reboot"}:                  "@hourly",
		{Cron: "TZ=UTC"}:                   "time zone",
	} {
		if _, err := typed.Preview(now); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gives %v, want %q", typed, err, cause)
		}
	}
}

func FuzzSchedules(f *testing.F) {
	f.Add("0 9 * * 1-7", "tomorrow 9am", `{"mode":"interval","every_ms":1e99}`)
	now := in("Europe/Berlin", "2027-03-26 10:00")
	f.Fuzz(func(t *testing.T, cron, at, schedule string) {
		for _, typed := range []Typed{{Cron: cron}, {At: at}, {Every: at}} {
			if words, err := typed.Preview(now); err == nil && words == "" {
				t.Errorf("%+v has no words", typed)
			}
		}
		timer := begin(Schedule{Mode: Once, At: now.UnixMilli()}, now)
		if timer.Schedule = schedule; entryOf(timer.Timer, timer.settings, now).Next != nil &&
			strings.Contains(timer.run(now, time.Minute), "due") {
			t.Errorf("%s does not move on", schedule)
		}
	})
}

func TestBackoffIsBoundedAndObeysTheProvider(t *testing.T) {
	var total time.Duration
	for attempt := range int64(MaxAttempts) {
		total += Backoff(attempt, 0)
	}
	if Backoff(1, 0) != 15*time.Second || Backoff(99, 0) != time.Hour || total < 20*time.Hour || total > 24*time.Hour {
		t.Errorf("the waits add up to %s", total)
	}
	if Backoff(1, 3*time.Hour) != 3*time.Hour || Backoff(1, 999*time.Hour) != 24*time.Hour {
		t.Error("a provider's wait is not kept, or not bounded")
	}
}

package timers

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/internal/text"
)

// Typed is a new timer as a person gives it: with one of At, In, Every and Cron. With Every, At or In is the first firing.
type Typed struct {
	At    string `json:"at"`
	In    string `json:"in"`
	Every string `json:"every"`
	Cron  string `json:"cron"`
	// Until and Runs end a timer that repeats.
	Until string `json:"until"`
	Runs  int    `json:"runs"`
	Note  string `json:"note"`
	// Code is path:function. A timer with code wakes the model only if AlsoWake is set.
	Code     string `json:"code"`
	AlsoWake bool   `json:"also_wake"`
	Locked   bool   `json:"locked"`
}

// Request reads it.
func (t Typed) Request(now time.Time) (Request, error) {
	request := Request{Note: t.Note, Lambda: strings.TrimSpace(t.Code), Locked: t.Locked}
	if request.Lambda != "" {
		request.Scopes = append(request.Scopes, config.SystemScope)
	}
	if request.Lambda == "" || t.AlsoWake {
		request.Scopes = append(request.Scopes, config.AgentScope)
	}
	var err error
	request.Schedule, err = t.schedule(now)
	return request, err
}

// Preview says in words when it would fire.
func (t Typed) Preview(now time.Time) (string, error) {
	schedule, err := t.schedule(now)
	if err != nil {
		return "", err
	}
	first, err := schedule.first(now)
	if err != nil || schedule.Mode == Once {
		return schedule.words(now) + ".", err
	}
	return schedule.words(now) + ". First on " + text.When(first) + ".", nil
}

func (t Typed) schedule(now time.Time) (Schedule, error) {
	at, in, every, cron, until := tidy(t.At), tidy(t.In), tidy(t.Every), tidy(t.Cron), tidy(t.Until)
	switch {
	case at+in+every+cron == "":
		return Schedule{}, fault.New(fault.Usage, "a timer needs a time, a delay, an interval or a cron expression")
	case (at != "" && in != "") || (cron != "" && at+in+every != ""):
		return Schedule{}, fault.New(fault.Usage, "a timer takes only one of a time, a delay and a cron expression")
	case every+cron == "" && (until != "" || t.Runs != 0):
		return Schedule{}, fault.New(fault.Usage, "only a timer that repeats takes an end or a number of runs")
	}
	if in != "" {
		at = "in " + strings.TrimPrefix(in, "in ")
	}
	start, err := readTime(at, now, false)
	if err != nil {
		return Schedule{}, err
	}
	end, err := readTime(until, now, true)
	switch {
	case err != nil:
		return Schedule{}, err
	case cron != "":
		return Schedule{Mode: Cron, Cron: cron, EndAt: end, MaxRuns: int64(t.Runs)}, nil
	case every != "":
		span, err := readSpan(strings.TrimPrefix(every, "every "))
		return Schedule{Mode: Interval, EveryMs: span.Milliseconds(), StartAt: start, EndAt: end, MaxRuns: int64(t.Runs)}, err
	default:
		return Schedule{Mode: Once, At: start}, nil
	}
}

// tidy undoes what pasting brings along: quotes, odd spaces and dashes, wide digits, invisible characters.
func tidy(typed string) string {
	typed = strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case text.Unsafe(r) || strings.ContainsRune("\"'`“”‘’", r):
			return -1
		case strings.ContainsRune("‐‑–—−", r):
			return '-'
		default:
			return r
		}
	}, norm.NFKC.String(text.Shorten(typed, 1000)))
	return strings.Join(strings.Fields(strings.ToLower(typed)), " ")
}

type unit struct {
	name   string
	length time.Duration
	short  []string
}

func units() []unit {
	return []unit{
		{"week", 7 * 24 * time.Hour, []string{"w", "wk", "wks"}}, {"day", 24 * time.Hour, []string{"d"}},
		{"hour", time.Hour, []string{"h", "hr", "hrs"}},
		{"minute", time.Minute, []string{"m", "min", "mins"}}, {"second", time.Second, []string{"s", "sec", "secs"}},
	}
}

var spanPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:,? ?(?:and )?)(\d+(?:\.\d+)? ?|an? )?([a-z]+)`)
})

// readSpan takes 90s, 1h30m, "1.5 hours", "2 days and 3 hours" or "hour".
func readSpan(typed string) (time.Duration, error) {
	var seconds float64
	for rest := typed; rest != "" || seconds == 0; {
		part := spanPart().FindStringSubmatch(rest)
		at := slices.IndexFunc(units(), func(u unit) bool {
			return part != nil && (strings.TrimSuffix(part[2], "s") == u.name || slices.Contains(u.short, part[2]))
		})
		if at < 0 {
			return 0, refuse("%.60q is not a length of time", typed).
				WithHint(`Write it like 30s, "20 minutes", 1h30m, "2 days" or "1 week". For months, use a cron expression.`)
		}
		count, err := strconv.ParseFloat(strings.TrimSpace(part[1]), 64)
		if err != nil { // "an hour", or just "hour"
			count = 1
		}
		seconds, rest = seconds+count*units()[at].length.Seconds(), rest[len(part[0]):]
	}
	return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second)), nil
}

var timeOfDay = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[ t])(?:at )?(\d{1,2})(?:[:.](\d\d)(?::(\d\d))?)? ?([ap])?(?:\.?m\.?)?(?: |$)`)
})

// readTime gives Unix milliseconds, and 0 for no text. Without a day it is the next such time.
// Only an end may be a day alone, and includes it.
func readTime(typed string, now time.Time, isEnd bool) (int64, error) {
	if typed == "" {
		return 0, nil
	}
	if delay, isDelay := strings.CutPrefix(typed, "in "); isDelay {
		span, err := readSpan(delay)
		return now.Add(span).UnixMilli(), err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if exact, err := time.Parse(layout, strings.ToUpper(strings.Replace(typed, " ", "T", 1))); err == nil {
			return exact.UnixMilli(), nil
		}
	}
	day, clock, hasClock := splitClock(strings.NewReplacer(",", " ", "noon", "12:00", "midnight", "0:00").Replace(typed))
	days := daysNamed(day, faceOf(now).Truncate(24*time.Hour))
	switch {
	case len(days) == 0:
		return 0, refuse("%.60q is not a time that Keyward can read", typed).
			WithHint(`Write it like 17:30, "tomorrow 9am", "friday 8:00", "24 Dec 18:00" or "2030-12-24 18:00".`)
	case !hasClock && !isEnd:
		return 0, refuse("%.60q has no time of day", typed).WithHint(`Add one, such as 9:00.`)
	case !hasClock:
		clock = 24*time.Hour - time.Second
	}
	var at time.Time
	for _, day := range days {
		if at = firstShowing(day.Add(clock), now.Location()); at.After(now) {
			break
		}
	}
	return at.UnixMilli(), nil
}

// splitClock takes out a time of day, which has minutes or am or pm. One that no clock shows is left in, and so spoils the day.
func splitClock(typed string) (day string, clock time.Duration, found bool) {
	for from := 0; from < len(typed); from++ {
		part := timeOfDay().FindStringSubmatch(typed[from:])
		if part == nil || !strings.HasPrefix(typed[from:], part[0]) || part[2]+part[4] == "" ||
			(from > 0 && !strings.ContainsAny(part[0][:1], " t")) {
			continue
		}
		hour, _ := strconv.Atoi(part[1]) // digits, or nothing for 0
		minute, _ := strconv.Atoi(part[2])
		second, _ := strconv.Atoi(part[3])
		if hour > 23 || minute > 59 || second > 59 || (part[4] != "" && (hour < 1 || hour > 12)) {
			break
		}
		if part[4] != "" {
			hour = hour%12 + 12*strings.Index("ap", part[4])
		}
		return typed[:from] + " " + typed[from+len(part[0]):], time.Duration(hour*3600+minute*60+second) * time.Second, true
	}
	return typed, 0, false
}

// daysNamed are the days that words can mean, soonest first, as clock faces. Dates like 3/4 mean different days to different people.
func daysNamed(words string, today time.Time) []time.Time {
	kept := slices.DeleteFunc(strings.Fields(words), func(word string) bool { return word == "on" || word == "at" })
	if len(kept) > 2 && weekdayNamed(kept[0]) >= 0 { // as When writes it
		kept = kept[1:]
	}
	switch words = strings.Join(kept, " "); {
	case words == "":
		return []time.Time{today, today.AddDate(0, 0, 1)}
	case words == "today":
		return []time.Time{today}
	case words == "tomorrow":
		return []time.Time{today.AddDate(0, 0, 1)}
	case weekdayNamed(words) >= 0:
		ahead := (weekdayNamed(words) - int(today.Weekday()) + 7) % 7
		return []time.Time{today.AddDate(0, 0, ahead), today.AddDate(0, 0, ahead+7)}
	}
	var days []time.Time
	for _, layout := range []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"} {
		for _, year := range []string{"", today.Format(" 2006"), today.AddDate(1, 0, 0).Format(" 2006")} {
			if day, err := time.Parse(layout, words+year); err == nil {
				days = append(days, day)
			}
		}
	}
	return days
}

func weekdayNamed(word string) int {
	for day := range 7 {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), word) {
			return day
		}
	}
	return -1
}

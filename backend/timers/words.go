package timers

import (
	"fmt"
	"math/bits"
	"strings"
	"time"

	"keyward/internal/text"
)

func (s Schedule) words(now time.Time) string {
	var words string
	switch r, err := s.compile(); {
	case err != nil:
		return "A schedule that cannot be read"
	case s.Mode == Once:
		return "Once, on " + text.When(instant(s.At, now))
	case s.Mode == Interval:
		words = "Every " + spanWords(r.every)
	default:
		words = r.calendar.words(s.Cron)
	}
	if s.MaxRuns > 0 {
		words += ", " + text.Count(int(s.MaxRuns), "time")
	}
	if s.EndAt > 0 {
		words += ", until " + text.When(instant(s.EndAt, now))
	}
	return words
}

func spanWords(span time.Duration) string {
	var parts []string
	for _, unit := range units() {
		if count := span / unit.length; count > 0 {
			parts, span = append(parts, text.Count(int(count), unit.name)), span%unit.length
		}
	}
	if len(parts) == 1 {
		return strings.TrimPrefix(parts[0], "1 ")
	}
	return strings.Join(parts, " ")
}

// members are the values that a field of a cron expression allows.
func members(field uint64) (values []int) {
	const star = 1 << 63 // the library's mark
	for field &^= star; field != 0; field &= field - 1 {
		values = append(values, bits.TrailingZeros64(field))
	}
	return values
}

// words gives the usual schedules as a sentence, and any other as it was written.
func (c calendar) words(expression string) string {
	times, days := c.timeWords(), c.dayWords()
	switch {
	case times == "" || days == "" || c.Second != 1 || len(members(c.Month)) != 12:
		return "By the cron expression " + strings.Join(strings.Fields(expression), " ")
	case strings.HasPrefix(times, "at "):
		return days + " " + times
	case days == everyDay:
		return "Every " + times
	default:
		return days + ", every " + times
	}
}

func (c calendar) timeWords() string {
	minutes, hours := members(c.Minute), members(c.Hour)
	if len(hours) < 24 {
		var times []string
		for _, hour := range hours {
			for _, minute := range minutes {
				times = append(times, fmt.Sprintf("%02d:%02d", hour, minute))
			}
		}
		if len(times) > 6 {
			return ""
		}
		return "at " + listed(times)
	}
	if len(minutes) == 1 {
		return fmt.Sprintf("hour at :%02d", minutes[0])
	}
	step := minutes[1]
	for at, minute := range minutes {
		if minute != at*step || len(minutes)*step != 60 {
			return ""
		}
	}
	return spanWords(time.Duration(step) * time.Minute)
}

const everyDay = "Every day"

func (c calendar) dayWords() string {
	var names []string
	switch dates, weekdays := members(c.Dom), members(c.Dow); {
	case len(dates) == 31 && len(weekdays) == 7:
		return everyDay
	case c.Dom>>63 == 1 && c.Dow == 0b0111110:
		return "Every weekday"
	case c.Dom>>63 == 1:
		for _, day := range weekdays {
			names = append(names, time.Weekday(day).String())
		}
		return "Every " + listed(names)
	case c.Dow>>63 == 1 && len(dates) <= 4:
		for _, date := range dates {
			names = append(names, fmt.Sprint(date))
		}
		return "On day " + listed(names) + " of each month"
	default:
		return ""
	}
}

func listed(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}

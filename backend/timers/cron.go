package timers

import (
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const cronHint = `It has five fields: minute, hour, day of the month, month and day of the week. "0 9 * * 1-5" is 09:00 on weekdays.`

// calendar is a cron expression. It follows the zone of the time that it is asked about.
type calendar struct{ *cron.SpecSchedule }

func parseCron(expression string) (calendar, error) {
	const maxLength = 500
	fields := strings.Fields(strings.ToLower(expression))
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	switch {
	case len(expression) > maxLength:
		return calendar{}, refuse("the cron expression is past the limit of 500 characters")
	case strings.Contains(expression, "="):
		return calendar{}, refuse("a cron expression cannot name a time zone").
			WithHint("It follows the zone of the computer that runs the agent.")
	case len(fields) == 1 && strings.HasPrefix(fields[0], "@"):
	case len(fields) != 5 && len(fields) != 6:
		return calendar{}, refuse("the cron expression %.100q does not have five fields", expression).WithHint(cronHint)
	default:
		fields[len(fields)-1] = sundayAsZero(fields[len(fields)-1])
		// The library's errors do not say which field they are about, so each is tried alone.
		names := []string{"second", "minute", "hour", "day of the month", "month", "day of the week"}[6-len(fields):]
		for at, field := range fields {
			alone := slices.Repeat([]string{"*"}, len(fields))
			alone[at] = field
			if _, err := parser.Parse(strings.Join(alone, " ")); err != nil || strings.Trim(field, ",") == "" {
				return calendar{}, refuse("the %s in the cron expression cannot be %.40q: it is %s", names[at], field, rangeOf(names[at])).
					WithHint(cronHint)
			}
		}
	}
	parsed, _ := parser.Parse(strings.Join(fields, " ")) // only a name can still be wrong
	if spec, isSpec := parsed.(*cron.SpecSchedule); isSpec {
		return calendar{spec}, nil
	}
	return calendar{}, refuse("%.40q is not @hourly, @daily, @weekly, @monthly or @yearly", expression).WithHint(cronHint)
}

func rangeOf(field string) string {
	return map[string]string{
		"second": "0 to 59", "minute": "0 to 59", "hour": "0 to 23", "day of the month": "1 to 31",
		"month": "1 to 12, or JAN to DEC", "day of the week": "0 to 7, or SUN to SAT",
	}[field]
}

// sundayAsZero rewrites the 7 that crontabs also take for Sunday, and the library does not.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for at, part := range parts {
		if from, to, isRange := strings.Cut(part, "-"); part == "7" {
			parts[at] = "0"
		} else if isRange && (to == "7" || (to == "sun" && from != "sun")) {
			parts[at] = from + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

// after is the first firing later than a time, or zero. When the clocks change, a schedule for every hour goes on by the hours that
// pass. One for certain hours fires once: at the first of a time that comes twice, and at the change for one that is skipped.
func (c calendar) after(from time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if c.Hour&everyHour == everyHour {
		return c.Next(from)
	}
	for face := c.Next(faceOf(from)); !face.IsZero(); face = c.Next(face) {
		if at := firstShowing(face, from.Location()); at.After(from) {
			return at
		}
	}
	return time.Time{}
}

// faceOf is what a clock shows at a time, written as if in UTC, where no hour is skipped or repeated.
func faceOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing is the first moment at which a zone's clocks show a face, or jump over it.
func firstShowing(face time.Time, zone *time.Location) time.Time {
	for at := face.Add(-24 * time.Hour).In(zone); ; {
		showing := at.Add(max(face.Sub(faceOf(at)), 0))
		_, change := at.ZoneBounds()
		if !change.After(at) || showing.Before(change) {
			return showing
		}
		at = change
	}
}

// inZone moves a firing that was worked out in another zone to the nearest one here, so that a journey neither adds nor skips one.
func (c calendar) inZone(planned, lastFired time.Time) time.Time {
	const widest, step = 14 * time.Hour, 15 * time.Minute // of the differences between zones
	if c.after(planned.Add(-time.Second)).Equal(planned) {
		return planned
	}
	nearest, distance := planned, widest+1
	tries := 2 * widest / step // a schedule that fires more often than that is about the same in every zone
	for at := c.after(later(planned.Add(-widest), lastFired)); !at.IsZero() && at.Sub(planned) < distance; at = c.after(at) {
		if tries--; tries < 0 {
			return planned
		}
		if apart := at.Sub(planned).Abs(); apart%step == 0 && apart < distance {
			nearest, distance = at, apart
		}
	}
	return nearest
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

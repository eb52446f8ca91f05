package text

import "time"

// When writes a time as a person reads it, in its own zone.
func When(t time.Time) string {
	if t.Second() != 0 {
		return t.Format("Mon 2 Jan 2006 at 15:04:05")
	}
	return t.Format("Mon 2 Jan 2006 at 15:04")
}

// Day writes the day that it was here at that time.
func Day(t time.Time) string { return t.Local().Format("2 Jan 2006") }

// DayOf is Day for a stored timestamp. One that cannot be read stays as it is.
func DayOf(stored string) string { return reworded(stored, Day) }

// WhenOf is When for a stored timestamp, in this computer's zone.
func WhenOf(stored string) string {
	return reworded(stored, func(t time.Time) string { return When(t.Local()) })
}

func reworded(stored string, words func(time.Time) string) string {
	t, err := time.Parse(time.RFC3339, stored)
	if err != nil {
		return stored
	}
	return words(t)
}

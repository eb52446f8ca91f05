package secrets

import (
	"time"

	"keyward/backend/internal/custody"
)

// Expires is the last day of a secret, as its owner has noted it. It is empty if the file has no date there.
func Expires(state *custody.State, name string) string {
	date := state.NoteOn(name).Expires
	if date == "" {
		return ""
	}
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		return ""
	}
	return date
}

// Expiry is expired after that day, soon within 30 days of it, and otherwise empty.
func Expiry(date string, now time.Time) string {
	switch {
	case date == "" || date > now.AddDate(0, 0, 30).Format(time.DateOnly):
		return ""
	case date < now.Format(time.DateOnly):
		return "expired"
	default:
		return "soon"
	}
}

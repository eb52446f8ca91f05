package text_test

import (
	"testing"
	"time"

	"keyward/internal/text"
)

func TestAStoredTimestampIsWrittenForPeople(t *testing.T) {
	stored := time.Date(2030, 1, 31, 23, 30, 0, 0, time.Local).UTC().Format("2006-01-02T15:04:05.000Z")
	if day, when := text.DayOf(stored), text.WhenOf(stored); day != "31 Jan 2030" || when != "Thu 31 Jan 2030 at 23:30" {
		t.Errorf("got %q and %q", day, when)
	}
	if got := text.WhenOf("soon"); got != "soon" {
		t.Errorf("what is no timestamp gives %q", got)
	}
}

package fleet_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"keyward/backend/fleet"
	"keyward/backend/timers"
	. "keyward/internal/testkit"
)

func TestWhatIsDueComesFromTheIndex(t *testing.T) {
	owner, now := NewPerson(t), time.Now()
	timed := owner.Create(t, filepath.Join(t.TempDir(), "timed.adf"))
	owner.Create(t, filepath.Join(t.TempDir(), "idle.adf"))
	owner.Configure(t, timed.Path(), "model.provider", `"p"`)
	Must(timers.Add(timed.Source(), timers.Typed{In: "2h"}, now))
	Must(timers.Add(timed.Source(), timers.Typed{Every: "1h"}, now))
	for _, overwritten := range []bool{false, true} {
		if overwritten { // with its size and time kept, only a reading would show that
			OK(t, os.WriteFile(timed.Path(), make([]byte, Must(os.Stat(timed.Path())).Size()), 0o600))
		}
		OK(t, os.Chtimes(timed.Path(), now, now.Add(-time.Hour)))
		due := Must(fleet.Of(owner.Profile).List(t.Context())).Due
		if len(due) != 1 || due[timed.Path()].UnixMilli() != now.Add(time.Hour).UnixMilli() {
			t.Errorf("overwritten %v: due are %v", overwritten, due)
		}
	}
}

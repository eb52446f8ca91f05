package released

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/fleet"
	"keyward/backend/runner"
	"keyward/backend/timers"
	. "keyward/internal/testkit"
)

// checkTimers starts from an agent whose timer a release approved, and never fired.
func checkTimers(t *testing.T, c computer) {
	path := c.releasedAgent("a.adf")
	c.released("", "config", "set", path, "model.provider", `"local"`)
	SQL(t, path, `INSERT INTO adf_timers (schedule_json, next_wake_at, scope, created_at)
		VALUES ('{"mode":"interval","every_ms":60000}', 1, '["agent"]', 1)`)
	c.released("", "accept", path, "--yes")
	source := c.Open(t, path).Source()
	Must(fleet.Of(c.Profile).Track(filepath.Dir(path)))
	fires := func(want bool, when string) {
		running := runner.Of(source)
		defer running.Close()
		due, listed := !Must(running.NextDue(time.Now())).IsZero(), len(Must(fleet.Of(c.Profile).List(t.Context())).Due) == 1
		if held := Must(timers.List(source, time.Now())).Held; due != want || listed != want || strings.Contains(held, "resume") == want {
			t.Errorf("%s it is due: %v, in the listing: %v, with %q", when, due, listed, held)
		}
	}
	fires(false, "after the upgrade")
	if added := Must(timers.Add(source, timers.Typed{In: "1h"}, time.Now())); added.Next != nil {
		t.Error("a timer that waits is said to fire")
	}
	fires(false, "after an edit")
	OK(t, timers.Resume(source))
	fires(true, "once resumed")
	c.released("", "permit", "mode", path, "default")
	fires(false, "after an edit by the release, which drops what it does not know,")
}

package app

import (
	"context"
	"errors"
	"testing"

	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/internal/testkit"
)

func TestAStoppedJobSaysSoInPlainWords(t *testing.T) {
	a := newPage()
	a.core.profile = func() (*profile.Profile, error) { return testkit.ProfileAt(t.TempDir()), nil }
	_, err := runJob(a.core, "drill", func(ctx context.Context, _ *fleet.Fleet) (int, error) {
		a.CancelJob("sweep")
		if ctx.Err() != nil {
			t.Error("stopping another job stopped this one")
		}
		a.CancelJob("drill")
		return 0, ctx.Err()
	})
	if !errors.Is(err, errStopped) || a.core.jobs.isRunning("drill") {
		t.Errorf("got %v", err)
	}
}

func TestAChangeOnDiskIsToldAfterTheLastJob(t *testing.T) {
	var all jobs
	_, endFirst := all.start("merge")
	last, endLast := all.start("share")
	told := make(chan error)
	all.whenIdle(func() { told <- last.Err() })
	endFirst()
	endLast()
	if <-told == nil {
		t.Error("it was told during a job")
	}
}

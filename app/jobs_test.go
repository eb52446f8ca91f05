package app

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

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
	if !errors.Is(err, errStopped) || len(a.core.jobs.running) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestAChangeOnDiskIsToldAfterTheLastJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all jobs
		_, endFirst := all.start("merge")
		_, endLast := all.start("share")
		told := make(chan bool, 3)
		all.whenIdle(func() { told <- true })
		for want, end := range []func(){endFirst, endLast} {
			end()
			if synctest.Wait(); len(told) != want {
				t.Errorf("with %d of 2 jobs ended, it was told %d times", want+1, len(told))
			}
		}
	})
}

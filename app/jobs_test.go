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
	a := New()
	a.profile = func() (*profile.Profile, error) { return testkit.ProfileAt(t.TempDir()), nil }
	_, err := runJob(a, "drill", func(ctx context.Context, _ *fleet.Fleet) (int, error) {
		a.CancelJob("sweep")
		if ctx.Err() != nil {
			t.Error("stopping another job stopped this one")
		}
		a.CancelJob("drill")
		return 0, ctx.Err()
	})
	if !errors.Is(err, errStopped) || !a.jobs.idle() {
		t.Errorf("got %v", err)
	}
}

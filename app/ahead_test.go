package app

import (
	"path/filepath"
	"testing"

	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/internal/testkit"
)

func preparedFor(t *testing.T, home *profile.Profile) *App {
	a := New(nil)
	a.core.profile = func() (*profile.Profile, error) { return home, nil }
	t.Cleanup(a.Shutdown)
	a.PrepareFirstScreen()
	return a
}

func TestThePreparedListIsGivenOnlyOnce(t *testing.T) {
	t.Parallel()
	me, folder := testkit.NewPerson(t), t.TempDir()
	me.Create(t, filepath.Join(folder, "a.adf"))
	testkit.Must(fleet.Of(me.Profile).Track(folder))
	a := preparedFor(t, me.Profile)
	testkit.Must(a.launch.CheckLaunch())
	testkit.Must((*a.frame.first.answer.Load())())

	me.Create(t, filepath.Join(folder, "b.adf"))
	for _, want := range []int{1, 2} {
		if got := len(testkit.Must(a.frame.ListAgents()).Agents); got != want {
			t.Errorf("got %d agents, want %d", got, want)
		}
	}
}

// The page does not ask for it then, so it would be given out of date, after a restore.
func TestNoListIsPreparedOnAFirstLaunch(t *testing.T) {
	t.Parallel()
	a := preparedFor(t, testkit.ProfileAt(t.TempDir()))
	if launch := testkit.Must(a.launch.CheckLaunch()); launch.Identity != nil || a.frame.first.answer.Load() != nil {
		t.Errorf("a list was prepared for %+v", launch)
	}
}

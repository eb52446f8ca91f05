package fleet

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"keyward/internal/testkit"
)

// watching returns a wait for these file names to be found. The fallback is too slow to pass it.
func watching(t *testing.T, blind time.Duration, paths ...string) (finds func(names ...string)) {
	all, listed := Of(testkit.NewPerson(t).Profile), make(chan []string)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	t.Cleanup(stop)
	running.Go(func() {
		all.watch(ctx, paths, pace{gather: time.Millisecond, blind: blind, anyway: time.Hour}, func() {
			files, _ := all.Files(paths)
			for i, path := range files {
				files[i] = filepath.Base(path)
			}
			select {
			case listed <- files:
			case <-ctx.Done():
			}
		})
	})
	return func(names ...string) {
		t.Helper()
		for {
			select {
			case found := <-listed:
				if slices.Equal(found, names) {
					return
				}
			case <-ctx.Done():
				t.Fatalf("it never found %q", names)
			}
		}
	}
}

func touch(t *testing.T, parts ...string) {
	testkit.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(parts...)), 0o700))
	testkit.OK(t, os.WriteFile(filepath.Join(parts...), nil, 0o600))
}

func TestAWatchFollowsFilesAndALinkThatIsPointedElsewhere(t *testing.T) {
	root := t.TempDir()
	touch(t, root, "1", "agents", "a.adf")
	touch(t, root, "2", "agents", "c.adf")
	if os.Symlink("1", filepath.Join(root, "current")) != nil {
		t.Skip("needs symbolic links")
	}
	finds := watching(t, time.Hour, filepath.Join(root, "current", "agents"))
	finds("a.adf")
	touch(t, root, "1", "agents", "b.adf")
	finds("a.adf", "b.adf")
	testkit.OK(t, os.Remove(filepath.Join(root, "1", "agents", "a.adf")))
	finds("b.adf")
	testkit.OK(t, os.Symlink("2", filepath.Join(root, "next")))
	testkit.OK(t, os.Rename(filepath.Join(root, "next"), filepath.Join(root, "current")))
	finds("c.adf")
	touch(t, root, "2", "agents", "d.adf")
	finds("c.adf", "d.adf")
}

func TestWhatCannotBeWatchedIsLookedAtInstead(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "drive", "agents")
	finds := watching(t, time.Millisecond, folder)
	finds("agents")
	touch(t, folder, "a.adf")
	finds("a.adf")
}

func TestBesideANamedFileOnlyItMatters(t *testing.T) {
	folder := realPath(t.TempDir())
	w := &watcher{fleet: Of(testkit.NewPerson(t).Profile), paths: []string{filepath.Join(folder, "a.adf")}}
	w.folders()
	for name, want := range map[string]bool{"a.adf": true, "a.adf-wal": true, "b.adf": false, "notes.txt": false} {
		if w.matters(fsnotify.Event{Name: filepath.Join(folder, name), Op: fsnotify.Create}) != want {
			t.Errorf("%s is misjudged", name)
		}
	}
}

func TestACallerThatWritesEachTimeItIsCalledIsCalledAtMostOnceASecond(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var calls []time.Time
	Of(testkit.NewPerson(t).Profile).WatchFiles(ctx, []string{folder}, func() {
		touch(t, folder, "a.adf")
		if calls = append(calls, time.Now()); len(calls) == 3 {
			stop()
		}
	})
	// A slow computer only makes this longer.
	if took := calls[2].Sub(calls[0]); took < 2*time.Second {
		t.Errorf("three calls came in %v", took)
	}
}

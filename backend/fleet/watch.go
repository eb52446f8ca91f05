package fleet

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Watch calls changed whenever a listing may have, until the context ends. It
// also calls it now and then, for drives that send no events and folders that come back.
func (f *Fleet) Watch(ctx context.Context, changed func()) error {
	const gather, anyway = 300 * time.Millisecond, 30 * time.Second
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Close() }()
	if err := os.MkdirAll(f.profile.Home, 0o700); err != nil {
		return err
	}
	f.follow(watcher)
	next, gathering := time.NewTimer(anyway), false
	for {
		matters := false
		select {
		case <-ctx.Done():
			return nil
		case lost := <-watcher.Errors: // such as an overflow of events
			matters = lost != nil
		case event := <-watcher.Events:
			matters = f.matters(event)
		case <-next.C:
			f.follow(watcher)
			changed()
			gathering = false
			next.Reset(anyway)
		}
		if matters && !gathering {
			gathering = true
			next.Reset(gather)
		}
	}
}

func (f *Fleet) matters(event fsnotify.Event) bool {
	if filepath.Dir(event.Name) == f.profile.Home { // where a listing writes its own index
		return slices.Contains([]string{"settings.json", "opened.jsonl"}, filepath.Base(event.Name))
	}
	name := strings.ToLower(filepath.Base(event.Name))
	return !event.Has(fsnotify.Write) && event.Op != fsnotify.Chmod || strings.Contains(name, ".adf")
}

func (f *Fleet) follow(watcher *fsnotify.Watcher) {
	wanted := map[string]bool{f.profile.Home: true}
	if search, err := f.find(); err == nil { // the listing reports the error
		for folder := range search.folders {
			wanted[folder] = true
		}
		for path := range search.tracked {
			wanted[filepath.Dir(path)] = true
		}
	}
	for _, folder := range watcher.WatchList() {
		if !wanted[folder] {
			_ = watcher.Remove(folder)
		}
		delete(wanted, folder)
	}
	for folder := range wanted {
		_ = watcher.Add(folder) // past the system's limit, the timer still notices
	}
}

package fleet

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// pace is how soon a watch answers, and how often.
type pace struct {
	// gather lets a burst of events end. rest follows each call, and bounds what a steady stream of writes costs.
	gather, rest time.Duration
	// blind is the time between calls while some folder cannot be watched, and anyway is for drives that send no events.
	blind, anyway time.Duration
}

// Watch calls changed whenever a listing may have, until the context ends. It
// also calls it now and then, for drives that send no events and folders that come back.
func (f *Fleet) Watch(ctx context.Context, changed func()) error {
	f.watch(ctx, nil, pace{gather: 300 * time.Millisecond, blind: 10 * time.Second, anyway: 30 * time.Second}, changed)
	return nil
}

// WatchFiles is Watch for what Files finds at these paths, and for a caller that itself writes to them:
// it calls changed within a second of a change, and at most once a second.
func (f *Fleet) WatchFiles(ctx context.Context, paths []string, changed func()) {
	const gather = 100 * time.Millisecond
	f.watch(ctx, paths, pace{gather: gather, rest: time.Second - gather, blind: gather, anyway: 30 * time.Second}, changed)
}

func (f *Fleet) watch(ctx context.Context, paths []string, pace pace, changed func()) {
	w := &watcher{fleet: f, paths: paths}
	defer w.close()
	_ = os.MkdirAll(f.profile.Home, 0o700) // without it, follow reports a folder that it cannot watch
	// An event can come before its change shows, as with SQLite's log, and one from before the watch is missed. So look once more.
	for whole, again := w.follow(), true; ; {
		patience := pace.anyway
		if again {
			patience = pace.gather
		} else if !whole {
			patience = pace.blind
		}
		if again = w.wait(ctx, patience, w.matters); again {
			w.wait(ctx, pace.gather, func(fsnotify.Event) bool { return false })
		}
		if ctx.Err() != nil {
			return
		}
		whole = w.follow()
		changed()
		again = again && pace.rest > 0
		select { // the system merges the events that are not read meanwhile
		case <-ctx.Done():
		case <-time.After(pace.rest):
		}
	}
}

type watcher struct {
	fleet *Fleet
	paths []string
	// system is nil while the system has no watcher to spare.
	system *fsnotify.Watcher
	// searched are the folders in which any agent matters. Elsewhere only what is named does.
	searched map[string]int
	named    map[string]bool
}

func (w *watcher) close() {
	if w.system != nil {
		_ = w.system.Close()
	}
}

// wait reports whether it was ended by an event.
func (w *watcher) wait(ctx context.Context, patience time.Duration, ends func(fsnotify.Event) bool) bool {
	var system fsnotify.Watcher
	if w.system != nil {
		system.Events, system.Errors = w.system.Events, w.system.Errors
	}
	for timeout := time.After(patience); ; {
		var event fsnotify.Event
		select {
		case <-ctx.Done():
			return false
		case <-timeout:
			return false
		case lost := <-system.Errors: // such as an overflow, which stands for an event with no name
			if lost == nil { // the watcher has closed; follow makes another
				w.close()
				w.system = nil
				return false
			}
		case event = <-system.Events:
		}
		if ends(event) {
			return true
		}
	}
}

func (w *watcher) matters(event fsnotify.Event) bool {
	folder, name := filepath.Dir(event.Name), filepath.Base(event.Name)
	_, searched := w.searched[folder]
	switch {
	case name == "." || w.named[event.Name] || w.named[strings.TrimSuffix(event.Name, "-wal")]:
		return true
	case folder == w.fleet.profile.Home: // where a listing writes its own index
		return slices.Contains([]string{"settings.json", "opened.jsonl"}, name) || strings.Contains(strings.ToLower(name), ".adf")
	default:
		return searched && (!event.Has(fsnotify.Write) && event.Op != fsnotify.Chmod || strings.Contains(strings.ToLower(name), ".adf"))
	}
}

// follow reports whether every folder is watched. One may be away, or the system out of watches.
func (w *watcher) follow() (whole bool) {
	if w.system == nil {
		var err error
		if w.system, err = fsnotify.NewWatcher(); err != nil {
			return false
		}
	}
	wanted := w.folders()
	for _, folder := range w.system.WatchList() {
		if !wanted[folder] {
			_ = w.system.Remove(folder)
		}
	}
	whole = true
	for folder := range wanted { // those that are listed too, since another folder may have taken the name
		whole = w.system.Add(folder) == nil && whole
	}
	return whole
}

// folders are those to watch. It also notes what matters in them.
func (w *watcher) folders() map[string]bool {
	search := w.fleet.search(w.paths)
	w.searched, w.named = search.folders, map[string]bool{}
	wanted := map[string]bool{w.fleet.profile.Home: true}
	for folder := range search.folders {
		wanted[folder], w.named[folder] = true, true
	}
	for _, path := range slices.Concat(search.paths(), linksIn(w.paths)) {
		folder := filepath.Dir(path)
		wanted[folder], w.named[folder], w.named[path] = true, true, true
	}
	for _, path := range search.away { // most are deleted for good, so a folder that went with one is not waited for
		if _, err := os.Stat(filepath.Dir(path)); err == nil {
			wanted[filepath.Dir(path)], w.named[path] = true, true
		}
	}
	return wanted
}

// linksIn are the links on the way to these paths. Pointing one elsewhere replaces all that is behind it.
func linksIn(paths []string) (links []string) {
	for _, path := range paths {
		for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
			if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				links = append(links, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
			}
		}
	}
	return links
}

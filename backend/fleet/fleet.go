// Package fleet is all of an owner's agents at once: those in tracked folders,
// and those opened from anywhere else.
//
// Listing only reads. Whatever writes goes through the same checks as a single
// agent does, so unreviewed and locked files are never touched.
package fleet

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"keyward/backend/fault"
	"keyward/backend/profile"
)

// Fleet is one profile's agents. It is safe for concurrent use.
type Fleet struct {
	profile *profile.Profile
	// Progress, if set, is told of each file that is done. Calls do not overlap.
	Progress func(done, total int)
}

// Of is a profile's fleet.
func Of(home *profile.Profile) *Fleet { return &Fleet{profile: home} }

// Problem is a file or a folder that could not be dealt with.
type Problem struct {
	Path    string      `json:"path"`
	Message string      `json:"message"`
	Hint    string      `json:"hint"`
	Cure    *fault.Cure `json:"cure,omitempty"`
}

func problemAt(path string, err error) Problem {
	failure := fault.From(err)
	return Problem{Path: path, Message: failure.Message, Hint: failure.Hint, Cure: failure.Cure}
}

// Folders are the tracked folders.
func (f *Fleet) Folders() ([]string, error) {
	settings, err := f.profile.Settings()
	return append([]string{}, settings.TrackedFolders...), err
}

// Track adds a folder, and returns it as it is stored.
func (f *Fleet) Track(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", fault.New(fault.Failed, "there is no folder at %s", folder).WithCode(fault.NotFound).
			WithHint("Name the folder that your agents are in, not an agent.")
	}
	if _, err := os.ReadDir(folder); err != nil {
		return "", unreadableFolder(folder, err)
	}
	return folder, f.profile.UpdateSettings(func(settings *profile.Settings) error {
		if !slices.ContainsFunc(settings.TrackedFolders, samePlace(folder)) {
			settings.TrackedFolders = append(settings.TrackedFolders, folder)
		}
		return nil
	})
}

// Untrack takes a folder and its agents off the list. No file is touched.
func (f *Fleet) Untrack(folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	err = f.profile.UpdateSettings(func(settings *profile.Settings) error {
		if !slices.ContainsFunc(settings.TrackedFolders, samePlace(folder)) {
			return fault.New(fault.Failed, "%s is not a tracked folder", folder).WithCode(fault.NotFound).
				WithCure("see the tracked folders", "fleet folders")
		}
		settings.TrackedFolders = slices.DeleteFunc(settings.TrackedFolders, samePlace(folder))
		return nil
	})
	if err != nil {
		return err
	}
	return f.profile.ForgetOpened(inside(realPath(folder)))
}

func inside(folder string) func(path string) bool {
	prefix := strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator)
	return func(path string) bool { return strings.HasPrefix(path, prefix) }
}

// Forget takes one agent that is in no tracked folder off the list. Its file stays.
func (f *Fleet) Forget(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	resolved := realPath(path)
	return f.profile.ForgetOpened(func(opened string) bool { return opened == resolved })
}

func samePlace(folder string) func(string) bool {
	return func(tracked string) bool { return realPath(tracked) == realPath(folder) }
}

// realPath follows links as far as the path exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); filepath.Dir(path) != path {
		return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
	}
	return path
}

// each works on every item in parallel, and returns the results in order. It
// stops early only if work fails or the context ends; a change in progress is finished.
func each[Item, Result any](ctx context.Context, f *Fleet, items []Item, work func(Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	group, running := errgroup.WithContext(ctx)
	// Writers mostly wait for the disk, so there are more workers than cores.
	group.SetLimit(min(2*runtime.GOMAXPROCS(0), 16))
	var progress sync.Mutex
	done := 0
	for i, item := range items {
		if running.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			results[i], err = work(item)
			progress.Lock()
			defer progress.Unlock()
			if done++; f.Progress != nil {
				f.Progress(done, len(items))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, ctx.Err()
}

// stopsAll reports whether a failure is the key store's, and so would be every file's.
func stopsAll(err error) bool {
	codes := []fault.Code{fault.KeyStoreLocked, fault.KeyStoreSlow, fault.KeyStoreUnavailable, fault.KeyMissing}
	return err != nil && slices.Contains(codes, fault.From(err).Code)
}

// eachFile is each for work whose failure is one file's problem. A nil result is left out.
func eachFile[Result any](
	ctx context.Context, f *Fleet, paths []string, work func(path string) (*Result, error),
) ([]Result, []Problem, error) {
	type attempt struct {
		result *Result
		err    error
	}
	attempts, err := each(ctx, f, paths, func(path string) (attempt, error) {
		result, err := work(path)
		if stopsAll(err) {
			return attempt{}, err
		}
		return attempt{result, err}, nil
	})
	results, problems := []Result{}, []Problem{}
	for i, tried := range attempts {
		if tried.err != nil {
			problems = append(problems, problemAt(paths[i], tried.err))
		} else if tried.result != nil {
			results = append(results, *tried.result)
		}
	}
	return results, problems, err
}

package fleet

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/fault"
)

// maxDepth is how many folders down a search goes, as in ADF Studio.
const maxDepth = 5

// found is what a search of the disk turned up. Paths have their links followed.
type found struct {
	// tracked says of each agent file whether it is in a tracked folder.
	tracked map[string]bool
	// folders has the least depth at which each was reached.
	folders map[string]int
	// opened are the files that were ever opened, in that order, and away those of them that are not there now.
	opened   []string
	away     []string
	backups  []string
	problems []Problem
}

func newSearch() *found {
	return &found{tracked: map[string]bool{}, folders: map[string]int{}, backups: []string{}, problems: []Problem{}}
}

// Files are the agent files at these paths, with folders searched. With no paths, they are the fleet's.
func (f *Fleet) Files(paths []string) ([]string, []Problem) {
	search := f.search(paths)
	return search.paths(), search.problems
}

func (f *Fleet) search(paths []string) *found {
	search := newSearch()
	if len(paths) == 0 {
		whole, err := f.find()
		if err == nil {
			return whole
		}
		search.problems = append(search.problems, problemAt(f.profile.Home, err))
	}
	for _, path := range paths {
		path, _ = filepath.Abs(path) // it fails only without a working folder, and then so does the reading
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			search.walk(realPath(path), 0)
		} else {
			search.tracked[realPath(path)] = true
		}
	}
	return search
}

func (f *Fleet) find() (*found, error) {
	folders, err := f.Folders()
	if err != nil {
		return nil, err
	}
	opened, err := f.profile.OpenedInOrder()
	if err != nil {
		return nil, err
	}
	search := newSearch()
	search.opened = opened
	for _, folder := range folders {
		search.walk(realPath(folder), 0)
	}
	for _, path := range opened {
		// One that is gone may be on a drive that comes back, so it is only left out.
		if _, listed := search.tracked[path]; !listed {
			if resolved, err := filepath.EvalSymlinks(path); err != nil {
				search.away = append(search.away, path)
			} else if !search.tracked[resolved] {
				search.tracked[resolved] = false
			}
		}
	}
	slices.Sort(search.backups)
	search.backups = slices.Compact(search.backups)
	return search, nil
}

func (s *found) paths() []string { return slices.Sorted(maps.Keys(s.tracked)) }

func (s *found) walk(folder string, depth int) {
	if reached, seen := s.folders[folder]; seen && reached <= depth { // this also ends a loop of links
		return
	}
	s.folders[folder] = depth
	entries, err := os.ReadDir(folder)
	if err != nil {
		s.problems = append(s.problems, problemAt(folder, unreadableFolder(folder, err)))
	}
	for _, entry := range entries {
		path, name, isFolder := filepath.Join(folder, entry.Name()), strings.ToLower(entry.Name()), entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			path = realPath(path)
			target, err := os.Stat(path)
			isFolder = err == nil && target.IsDir()
		}
		switch {
		case strings.HasPrefix(name, ".") || name == "node_modules":
		case isFolder && depth < maxDepth:
			s.walk(path, depth+1)
		case isFolder:
		case strings.HasSuffix(name, ".adf"):
			s.tracked[path] = true
		case adf.IsBackup(name):
			s.backups = append(s.backups, path)
		}
	}
}

func unreadableFolder(folder string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.Failed, "the folder %s is gone", folder).WithCode(fault.NotFound).
			WithHint("Connect its drive, or stop tracking it.")
	}
	return fault.New(fault.Failed, "cannot read the folder %s: %w", folder, errors.Unwrap(err)).WithHint("Check who may read it.")
}

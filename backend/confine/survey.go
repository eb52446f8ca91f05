package confine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// findings are the paths in some trees that need care. Each list but the last is sorted.
type findings struct {
	// secret are agent files, .env files, sockets and pipes.
	secret []string
	// runLater are what the owner's tools would run, and what steers git.
	runLater []string
	// links are those in a git folder, or below one of runLater.
	links []string
	// gitFolders are known by their content, as git knows them. checkouts have an entry named .git.
	gitFolders, checkouts []string
	unreadable            []string
	// temporary are the files whose names begin with TemporaryPrefix.
	temporary []string
}

// surroundings say what a folder lies in.
type surroundings struct{ packages, git, branches, runLater bool }

func (s surroundings) holdsKeys(name string) bool {
	return !s.branches && (isAgentFile(name) || (!s.packages && isEnvFile(name)))
}

func (s surroundings) isRunLater(name string) bool {
	return !s.packages && slices.Contains(runLater(), name)
}

type surveyor struct {
	ctx context.Context
	// unlock, if set, opens a folder that a program has closed to its owner.
	unlock  func(folder string)
	workers chan struct{}
	walking sync.WaitGroup
	lock    sync.Mutex
	found   findings
}

// survey lists whole trees, and follows no link.
func survey(ctx context.Context, roots []string, unlock func(folder string)) findings {
	s := &surveyor{ctx: ctx, unlock: unlock, workers: make(chan struct{}, runtime.GOMAXPROCS(0)-1)}
	for _, root := range roots {
		if info, err := os.Lstat(root); err == nil && info.IsDir() {
			s.walk(root, surroundings{})
		} else if err == nil {
			s.judge(root, info.Mode().Type(), surroundings{}, false)
		}
	}
	s.walking.Wait()
	f := s.found
	for _, list := range [][]string{f.secret, f.runLater, f.links, f.gitFolders, f.checkouts, f.unreadable} {
		slices.Sort(list)
	}
	return f
}

func (s *surveyor) note(list *[]string, path string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	*list = append(*list, path)
}

func (s *surveyor) walk(folder string, around surroundings) {
	entries, err := list(folder)
	if s.unlock != nil && errors.Is(err, fs.ErrPermission) {
		s.unlock(filepath.Dir(folder))
		s.unlock(folder)
		entries, err = list(folder)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.note(&s.found.unreadable, folder)
	}
	isGit := isGitFolder(folder, entries)
	if isGit {
		s.note(&s.found.gitFolders, folder)
		around.git = true
	}
	for _, entry := range entries {
		path := folder + "/" + entry.Name()
		below := s.judge(path, entry.Type(), around, isGit)
		if !entry.IsDir() || s.ctx.Err() != nil {
			continue
		}
		select {
		case s.workers <- struct{}{}:
			s.walking.Go(func() {
				s.walk(path, below)
				<-s.workers
			})
		default:
			s.walk(path, below)
		}
	}
}

// judge notes one entry, and returns the surroundings of what is in it.
func (s *surveyor) judge(path string, kind fs.FileMode, around surroundings, inGitFolder bool) surroundings {
	name := folded(filepath.Base(path))
	if (!kind.IsDir() && around.holdsKeys(name)) || kind&(fs.ModeSocket|fs.ModeNamedPipe) != 0 {
		s.note(&s.found.secret, path)
	}
	if kind.IsRegular() && strings.HasPrefix(name, TemporaryPrefix) {
		s.note(&s.found.temporary, path)
	}
	if name == ".git" {
		s.note(&s.found.checkouts, filepath.Dir(path))
	}
	if around.isRunLater(name) || (inGitFolder && slices.Contains(steersGit(), name)) ||
		(name == ".git" && !kind.IsDir()) {
		s.note(&s.found.runLater, path)
		around.runLater = true
	} else if kind&fs.ModeSymlink != 0 && (around.git || around.runLater) {
		s.note(&s.found.links, path)
	}
	around.packages = around.packages || holdsPackages(name)
	around.branches = around.branches || (around.git && name == "refs")
	return around
}

func list(folder string) ([]fs.DirEntry, error) {
	opened, err := os.OpenFile(folder, os.O_RDONLY|onlyFolder, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return opened.ReadDir(-1)
}

func isGitFolder(folder string, entries []fs.DirEntry) bool {
	return strings.EqualFold(filepath.Base(folder), ".git") || MakesGitFolder(func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), name) })
	})
}

// MakesGitFolder reports whether git takes a folder with some entries for a repository, whatever its name.
func MakesGitFolder(has func(name string) bool) bool {
	return has("HEAD") && (has("commondir") || (has("objects") && has("refs")))
}

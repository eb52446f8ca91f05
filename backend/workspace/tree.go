package workspace

import (
	"context"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
)

const (
	ignoreFile = ".gitignore"
	maxIgnore  = 256 << 10
)

// branch is an open folder of a tree.
type branch struct {
	*os.Root
	// prefix is its path with a last slash, and empty at the top.
	prefix  string
	ignores *ignores
}

// treeWalk goes through a tree on every core, and follows no link. Its functions are called concurrently.
type treeWalk struct {
	// patterns gives what a folder's .gitignore says.
	patterns func(branch) string
	// visit is called for each entry, and says of a folder whether to enter it.
	visit func(in branch, path string, info fs.FileInfo) (enter bool)
	// unreadable, if set, hears of the folders that could not be listed.
	unreadable func(path string)

	workers chan struct{}
}

func (w *treeWalk) run(ctx context.Context, top branch) error {
	// A worker keeps its place while it waits for those below, so there are more than cores.
	w.workers = make(chan struct{}, 4*runtime.GOMAXPROCS(0))
	if err := w.walk(ctx, top); err != nil {
		return failed(top.prefix+".", err)
	}
	return context.Cause(ctx)
}

func (w *treeWalk) walk(ctx context.Context, in branch) error {
	const batch = 256
	listed, err := in.Open(".")
	if err != nil {
		return err
	}
	infos, err := listed.Readdir(-1)
	if _ = listed.Close(); err != nil {
		return err
	}
	if in.prefix == "" || slices.ContainsFunc(infos, func(info fs.FileInfo) bool { return info.Name() == ignoreFile }) {
		in.ignores = in.ignores.with(in.prefix, w.patterns(in))
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	var below sync.WaitGroup
	defer below.Wait()
	for some := range slices.Chunk(infos, batch) {
		visit := func() {
			for _, info := range some {
				if path := in.prefix + info.Name(); ctx.Err() == nil && w.visit(in, path, info) && info.IsDir() {
					w.share(&below, func() { w.enter(ctx, in, path, info) })
				}
			}
		}
		if len(some) < batch {
			visit()
		} else {
			w.share(&below, visit)
		}
	}
	return nil
}

// share does the work itself if no worker is free.
func (w *treeWalk) share(group *sync.WaitGroup, work func()) {
	select {
	case w.workers <- struct{}{}:
		group.Go(func() {
			work()
			<-w.workers
		})
	default:
		work()
	}
}

func (w *treeWalk) enter(ctx context.Context, in branch, path string, info fs.FileInfo) {
	at := &place{folders: []*os.Root{in.Root}}
	defer at.close()
	err := error(syscall.ENAMETOOLONG)
	if len(path) < maxPath {
		err = at.enter(info.Name(), info)
	}
	if err == nil {
		err = w.walk(ctx, branch{at.parent(), path + "/", in.ignores})
	}
	if err != nil && w.unreadable != nil {
		w.unreadable(path)
	}
}

// openListed does not wait for a pipe that has taken the file's place. isListed tells whether it is still the file.
func (b branch) openListed(name string) (*os.File, error) {
	return b.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

func isListed(file *os.File, listed fs.FileInfo) bool {
	opened, err := file.Stat()
	return err == nil && opened.Mode().IsRegular() && os.SameFile(opened, listed)
}

// readListed gives up to limit bytes of an ordinary file.
func (b branch) readListed(name string, listed fs.FileInfo, limit int64) ([]byte, error) {
	file, err := b.openListed(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !isListed(file, listed) {
		return nil, errSwapped
	}
	content := make([]byte, min(listed.Size(), limit))
	_, err = io.ReadFull(file, content)
	return content, err
}

// patterns are those of the folder's .gitignore, after the checkout's own if it is the top.
func (b branch) patterns() (all string) {
	names := []string{ignoreFile}
	if b.prefix == "" {
		names = []string{".git/info/exclude", ignoreFile}
	}
	for _, name := range names {
		if info, err := b.Lstat(name); err == nil && info.Mode().IsRegular() {
			if content, err := b.readListed(name, info, maxIgnore); err == nil {
				all += strings.TrimPrefix(string(content), "\ufeff") + "\n"
			}
		}
	}
	return all
}

func isGitName(name string) bool { return strings.EqualFold(name, ".git") }

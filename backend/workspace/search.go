package workspace

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/internal/text"
)

// Query looks for lines in the files below a folder. It passes over links, hidden and binary files, git's folders, and what git ignores.
type Query struct {
	// Pattern is a regular expression, in Go's syntax.
	Pattern    string `json:"pattern"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	// Path is a folder or one file, even an ignored one. Glob picks files as a line of .gitignore would, such as *.go.
	Path string `json:"path,omitempty"`
	Glob string `json:"glob,omitempty"`
	// Limit is MaxEntries if zero.
	Limit int `json:"limit,omitempty"`
}

// Matches are in the order of their paths. More is set if there are others.
type Matches struct {
	Found []Match `json:"found"`
	More  bool    `json:"more,omitempty"`
}

// Match is one line, shortened if it is long.
type Match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

const maxPattern = 4096

// Search gives the same matches however its work was shared out.
func (f *Folder) Search(ctx context.Context, query Query) (Matches, error) {
	s, err := newSearch(query)
	if err != nil {
		return Matches{}, err
	}
	top, err := f.locate(ctx, query.Path, true)
	if err != nil {
		return Matches{}, err
	}
	defer top.close()
	s.rules = top.rules
	if err := s.run(ctx, top); err != nil {
		return Matches{}, err
	}
	s.trim()
	return Matches{Found: s.found[:min(len(s.found), s.limit)], More: len(s.found) > s.limit}, nil
}

type search struct {
	finder *lineFinder
	glob   *ignores
	limit  int
	rules  *confine.Rules
	// buffers hold a *searchBuffer for each worker.
	buffers sync.Pool
	// cutoff is set once there are enough matches. No later path can add to them.
	cutoff atomic.Pointer[string]

	mu    sync.Mutex
	found []Match
}

type searchBuffer struct{ content, scratch []byte }

func newSearch(query Query) (*search, error) {
	if len(query.Pattern)+len(query.Glob) > maxPattern {
		return nil, fault.New(fault.Usage, "a search's patterns have at most %d bytes", maxPattern)
	}
	if query.IgnoreCase {
		query.Pattern = "(?i)" + query.Pattern
	}
	finder, err := newLineFinder(query.Pattern)
	if err == nil {
		_, err = path.Match(query.Glob, "")
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot search for that: %w", err)
	}
	s := &search{finder: finder, limit: bounded(query.Limit, MaxEntries), found: []Match{}}
	if s.glob = s.glob.with("", query.Glob); strings.HasPrefix(query.Glob, "!") {
		s.glob = (*ignores)(nil).with("", "*\n"+query.Glob)
	}
	s.buffers.New = func() any { return &searchBuffer{content: make([]byte, 128<<10)} }
	return s, nil
}

func (s *search) run(ctx context.Context, top *place) error {
	opened, err := top.open(top.info != nil && top.info.IsDir())
	if err != nil {
		return err
	}
	defer opened.Close()
	if !top.info.IsDir() {
		s.add(s.scan(ctx, opened, top.path(), top.info.Size()))
		return context.Cause(ctx)
	}
	var from branch
	for i, name := range top.names {
		from.Root = top.folders[i]
		from.ignores, from.prefix = from.ignores.with(from.prefix, from.patterns()), from.prefix+name+"/"
	}
	if err := top.enter(top.name(), top.info); err != nil {
		return failed(top.path(), err)
	}
	from.Root = top.parent()
	walk := treeWalk{patterns: branch.patterns, visit: func(in branch, path string, info fs.FileInfo) bool {
		if cutoff := s.cutoff.Load(); cutoff != nil && path > *cutoff || isGitName(info.Name()) || in.ignores.cover(path, info.IsDir()) {
			return false
		}
		if info.Mode().IsRegular() && info.Size() > 0 && (s.glob == nil || s.glob.cover(path, false)) && !s.rules.Hides(path, info) {
			s.file(ctx, in, path, info)
		}
		return true
	}}
	return walk.run(ctx, from)
}

func (s *search) file(ctx context.Context, in branch, path string, info fs.FileInfo) {
	file, err := in.openListed(info.Name())
	if err != nil {
		return
	}
	defer file.Close()
	// A link to a hidden file may have taken its place. Few files match, so this is asked afterwards.
	if found := s.scan(ctx, file, path, info.Size()); found != nil && isListed(file, info) {
		s.add(found)
	}
}

// scan stops at a NUL byte, or at a line of more than MaxFile.
func (s *search) scan(ctx context.Context, file *os.File, path string, size int64) (found []Match) {
	const longestShown = 500
	buffer := s.buffers.Get().(*searchBuffer)
	defer s.buffers.Put(buffer)
	held, number := 0, 1
	for size > 0 && held < MaxFile && len(found) <= s.limit && ctx.Err() == nil {
		if held == len(buffer.content) {
			buffer.content = append(buffer.content, make([]byte, held)...)
		}
		fresh := buffer.content[held : held+int(min(size, int64(len(buffer.content)-held)))]
		read, err := io.ReadFull(file, fresh)
		if size -= int64(read); err != nil {
			size = 0
		}
		if bytes.IndexByte(fresh[:read], 0) >= 0 {
			break
		}
		content := buffer.content[:held+read]
		lines, counted := content, 0
		if size > 0 {
			lines = content[:bytes.LastIndexByte(content, '\n')+1]
		}
		s.finder.find(lines, &buffer.scratch, func(at int, line []byte) bool {
			number, counted = number+bytes.Count(lines[counted:at], []byte("\n")), at
			found = append(found, Match{path, number, text.Shorten(strings.ToValidUTF8(string(line), "?"), longestShown)})
			return len(found) <= s.limit
		})
		if size > 0 {
			number += bytes.Count(lines[counted:], []byte("\n"))
			held = copy(buffer.content, content[len(lines):])
		}
	}
	return found
}

func (s *search) add(found []Match) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.found = append(s.found, found...); len(s.found) > 2*s.limit {
		s.trim()
		s.cutoff.Store(new(s.found[s.limit].Path))
	}
}

// trim keeps the first matches, and one more to show that there are others.
func (s *search) trim() {
	slices.SortFunc(s.found, func(a, b Match) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	s.found = s.found[:min(len(s.found), s.limit+1)]
}

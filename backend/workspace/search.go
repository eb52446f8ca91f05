package workspace

import (
	"bufio"
	"bytes"
	"context"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"keyward/backend/fault"
	"keyward/internal/text"
)

// Query looks for lines in the files below a folder. It passes over links, hidden and binary files, and git's folders.
type Query struct {
	// Pattern is a regular expression, in Go's syntax.
	Pattern    string `json:"pattern"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	// Path is a folder or one file, and Glob a pattern for the files' names, such as *.go.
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

// Search reads every file as Read would.
func (f *Folder) Search(ctx context.Context, query Query) (Matches, error) {
	if query.IgnoreCase {
		query.Pattern = "(?i)" + query.Pattern
	}
	pattern, err := regexp.Compile(query.Pattern)
	if err == nil {
		_, err = path.Match(query.Glob, "")
	}
	if err != nil {
		return Matches{}, fault.New(fault.Usage, "cannot search for that: %w", err)
	}
	top, err := f.locate(ctx, query.Path, true)
	if err != nil {
		return Matches{}, err
	}
	defer top.close()
	if top.info == nil {
		return Matches{}, failed(query.Path, fs.ErrNotExist)
	}
	matches, limit := Matches{Found: []Match{}}, bounded(query.Limit, MaxEntries)
	err = fs.WalkDir(f.root.FS(), top.path(), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil || err != nil:
			return context.Cause(ctx)
		case entry.IsDir() && strings.EqualFold(entry.Name(), ".git"):
			return fs.SkipDir
		}
		if named, _ := path.Match(query.Glob, entry.Name()); entry.Type().IsRegular() && (named || query.Glob == "") {
			matches.Found = append(matches.Found, f.searchFile(ctx, name, pattern, limit+1-len(matches.Found))...)
		}
		if matches.More = len(matches.Found) > limit; matches.More {
			matches.Found = matches.Found[:limit]
			return fs.SkipAll
		}
		return nil
	})
	return matches, err
}

func (f *Folder) searchFile(ctx context.Context, name string, pattern *regexp.Regexp, limit int) (found []Match) {
	const longestShown = 500
	at, err := f.locate(ctx, name, false)
	if err != nil {
		return nil
	}
	defer at.close()
	file, err := at.open(false)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, MaxFile)
	for number := 1; len(found) < limit && ctx.Err() == nil && lines.Scan() && bytes.IndexByte(lines.Bytes(), 0) < 0; number++ {
		if pattern.Match(lines.Bytes()) {
			found = append(found, Match{name, number, text.Shorten(strings.ToValidUTF8(lines.Text(), "?"), longestShown)})
		}
	}
	return found
}

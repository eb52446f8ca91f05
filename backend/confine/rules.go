package confine

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Admit resolves a Spec's folder, or says why no program may be given it.
func Admit(spec Spec) (folder string, _ error) {
	p, err := admitted(spec)
	if err != nil {
		return "", err
	}
	return p.Folder, nil
}

// Rules are what the sandbox hides and protects in a folder, for a caller that reads and writes it by itself. They also hold
// for names that are not there yet. Their paths start from the folder, have slashes, and lead through no link.
// The zero value knows the names alone.
type Rules struct {
	// hidden and protected are folded paths. What is below a protected one is protected too.
	hidden, protected map[string]bool
	// hiddenFiles know a file under any of its names.
	hiddenFiles []fs.FileInfo
	// Temporary are the files that the search came across with a TemporaryPrefix.
	Temporary []string
}

// RulesOf searches a Spec's folder, which takes about as long as find. It needs no sandbox.
func RulesOf(ctx context.Context, spec Spec) (*Rules, error) {
	p, err := admitted(spec)
	if err != nil {
		return nil, err
	}
	var settings []setting
	if !p.ReadOnly {
		settings = p.gitSettings(ctx, p.Folder)
	}
	found := survey(ctx, p.Roots, nil)
	if err := p.guard(ctx, found, findings{}, settings); err != nil {
		return nil, err
	}
	inFolder := func(paths ...[]string) map[string]bool {
		set := map[string]bool{}
		for _, path := range slices.Concat(paths...) {
			if below, err := filepath.Rel(p.Folder, path); err == nil && filepath.IsLocal(below) {
				set[folded(filepath.ToSlash(below))] = true
			}
		}
		return set
	}
	rules := &Rules{hidden: inFolder(sortedKeys(p.Masked))}
	rules.protected = inFolder(sortedKeys(p.Frozen), sortedKeys(p.Links), p.Absent, p.GitFolders)
	for _, path := range slices.Concat(p.Hidden, sortedKeys(p.Masked)) {
		if info, err := os.Stat(path); err == nil {
			rules.hiddenFiles = append(rules.hiddenFiles, info)
		}
	}
	for _, path := range found.temporary {
		if below, err := filepath.Rel(p.Folder, path); err == nil && filepath.IsLocal(below) {
			rules.Temporary = append(rules.Temporary, filepath.ToSlash(below))
		}
	}
	return rules, context.Cause(ctx)
}

// Hides reports whether a file must be neither read nor changed. info, which may be nil, finds one that has another name.
func (r *Rules) Hides(path string, info fs.FileInfo) bool {
	if path = folded(path); r.hidden[path] {
		return true
	}
	if name := path[strings.LastIndexByte(path, '/')+1:]; (surroundings{}).holdsKeys(name) {
		around := surroundings{packages: slices.ContainsFunc(strings.Split(path, "/"), holdsPackages)}
		if around.holdsKeys(name) {
			return true
		}
	}
	return info != nil && slices.ContainsFunc(r.hiddenFiles, func(hidden fs.FileInfo) bool { return os.SameFile(hidden, info) })
}

// Protects reports whether a path must not be made, changed or deleted. That is so for all of a git folder, which is git's to write.
func (r *Rules) Protects(path string) bool {
	var around surroundings
	names := strings.Split(folded(path), "/")
	for i, name := range names {
		if name == ".git" || around.isRunLater(name) || r.protected[strings.Join(names[:i+1], "/")] {
			return true
		}
		around.packages = around.packages || holdsPackages(name)
	}
	return r.protected["."]
}

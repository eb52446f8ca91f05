package confine

import (
	"os"
	"path/filepath"
	"strings"
)

// trail is the way that an absolute path leads, one name at a time.
type trail struct {
	// end is where it stops, and rest the names that are left if that is absent, or the links never end.
	end    string
	rest   []string
	absent bool
	// links are those on the way, with their targets.
	links map[string]string
}

func trailOf(path string) trail {
	const maxLinks = 40
	t := trail{end: "/", rest: strings.Split(path, "/"), links: map[string]string{}}
	for followed := 0; len(t.rest) > 0 && followed < maxLinks; {
		folder := t.end
		t.end, t.rest = filepath.Join(folder, t.rest[0]), t.rest[1:]
		info, err := os.Lstat(t.end)
		if t.absent = err != nil; t.absent {
			break
		}
		if info.Mode()&os.ModeSymlink == 0 {
			continue
		}
		target, _ := os.Readlink(t.end)
		t.links[t.end], t.end, t.rest = target, folder, append(strings.Split(target, "/"), t.rest...)
		if followed++; filepath.IsAbs(target) {
			t.end = "/"
		}
	}
	return t
}

// leadsThroughRoots is true for an absolute path whose end a program could have chosen, in this run or an earlier one.
func (g *guards) leadsThroughRoots(path string) bool {
	way := trailOf(path)
	for link := range way.links {
		if withinAny(link, g.Roots) {
			return true
		}
	}
	return withinAny(way.end, g.Roots)
}

// keepLinks has the review put back the links on the way to a path.
func (g *guards) keepLinks(path string) trail {
	way := trailOf(path)
	for link, target := range way.links {
		if withinAny(link, g.Roots) {
			g.Links[link] = target
		}
	}
	return way
}

// freeze protects what a path leads to, and the links on the way.
func (g *guards) freeze(path string) {
	way := g.keepLinks(path)
	if way.absent && withinAny(way.end, g.Roots) {
		g.Absent = append(g.Absent, filepath.Join(append([]string{way.end}, way.rest...)...))
	}
	_, masked := g.Masked[way.end]
	info, err := os.Lstat(way.end)
	if err == nil && len(way.rest) == 0 && g.isBelowRoot(way.end) && !masked && !withinAny(way.end, g.Closed) {
		g.Frozen[way.end] = identityOf(info)
	}
}

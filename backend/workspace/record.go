package workspace

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"keyward/internal/text"
)

// Changes are what a turn did to the folder. Its names are shown only as text.
type Changes struct {
	// ID names the turn, so that an undo is of what was shown.
	ID   string    `json:"id"`
	Time time.Time `json:"time" ts_type:"string"`
	// Files are the first MaxEntries by path, and More counts the rest.
	Files []FileChange `json:"files"`
	More  int          `json:"more"`
	// Git says what became of its history, and Unwatched in which folders changes are not seen. Each is a sentence, or empty.
	Git       string `json:"git"`
	Unwatched string `json:"unwatched"`
	Undone    bool   `json:"undone"`
}

// FileChange is of a file or a link, or of a folder, whose path ends in a slash.
type FileChange struct {
	Path string `json:"path"`
	// Change is added, changed or deleted.
	Change string `json:"change"`
	// Stays says why it is not undone, if it is not.
	Stays string `json:"stays,omitempty"`
}

// record has each path that a turn changed, as it was before and after.
type record struct {
	ID, Pack      string
	Time          time.Time
	Before, After nodes
	// Strays were changed by someone else, and Arrivals brought from where nothing is kept.
	Strays, Arrivals nodes
	Git, Unwatched   string
	Undone           bool
}

func compare(before, after snapshot, turn openTurn) record {
	r := record{ID: turn.ID, Pack: before.Pack, Time: time.Unix(0, turn.Began)}
	r.Before, r.After, r.Strays, r.Arrivals = nodes{}, nodes{}, nodes{}, nodes{}
	var ignored []string
	for _, all := range []nodes{before.Nodes, after.Nodes} {
		for name := range all {
			was, is := before.Nodes[name], after.Nodes[name]
			if !was.sameAs(is) && !before.isBelowUnreadable(name) && !after.isBelowUnreadable(name) {
				r.Before[name], r.After[name] = was, is
			}
		}
	}
	copied := map[[sha256.Size]byte]bool{}
	for name, was := range before.Nodes {
		if was.Kind == ignoredNode {
			ignored = append(ignored, name)
		}
		if _, changed := r.Before[name]; changed && was.Copy != (span{}) {
			copied[was.Digest] = true
		}
	}
	for name, is := range r.After {
		switch was := r.Before[name]; {
		case !is.hasContent():
		case !turn.covers(is.Stamp.Changed):
			r.Strays[name] = node{}
		case is.Stamp.Modified < turn.Began-tickOf(is.Stamp.Modified) && !copied[is.Digest] && (!was.isRead() || was.Digest != is.Digest):
			r.Arrivals[name] = node{}
		}
	}
	if slices.Sort(ignored); len(ignored) > 0 {
		named := strings.Join(ignored[:min(len(ignored), 3)], ", ")
		if len(ignored) > 3 {
			named += fmt.Sprintf(" and %d more", len(ignored)-3)
		}
		r.Unwatched = "What is inside the folders that git ignores is neither listed nor undone: " + text.Shorten(named, 300) + "."
	}
	return r
}

// stays is why a path cannot be put back, whatever it holds now.
func (r record) stays(name string) string {
	was, is := r.Before[name], r.After[name]
	_, stray := r.Strays[name]
	_, arrived := r.Arrivals[name]
	switch {
	case was.Kind == gitNode || is.Kind == gitNode:
		return "it is git's own"
	case was.Kind == ignoredNode || is.Kind == ignoredNode:
		return "git ignores it, so no copy was kept"
	case was.Kind == unreadableNode || is.Kind == unreadableNode:
		return "it could not be read"
	case stray:
		return "it was changed while none of the agent's tools ran"
	case was.hasContent() && was.Copy == span{}:
		return "no copy was kept, as it was too large or could not be read"
	case arrived:
		return "it is older than the turn, and may be the only copy of something that was moved here"
	}
	return ""
}

func (r record) paths() []string { return slices.Sorted(maps.Keys(r.Before)) }

func (r record) change(name string) FileChange {
	was, is := r.Before[name], r.After[name]
	change := FileChange{Path: name, Change: "changed", Stays: r.stays(name)}
	if was.Kind == absent {
		change.Change = "added"
	} else if is.Kind == absent {
		change.Change = "deleted"
	}
	if !was.hasContent() && !is.hasContent() {
		change.Path += "/"
	}
	return change
}

// implied are the folders that came or went with what is in them, and so need no line of their own.
func (r record) implied() map[string]bool {
	folders := map[string]bool{}
	for name := range r.Before {
		if folder := path.Dir(name); !r.Before[folder].hasContent() && !r.After[folder].hasContent() {
			folders[folder] = true
		}
	}
	return folders
}

func (r record) summary() *Changes {
	changes := &Changes{ID: r.ID, Time: r.Time, Files: []FileChange{}, Git: r.Git, Unwatched: r.Unwatched, Undone: r.Undone}
	implied := r.implied()
	for _, name := range r.paths() {
		switch {
		case implied[name]:
		case len(changes.Files) == MaxEntries:
			changes.More++
		default:
			changes.Files = append(changes.Files, r.change(name))
		}
	}
	return changes
}

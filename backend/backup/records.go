package backup

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/profile"
	"keyward/internal/text"
)

// records match the parts of a profile that a backup holds. The others are this computer's own, as its keys and seats/ are,
// or can be made again.
var records = []string{
	"agents", "agent-ids", "followed", "dropped", "exposed", "timers", "places", "pins.json", "relay-key*.json",
	"handles.json", "uses", "activity", "refused", "spending",
}

func isRecord(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return !strings.HasPrefix(path.Base(name), ".") && slices.ContainsFunc(records, func(pattern string) bool {
		matches, _ := path.Match(pattern, top) // the patterns are well formed
		return matches
	})
}

// addRecords reads each whole. The profile replaces a record or appends to it, so that is one moment of it.
func (c *creation) addRecords() error {
	home := c.install.Profile
	return fs.WalkDir(os.DirFS(home.Home), ".", func(name string, entry fs.DirEntry, err error) error {
		var content []byte
		switch {
		case err != nil || name == ".":
		case !isRecord(name) && entry.IsDir():
			return fs.SkipDir
		case isRecord(name) && entry.Type().IsRegular():
			if content, err = os.ReadFile(home.Path(name)); len(content) > maxDocument {
				err = pastLimit(name)
			} else if err == nil {
				if path.Dir(name) == "agents" {
					c.noteIfAway(profile.ParseKnown(content))
				}
				return c.document(recordsFolder+"/"+name, content)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.leaveOut(home.Path(name), err)
		}
		return nil
	})
}

// noteIfAway tells an agent that may be on a drive that is away from one that was deleted, by whether its folder went with it.
func (c *creation) noteIfAway(known *profile.Known) {
	if known == nil || len(known.Paths) == 0 || slices.ContainsFunc(known.Paths, exists) {
		return
	}
	if last := known.Paths[len(known.Paths)-1]; !exists(filepath.Dir(last)) {
		c.note("The folder of " + text.Line(last) + " is away, so that file is not in this backup.")
	}
}

// isMisplaced is true of a name that would put a folder where the profile reads a file, or the reverse.
func isMisplaced(name string) bool {
	top, rest, inFolder := strings.Cut(name, "/")
	return inFolder == strings.HasSuffix(top, ".json") || (top == "agents" && strings.Contains(rest, "/"))
}

func (r *restoration) restoreRecord(name string, content io.Reader) error {
	if !isRecord(name) || isMisplaced(name) {
		return nil
	}
	record, err := readDocument(name, content)
	if err != nil {
		return err
	}
	return r.install.Profile.AdoptRecord(localName(name), record, r.moves)
}

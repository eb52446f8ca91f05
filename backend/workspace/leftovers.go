package workspace

import (
	"context"
	"path"
	"strings"
	"time"

	"keyward/backend/confine"
)

// A file is written under this prefix and a rand.Text, beside its place, and then renamed. A kill can leave it there.
const temporaryPrefix = confine.TemporaryPrefix

func isTemporary(name string) bool {
	const length, base32 = 26, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	random, found := strings.CutPrefix(path.Base(name), temporaryPrefix)
	return found && len(random) >= length && strings.Trim(random, base32) == ""
}

// temporary is the same in each undo of a turn, so that the next finds what a killed one left.
func (r record) temporary() string { return temporaryPrefix + r.ID }

// removeLeftovers takes files out of the folder and its snapshot. One that cannot be removed stays in both.
func (f *Folder) removeLeftovers(ctx context.Context, now snapshot, isLeftover func(name string, is node) bool) {
	if f.Info().ReadOnly {
		return
	}
	for name, is := range now.Nodes {
		if !is.hasContent() || !isLeftover(name, is) {
			continue
		}
		if at, err := f.locate(ctx, name, false); err == nil {
			if at.path() == name && at.parent().Remove(at.name()) == nil {
				delete(now.Nodes, name)
			}
			at.close()
		}
	}
}

// removeAbandoned is for what no snapshot shows: behind a relay, or in a folder that git ignores. A newer file may be
// another Keyward's, which is still writing it.
func (f *Folder) removeAbandoned(rules *confine.Rules) {
	if f.Info().ReadOnly {
		return
	}
	for _, name := range rules.Temporary {
		if info, err := f.root.Lstat(name); err == nil && isTemporary(name) && time.Since(info.ModTime()) > time.Minute {
			_ = f.root.Remove(name) // the next search tries again
		}
	}
}

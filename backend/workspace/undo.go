package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"keyward/backend/fault"
	"keyward/backend/receipt"
	"keyward/internal/text"
)

// Undone is what an undo did.
type Undone struct {
	// Restored counts the paths that are as they were before the turn.
	Restored int `json:"restored"`
	// Left are the first MaxEntries of those that are not, each with its reason, and More counts the rest.
	Left []FileChange `json:"left"`
	More int          `json:"more"`
	Git  string       `json:"git"`
}

// IsHere is true if the agent has a folder on this computer, where its changes are followed.
func (s *Session) IsHere() bool {
	_, grant, err := s.granted()
	return err == nil && grant.Kind != receipt.Client
}

func (s *Session) store() (store, error) {
	state, grant, err := s.granted()
	if err != nil {
		return store{}, err
	}
	if grant.Kind == receipt.Client {
		return store{}, errElsewhere()
	}
	return storeOf(state)
}

// LastChanges are those of the latest turn that made any, or nil. It opens the folder only after a turn was killed.
func (s *Session) LastChanges(ctx context.Context) (*Changes, error) {
	kept, err := s.store()
	if err != nil {
		return nil, err
	}
	if kept.sizeOf(openFile) > 0 {
		if unlock, running := s.Agent.Source.Profile.LockRun(s.Agent.Source.Path); running == nil {
			defer unlock()
			if err := s.useFolder(ctx, List, kept.finishKilled); err != nil {
				return nil, err
			}
		}
	}
	if last, found := load[record](kept, lastFile); found {
		return last.summary(), nil
	}
	return nil, nil
}

func (s store) recordOf(id string) (record, error) {
	last, found := load[record](s, lastFile)
	if !found || last.ID != id {
		return last, fault.New(fault.Failed, "these are no longer the agent's latest changes").WithCode(fault.Changed).
			WithHint("Look at them again.")
	}
	return last, nil
}

// Diffs gives the unified difference for each of some paths of a turn's Changes.
func (s *Session) Diffs(id string, paths ...string) ([]string, error) {
	kept, err := s.store()
	if err != nil {
		return nil, err
	}
	last, err := kept.recordOf(id)
	if err != nil {
		return nil, err
	}
	var diffs []string
	for _, name := range paths {
		diffs = append(diffs, kept.diff(last, name))
	}
	return diffs, nil
}

// diff is empty for a folder.
func (s store) diff(last record, name string) string {
	const maxDiff = 256 << 10
	was, is := last.Before[name], last.After[name]
	before, lostBefore := s.content(last.Pack, was)
	after, lostAfter := s.content(last.Pack, is)
	if lostBefore != nil || lostAfter != nil {
		return fmt.Sprintf("(%s: no copy was kept to compare)\n", text.Line(name))
	}
	if slices.Contains(after, 0) {
		return fmt.Sprintf("(%s: %d bytes that are not text)\n", text.Line(name), len(after))
	}
	var mode string
	if was.hasContent() && is.hasContent() && was.Stamp.Mode != is.Stamp.Mode || is.Kind == linkNode && was.Kind == absent {
		mode = fmt.Sprintf("(%s: its mode is now %s)\n", text.Line(name), is.Stamp.Mode)
	}
	return mode + text.Shorten(Diff(name, before, after), maxDiff)
}

// Undo puts back what a turn changed, but for what has changed again since. After a kill it can be run again.
// Its caller holds the agent's run lock.
func (s *Session) Undo(ctx context.Context, id string) (undone Undone, err error) {
	kept, err := s.store()
	if err != nil {
		return undone, err
	}
	err = s.useFolder(ctx, Write, func(ctx context.Context, folder *Folder) error {
		if err := kept.finishKilled(ctx, folder); err != nil {
			return err
		}
		last, err := kept.recordOf(id)
		if err != nil {
			return err
		}
		if undone, err = (undoing{folder, kept, last}).run(ctx); err != nil {
			return err
		}
		if s.Undid != nil {
			if err := s.Undid(undone); err != nil {
				return err
			}
		}
		last.Undone = true
		return kept.save(lastFile, last)
	})
	return undone, err
}

type undoing struct {
	folder *Folder
	store  store
	record
}

var errChangedSince = errors.New("it was changed after the turn")

// run first clears, from the deepest path up, and then restores, from the top down.
func (u undoing) run(ctx context.Context) (Undone, error) {
	paths, left := u.paths(), map[string]string{}
	attempt := func(name string, step func(*place, node, node) error) {
		if left[name] = u.stays(name); left[name] == "" {
			if err := u.at(ctx, name, step); err != nil {
				left[name] = err.Error()
			}
		}
	}
	for _, name := range slices.Backward(paths) {
		if isInTheWay(u.Before[name], u.After[name]) {
			attempt(name, u.clear)
		}
	}
	for _, name := range paths {
		if left[name] == "" && u.Before[name].Kind != absent {
			attempt(name, u.restore)
		}
	}
	undone, implied := Undone{Left: []FileChange{}, Git: u.Git}, u.implied()
	for _, name := range paths {
		switch change := u.change(name); {
		case implied[name]:
		case left[name] == "":
			undone.Restored++
		case len(undone.Left) == MaxEntries:
			undone.More++
		default:
			change.Stays = left[name]
			undone.Left = append(undone.Left, change)
		}
	}
	return undone, context.Cause(ctx)
}

// at runs a step on a path that is not as it was before the turn. It follows no link, even inside the folder.
func (u undoing) at(ctx context.Context, name string, step func(at *place, was, now node) error) error {
	at, err := u.folder.locate(ctx, name, false)
	if err != nil || at.path() != name {
		if err == nil {
			at.close()
		}
		return errors.New("its folder was replaced, or cannot be opened")
	}
	defer at.close()
	_ = at.parent().Remove(u.temporary()) // it is there only after a kill
	if at.requireVisible() != nil {
		return errors.New("it is now a hidden file")
	}
	was, is, now := u.Before[name], u.After[name], node{}
	if at.info != nil {
		now = node{Kind: kindOf(at.info), Stamp: stampOf(at.info)}
		if now.hasContent() && at.info.Size() <= MaxFile {
			now.read(branch{Root: at.parent()}, at.info)
		}
	}
	switch {
	case at.info != nil && now.Kind == absent:
		return errChangedSince
	case now.sameAs(was):
		return nil
	case now.sameAs(is), now.Kind == absent && isInTheWay(was, is):
		return step(at, was, now)
	}
	return errChangedSince
}

// isInTheWay is true of what cannot be replaced in one step.
func isInTheWay(was, is node) bool {
	return is.Kind != absent && (!was.hasContent() || !is.hasContent())
}

func (u undoing) clear(at *place, was, now node) error {
	if now.Kind == absent {
		return nil
	}
	if _, err := u.store.content(u.Pack, was); err != nil {
		return err
	}
	err := at.parent().Remove(at.name())
	if errors.Is(err, fs.ErrExist) {
		return errors.New("it holds other files")
	}
	return err
}

func (u undoing) restore(at *place, was, _ node) error {
	content, err := u.store.content(u.Pack, was)
	switch {
	case err != nil:
		return err
	case len(at.folders) < len(at.names):
		return errors.New("its folder is gone")
	case at.isInGitFolder():
		return errors.New("it is git's own")
	case was.Kind == folderNode:
		return at.parent().Mkdir(at.name(), was.Stamp.Mode.Perm()|0o700)
	case was.Kind == linkNode:
		return replaceWithLink(at.parent(), at.name(), string(content), u.temporary())
	}
	at.info = withMode{mode: was.Stamp.Mode}
	return at.replace(content, u.temporary())
}

// withMode is all that replace asks of a former file.
type withMode struct {
	fs.FileInfo
	mode fs.FileMode
}

func (w withMode) Mode() fs.FileMode { return w.mode }

func replaceWithLink(folder *os.Root, name, target, temporary string) error {
	err := folder.Symlink(target, temporary)
	if err == nil {
		if err = folder.Rename(temporary, name); err != nil {
			_ = folder.Remove(temporary)
		}
	}
	return err
}

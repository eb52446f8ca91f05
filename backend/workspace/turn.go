package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
	"time"

	"keyward/backend/confine"
	"keyward/backend/fault"
)

// Turn finds what one turn of an agent changes in its folder, by comparing the folder before and after. It runs no git.
// Its caller holds the agent's run lock.
type Turn struct {
	session *Session

	mu sync.Mutex
	// begun is set at the first step that could change anything, so a turn that only talks costs nothing.
	begun  bool
	folder string
	store  store
	before snapshot
	open   openTurn
	failed error
}

// openTurn lets a turn that was killed be looked at later.
type openTurn struct {
	ID    string
	Began int64
	Head  confine.Head
	// Steps are the times between which its tools ran. What changed at other times was changed by someone else.
	Steps [][2]int64

	killed bool
}

// local is a Workspace on this computer.
type local interface{ local() *Folder }

func (f *Folder) local() *Folder { return f }

// BeginTurn must come before the session is used. Call End when done.
func (s *Session) BeginTurn() *Turn {
	t := &Turn{session: s}
	s.Changing = t.step
	return t
}

func (t *Turn) step(ctx context.Context, opened Workspace) (done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	here, isLocal := opened.(local)
	if isLocal && !t.begun {
		t.failed = t.begin(ctx, here.local())
		t.begun = t.failed == nil || ctx.Err() == nil
	}
	if !isLocal || t.failed != nil {
		return func() {}
	}
	// The step's end is kept a little ahead of the clock, in case Keyward is killed.
	const beat = time.Second
	at := len(t.open.Steps)
	t.open.Steps = append(t.open.Steps, [2]int64{time.Now().UnixNano()})
	endIn := func(ahead time.Duration) {
		t.open.Steps[at][1] = time.Now().Add(ahead).UnixNano()
		_ = t.store.save(openFile, t.open) // End needs only what is in memory
	}
	endIn(2 * beat)
	ended := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for ticks, ahead := time.Tick(beat), 2*beat; ahead > 0; {
			select {
			case <-ticks:
			case <-ended:
				ahead = 0
			}
			t.mu.Lock()
			endIn(ahead)
			t.mu.Unlock()
		}
	})
	return func() {
		close(ended)
		beating.Wait()
	}
}

func (t *Turn) begin(ctx context.Context, folder *Folder) error {
	state, err := t.session.Agent.State()
	if err != nil {
		return err
	}
	if t.store, err = storeOf(state); err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(t.store.folder, 0o700), t.store.finishKilled(ctx, folder)); err != nil {
		return err
	}
	t.folder = folder.Info().Folder
	t.open = openTurn{ID: rand.Text(), Began: time.Now().UnixNano(), Head: confine.HeadOf(t.folder)}
	t.before, err = t.store.refresh(ctx, folder)
	return err
}

// refresh brings the stored snapshot up to date, and deletes the packs that nothing needs.
func (s store) refresh(ctx context.Context, folder *Folder) (snapshot, error) {
	const leastWaste = 64 << 20
	earlier, found := load[snapshot](s, beforeFile)
	var used int64
	for _, n := range earlier.Nodes {
		used += n.Copy.Length
	}
	if waste := s.sizeOf(earlier.Pack) - used; !found || waste < 0 || waste > max(leastWaste, used/4) {
		earlier, used = snapshot{Pack: rand.Text()}, 0
	}
	last, _ := load[record](s, lastFile)
	needed := []string{lastFile, last.Pack}
	if earlier.Nodes != nil {
		needed = append(needed, beforeFile, earlier.Pack)
	}
	if err := keepOnly(s.folder, needed...); err != nil {
		return snapshot{}, err
	}
	now, err := s.scan(ctx, folder, earlier, maxKept-used, false)
	if last.ID != "" {
		folder.removeLeftovers(ctx, now, func(name string, _ node) bool { return path.Base(name) == last.temporary() })
	}
	if err == nil && (earlier.Nodes == nil || !maps.Equal(now.Nodes, earlier.Nodes) || !maps.Equal(now.Patterns, earlier.Patterns)) {
		err = s.save(beforeFile, now)
	}
	if err != nil {
		_ = keepOnly(s.folder, needed...) // the disk may be full
	}
	return now, err
}

func (s store) scan(ctx context.Context, folder *Folder, earlier snapshot, room int64, samePatterns bool) (snapshot, error) {
	into, err := s.openPack(earlier.Pack, room)
	if err != nil {
		return snapshot{}, err
	}
	now, err := folder.scan(ctx, earlier, into, samePatterns)
	return now, cmp.Or(err, into.close())
}

// End gives what the turn changed, or nil. It also works after the turn was stopped.
func (t *Turn) End(ctx context.Context) (changes *Changes, err error) {
	if t.session.Changing = nil; !t.begun {
		return nil, nil
	}
	if err = t.failed; err == nil {
		err = t.session.useFolder(context.WithoutCancel(ctx), List, func(ctx context.Context, folder *Folder) (err error) {
			if folder.Info().Folder != t.folder {
				return errors.New("the workspace was replaced meanwhile")
			}
			changes, err = t.store.finish(ctx, folder, t.before, t.open)
			return err
		})
	}
	return changes, err
}

func (s *Session) useFolder(ctx context.Context, operation Operation, call func(context.Context, *Folder) error) error {
	return s.Use(ctx, operation, func(ctx context.Context, opened Workspace) error {
		if here, isLocal := opened.(local); isLocal {
			return call(ctx, here.local())
		}
		return errElsewhere()
	})
}

func errElsewhere() error {
	return fault.New(fault.Refused, "the workspace is on the relay's computer, where Keyward keeps no list of changes and no copies").
		WithHint("Use git there to see or undo what the agent did.")
}

func (s store) finishKilled(ctx context.Context, folder *Folder) error {
	open, killed := load[openTurn](s, openFile)
	if !killed {
		return nil
	}
	before, found := load[snapshot](s, beforeFile)
	if !found {
		return os.Remove(s.path(openFile))
	}
	open.killed = true
	_, err := s.finish(ctx, folder, before, open)
	return err
}

// finish leaves the earlier record if nothing changed.
func (s store) finish(ctx context.Context, folder *Folder, before snapshot, open openTurn) (changes *Changes, _ error) {
	after, err := s.scan(ctx, folder, before, maxKeptAfter, true)
	if err != nil {
		return nil, err
	}
	if open.killed {
		folder.removeLeftovers(ctx, after, func(name string, is node) bool {
			return isTemporary(name) && before.Nodes[name].Kind == absent && open.covers(is.Stamp.Changed)
		})
	}
	made := compare(before, after, open)
	if head := confine.HeadOf(folder.Info().Folder); head != open.Head {
		made.Git = describeHeads(open.Head, head)
	}
	if len(made.Before) > 0 || made.Git != "" {
		if err := s.save(lastFile, made); err != nil {
			return nil, err
		}
		changes = made.summary()
	}
	return changes, os.RemoveAll(s.path(openFile))
}

// covers reports whether the turn's tools may have made a change with this time.
func (o openTurn) covers(changed int64) bool {
	tick := tickOf(changed)
	// A file keeps its old time when its folder is renamed.
	return changed < o.Began ||
		slices.ContainsFunc(o.Steps, func(step [2]int64) bool { return step[0]-tick <= changed && changed <= step[1] })
}

// tickOf is how far a file's time may lag behind the clock.
func tickOf(fileTime int64) int64 {
	if fileTime%int64(time.Second) == 0 {
		return int64(coarsestTick)
	}
	return int64(20 * time.Millisecond)
}

func describeHeads(before, after confine.Head) string {
	const stays = " Undoing changes files only, and leaves git's history and index as they are."
	switch {
	case before.Commit == "" || after.Commit == "":
		return "Git's history was begun, replaced or deleted." + stays
	case before.Branch != after.Branch:
		return fmt.Sprintf("Git went from %s to %s.", before, after) + stays
	}
	return fmt.Sprintf("Git moved from %s to %.10s.%s If nothing was pushed, `git reset %.10s` takes that back too.",
		before, after.Commit, stays, before.Commit)
}

package custody

import (
	"context"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/profile"
)

// Access is who writes an agent file. Every write goes through enter, which judges the
// file inside the transaction. Nothing outside this file opens an agent for writing.
type Access struct {
	Install *profile.Install
	// Lock is the file's lock key, if it has one.
	Lock *envelope.LockKey
	// daemon is set for one without the phrase, whose Install may be nil.
	daemon *Source
}

// Access edits the file with the keys that this state was opened with.
func (s *State) Access() Access {
	if s.Headless {
		return Access{Install: s.Install, daemon: new(s.Source())}
	}
	return Access{Install: s.Install, Lock: s.Keys.Lock}
}

func (a Access) home() *profile.Profile {
	if a.daemon != nil {
		return a.daemon.Profile
	}
	return a.Install.Profile
}

// unlock opens what this writer's keys open, and compares the file with its receipt.
func (a Access) unlock(state *State) error {
	if a.daemon != nil {
		return a.daemon.admitHeadless(state)
	}
	return state.Unlock(a.Lock)
}

func (a Access) judge(path string, snapshot *adf.Snapshot) (*State, error) {
	state, err := survey(a.Install, path, snapshot)
	if err == nil {
		err = a.unlock(state)
	}
	return state, err
}

// enter begins a write. An import or a revocation may have come while this process waited for the file.
func (a Access) enter(path string, snapshot *adf.Snapshot, reader *adf.Reader) (state *State, err error) {
	if a.daemon == nil {
		if a.Install, err = a.Install.Refresh(); err != nil {
			return nil, err
		}
	}
	if state, err = a.judge(path, snapshot); err == nil {
		reader.UseSealing(state.Sealing())
	}
	return state, err
}

// Update reads a file again inside a transaction, lets change edit it, and
// returns the new state. change must itself check that the file may be changed.
func (a Access) Update(path string, change func(*Edit) error) (*State, Report, error) {
	resolved, err := adf.Resolve(path)
	if err != nil {
		return nil, Report{}, err
	}
	unlock, err := a.home().LockAgent(resolved, true)
	if err != nil {
		return nil, Report{}, err
	}
	defer unlock()
	return a.edit(resolved, change, func(write func(*adf.Tx) error) (adf.Outcome, error) { return adf.Update(resolved, write) })
}

// Create is Update for a new, blank agent.
func (a Access) Create(path, name string, change func(*Edit) error) (*State, Report, error) {
	return a.edit(path, change, func(write func(*adf.Tx) error) (adf.Outcome, error) {
		return adf.Outcome{}, adf.Create(path, name, write)
	})
}

// Export is Update on a new copy of a file. change sees it as the source.
func (a Access) Export(ctx context.Context, source, target string, change func(*Edit) error) (*State, Report, error) {
	if a.daemon != nil {
		return nil, Report{}, a.daemon.Headless.cannotApprove()
	}
	unlock, err := a.home().LockAgent(source, false)
	if err != nil {
		return nil, Report{}, err
	}
	defer unlock()
	return a.edit(source, func(e *Edit) error {
		err := change(e)
		e.Path = target
		return err
	}, func(write func(*adf.Tx) error) (adf.Outcome, error) {
		return adf.Outcome{}, adf.ExportContext(ctx, source, target, write)
	})
}

func (a Access) edit(
	path string, change func(*Edit) error, transact func(func(*adf.Tx) error) (adf.Outcome, error),
) (*State, Report, error) {
	var edit *Edit
	outcome, err := transact(func(tx *adf.Tx) error {
		state, err := a.enter(path, tx.Snapshot, tx.Reader())
		if err != nil {
			return err
		}
		edit = beginEdit(state, tx)
		if err := change(edit); err != nil {
			return err
		}
		return edit.finish()
	})
	if err == nil {
		err = edit.committed(outcome)
	}
	if err != nil {
		return nil, Report{}, err
	}
	return edit.State, edit.Report, nil
}

// Receive makes a change that its owner has signed on another computer, and so needs no key. change applies it.
func Receive(path string, change func(*adf.Tx) error) (adf.Outcome, error) {
	return adf.Update(path, func(tx *adf.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		state, err := survey(nil, path, tx.Snapshot)
		if err != nil {
			return err
		}
		tx.Reader().UseSealing(state.Sealing())
		return state.requireOwnersReceipt()
	})
}

// Content keeps an agent open for a run of writes to the parts that no receipt covers:
// messages, the conversation and the log. One goroutine uses it.
type Content struct {
	source  Source
	session *adf.Session
	// judged holds until another connection writes, or the settings change.
	judged *State
	under  *profile.Identity
}

// OpenContent opens the file, which is judged at the first write.
func (s Source) OpenContent() (*Content, error) {
	session, err := adf.OpenSession(s.Path)
	if err != nil {
		return nil, err
	}
	return &Content{source: s, session: session}, nil
}

// Write commits durably or not at all, and only if the agent may be used.
func (c *Content) Write(do func(*State, *adf.Work) error) error {
	return c.session.Transact(func(work *adf.Work) error {
		settings, err := c.source.Profile.Settings()
		if err == nil && (work.Changed || c.judged == nil || settings.Identity != c.under) {
			c.under = settings.Identity
			c.judged, err = c.enter(work)
		}
		if err != nil {
			return err
		}
		return do(c.judged, work)
	})
}

func (c *Content) enter(work *adf.Work) (*State, error) {
	access, err := c.source.access()
	if err != nil {
		return nil, err
	}
	snapshot, err := work.Snapshot()
	if err != nil {
		return nil, err
	}
	return usable(access.enter(c.source.Path, snapshot, work.Reader))
}

// Replaced reports whether the path no longer names the file that is open.
func (c *Content) Replaced() bool { return c.session.Replaced() }

// Close leaves nothing beside the file.
func (c *Content) Close() {
	// Only the last to close the file can remove its log, and a reader never does.
	defer c.source.Profile.ExcludeReaders(c.source.Path)()
	c.session.Close()
}

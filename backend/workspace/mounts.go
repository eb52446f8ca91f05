package workspace

import (
	"context"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/private"
	"keyward/backend/receipt"
	"keyward/backend/workspace/cryfs"
)

// mounts are this process's, by folder. Mounting takes seconds, so one lasts until its agent is locked, or someone else wants it.
var mounts struct {
	sync.Mutex
	byFolder map[string]*mount
}

type mount struct {
	key *private.Key
	// ready closes once it is mounted or has failed, and gone once it is off the list.
	ready, gone chan struct{}
	// alive ends before it is unmounted, and says why.
	alive context.Context
	end   context.CancelCauseFunc
	// calls and sessions are guarded by mounts.
	calls    int
	sessions map[*Session]bool
}

// hold keeps an encrypted workspace mounted for one call, whose context ends if the agent is locked.
func (s *Session) hold(ctx context.Context) (_ context.Context, release func(), _ error) {
	state, grant, err := s.granted()
	switch {
	case err != nil || grant.Kind != receipt.Managed:
		return ctx, func() {}, nil //nolint:nilerr // the call finds the error too
	case !grant.Encrypted && cryfs.Folder(grant.Folder).Settled(false):
		return ctx, func() {}, nil
	case !grant.Encrypted:
		return ctx, func() {}, convert(ctx, s.Agent.Source)
	}
	if err := state.RequireRunnable(); err != nil {
		return nil, nil, err
	}
	if _, err := passwordOf(state, grant.Folder); err != nil {
		return nil, nil, err
	}
	m, err := s.join(ctx, state, grant)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(m.alive, func() { cancel(context.Cause(m.alive)) })
	return ctx, func() {
		stop()
		cancel(nil)
		m.leave()
	}, nil
}

func (s *Session) join(ctx context.Context, state *custody.State, grant receipt.Workspace) (*mount, error) {
	for {
		mounts.Lock()
		m := mounts.byFolder[grant.Folder]
		isNew := m == nil
		if isNew {
			m = newMount(s.Agent.Source, state.PrivateKey(), grant)
		}
		awaited, joins := m.gone, m.alive.Err() == nil && (isNew || !m.key.IsZero())
		if joins {
			awaited, m.sessions[s] = m.ready, true
			m.calls++
		}
		mounts.Unlock()
		select {
		case <-awaited:
		case <-ctx.Done():
		}
		err := context.Cause(ctx)
		if joins && err == nil {
			if err = context.Cause(m.alive); err == nil {
				return m, nil
			}
		}
		if joins {
			m.leave()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (m *mount) leave() {
	mounts.Lock()
	defer mounts.Unlock()
	m.calls--
}

// newMount is called with mounts locked.
func newMount(source custody.Source, key *private.Key, grant receipt.Workspace) *mount {
	m := &mount{key: key, ready: make(chan struct{}), gone: make(chan struct{}), sessions: map[*Session]bool{}}
	m.alive, m.end = context.WithCancelCause(context.Background())
	if mounts.byFolder == nil {
		mounts.byFolder = map[string]*mount{}
	}
	mounts.byFolder[grant.Folder] = m
	ready := sync.OnceFunc(func() { close(m.ready) })
	go m.endAtLock()
	go func() {
		m.end(m.serve(source, grant, ready))
		ready()
		mounts.Lock()
		defer mounts.Unlock()
		delete(mounts.byFolder, grant.Folder)
		close(m.gone)
	}()
	return m
}

// endAtLock follows the key itself, which a lock, the idle limit and a lost relay all overwrite.
func (m *mount) endAtLock() {
	for ; m.alive.Err() == nil; time.Sleep(cryfs.Poll) {
		if m.key.IsZero() {
			m.end(private.ErrLocked())
		}
	}
}

func (m *mount) serve(source custody.Source, grant receipt.Workspace, ready func()) error {
	claimed, state, err := claimSettled(m.alive, source, grant)
	if err != nil {
		return err
	}
	defer claimed.Release()
	password, err := passwordOf(state, grant.Folder)
	if err != nil {
		return err
	}
	mounted, err := claimed.Mount(m.alive, password)
	if err != nil {
		return err
	}
	ready()
	for ticks, over := time.Tick(cryfs.Poll), false; !over; <-ticks {
		select {
		case <-mounted.Gone():
			m.end(fault.New(fault.Failed, "the encrypted workspace was unmounted from outside, or CryFS has ended"))
		default:
		}
		wanted := claimed.Wanted()
		// No call is left when the mount goes, so none can reach the bare mount point.
		mounts.Lock()
		if m.calls == 0 && wanted {
			m.end(nil)
		}
		over = m.calls == 0 && m.alive.Err() != nil
		mounts.Unlock()
	}
	for session := range m.sessions {
		_ = session.Close() // it opens the folder again at its next call
	}
	return mounted.Unmount()
}

// Unmount ends this process's mounts, and returns when they are gone. They would also go by themselves, just after its end.
func Unmount() {
	mounts.Lock()
	var going []chan struct{}
	for _, m := range mounts.byFolder {
		m.end(private.ErrLocked())
		going = append(going, m.gone)
	}
	mounts.Unlock()
	for _, gone := range going {
		<-gone
	}
}

// NeedsMount reports whether Mount would take its seconds.
func (s *Session) NeedsMount() bool {
	_, grant, _ := s.granted() // Mount finds the error too
	return grant.Encrypted && !cryfs.IsMounted(grant.Folder)
}

// Mount comes before a run, which must not go on without its encrypted workspace. It does nothing for any other.
func (s *Session) Mount(ctx context.Context) error {
	_, release, err := s.hold(ctx)
	if err == nil {
		release()
	}
	return err
}

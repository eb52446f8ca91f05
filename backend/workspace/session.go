package workspace

import (
	"context"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/internal/live"
	"keyward/backend/network/checklist"
	"keyward/backend/receipt"
)

// watchEvery is how soon a withdrawn grant ends a command.
const watchEvery = 200 * time.Millisecond

// Session is an agent's workspace for one run. It is safe for concurrent use once its fields are set. Call Close when done.
type Session struct {
	Agent *live.Agent
	// Hidden are files to hide beside the agent's own.
	Hidden []string
	// Relay opens the folder that the owner's relay offers to an agent. It is nil where no relay can connect.
	Relay func(context.Context, *custody.State) (Workspace, error)
	// Changing, if set, is called before each call that may change the folder, and returns what to call after it.
	Changing func(context.Context, Workspace) (done func())
	// Undid, if set, is called before an undo counts as done, so that a kill leaves it to be called again.
	Undid func(Undone) error

	mu     sync.Mutex
	grant  receipt.Workspace
	opened Workspace
}

// NewSession is for a caller that does not follow the agent yet.
func NewSession(source custody.Source) *Session { return &Session{Agent: live.Of(source)} }

// granted reads the agent as it is now.
func (s *Session) granted() (*custody.State, receipt.Workspace, error) {
	state, err := s.Agent.State()
	if err != nil {
		return nil, receipt.Workspace{}, err
	}
	seat := state.Seat()
	if seat.Workspace.Kind == "" {
		return nil, receipt.Workspace{}, noWorkspace()
	}
	return state, seat.Workspace, nil
}

func noWorkspace() error {
	return fault.New(fault.Failed, "the agent has no workspace on this computer").WithCode(fault.NotFound).
		WithCure("give it one", "workspace add", "FILE", "DIR")
}

// Use runs one call on the workspace that is granted now, which it opens if need be. The call's context ends when that grant does.
func (s *Session) Use(ctx context.Context, operation Operation, call func(context.Context, Workspace) error) error {
	ctx, release, err := s.hold(ctx)
	if err != nil {
		return err
	}
	defer release()
	opened, grant, err := s.current(ctx)
	if err != nil {
		return err
	}
	// A relay sets its own limits, and the grant can only narrow them.
	for _, limits := range []Info{InfoOf(grant), opened.Info()} {
		if err := limits.Allow(operation); err != nil {
			return err
		}
	}
	if operation == Exec && grant.ReadOnly && !opened.Info().ReadOnly {
		return fault.New(fault.Refused, "the workspace is read-only, and this shell could write").WithCode(fault.ReadOnly)
	}
	if operation == Exec && !opened.Info().Sandboxed && checklist.PublicMode(s.Agent.Source.Profile) {
		return fault.New(fault.Refused, "public mode refuses a shell that has no sandbox")
	}
	ctx, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer end(nil)
	watching.Go(func() { end(s.awaitWithdrawal(ctx, grant)) })
	if s.Changing != nil && !grant.ReadOnly && operation != List && operation != Read && operation != Search {
		defer s.Changing(ctx, opened)()
	}
	return call(ctx, opened)
}

func (s *Session) awaitWithdrawal(ctx context.Context, grant receipt.Workspace) error {
	for ticks := time.Tick(watchEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		// A file that is only busy is no reason.
		switch state, err := s.Agent.State(); {
		case err != nil && fault.Is(err, fault.InUse):
		case err != nil:
			return fault.New(fault.From(err).Kind, "the command was ended, since %w", err)
		case state.Seat().Workspace != grant:
			return fault.New(fault.Refused, "the command was ended, since the owner withdrew or changed the workspace")
		}
	}
}

func (s *Session) current(ctx context.Context) (Workspace, receipt.Workspace, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	state, grant, err := s.granted()
	if err != nil || grant != s.grant {
		_ = s.release() // its grant is gone either way
	}
	if err == nil && s.opened == nil {
		s.opened, err = s.open(ctx, state, grant)
		s.grant = grant
	}
	return s.opened, grant, err
}

func (s *Session) release() error {
	opened := s.opened
	if s.opened = nil; opened == nil {
		return nil
	}
	return opened.Close()
}

// Close lets go of the workspace. A later call opens it again.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.release()
}

package relay

import (
	"context"
	"time"

	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/workspace"
	"keyward/backend/workspace/screen"
)

// screenIdle is how long a screen outlasts the agent's last action.
const screenIdle = 30 * time.Minute

// Screen acts on the virtual screen that the owner's relay shares with an agent. The picture is as the relay sent it.
func (o *Offers) Screen(ctx context.Context, agent *custody.State, action screen.Action) (picture screen.Picture, _ error) {
	folder, err := o.open(ctx, agent)
	if err == nil {
		err = folder.call(ctx, screenCall, action, &picture, workspace.Streams{})
	}
	return picture, err
}

// sharedScreen is a folder's virtual screen. It starts at the first action, and only the holder of turn may touch it.
type sharedScreen struct {
	turn    chan struct{}
	virtual *screen.Virtual
	idle    *time.Timer
}

// act knows only a virtual screen, so no call can reach the real one.
func (f *folder) act(ctx context.Context, action screen.Action) (screen.Picture, error) {
	if !f.Screen {
		return screen.Picture{}, fault.New(fault.Refused, "the owner's relay shares no screen")
	}
	s := &f.screen
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return screen.Picture{}, ctx.Err()
	}
	if err := s.start(ctx, f.screenSpec()); err != nil {
		return screen.Picture{}, err
	}
	s.idle.Reset(screenIdle)
	picture, err := s.virtual.Do(ctx, action)
	if ctx.Err() != nil {
		s.end()
	}
	return picture, err
}

// screenSpec shows the screen's programs no more than the shell sees.
func (f *folder) screenSpec() confine.Spec {
	spec := confine.Spec{Profile: f.options.Profile, Hidden: f.options.Hidden}
	if f.Shell {
		spec.Folder = f.Folder
	}
	return spec
}

// start does nothing while the screen runs.
func (s *sharedScreen) start(ctx context.Context, spec confine.Spec) (err error) {
	if s.virtual != nil {
		select {
		case <-s.virtual.Done():
			s.end()
		default:
			return nil
		}
	}
	if s.virtual, err = screen.StartVirtual(ctx, spec); err == nil {
		s.idle = time.AfterFunc(screenIdle, s.close)
	}
	return err
}

func (s *sharedScreen) end() {
	if s.virtual != nil {
		s.idle.Stop()
		s.virtual.Close()
		s.virtual = nil
	}
}

// close returns when the screen's programs have ended.
func (s *sharedScreen) close() {
	s.turn <- struct{}{}
	s.end()
	<-s.turn
}

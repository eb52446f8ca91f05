package runner

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"keyward/backend/agent"
	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/runner/tools"
	"keyward/backend/workspace/screen"
)

// screenIdle is how long a virtual screen outlasts the agent's last use of it.
const screenIdle = 30 * time.Minute

// screens is what a Runner keeps of the agent's screen.
type screens struct {
	// opening is held while one is opened or closed.
	opening sync.Mutex
	open    atomic.Pointer[openScreen]
	// agreed says that the owner answered for the conversation, to this Runner. No file can say so, and so none can skip the question.
	agreed atomic.Bool
}

type endingScreen interface {
	screen.Screen
	Done() <-chan struct{}
}

// openScreen is a virtual one, which outlasts a run, or the real one, which does not.
type openScreen struct {
	endingScreen
	seat receipt.Seat
	idle *time.Timer
}

// display is one run's use of the screen that was granted when it began.
type display struct {
	*run
	seat receipt.Seat
}

func (r *run) addScreen(state *custody.State) {
	seat := state.Seat()
	if seat.Screen != receipt.RealScreen {
		r.screens.agreed.Store(false)
	}
	r.box.Tools = slices.DeleteFunc(r.box.Tools, func(tool tools.Tool) bool { return tool.Name == tools.ScreenTool })
	if seat.Screen == receipt.VirtualScreen || seat.Screen == receipt.RealScreen {
		r.box.Tools = append(r.box.Tools, tools.OfScreen(seat.Screen, display{r, seat}))
	}
}

// holds says why a seat is no longer the agent's to use.
func (r *Runner) holds(seat receipt.Seat) (*custody.State, error) {
	state, err := r.State()
	if err == nil {
		err = state.RequireRunnable()
	}
	if err == nil && state.Seat() != seat {
		err = fault.New(fault.Refused, "the owner has withdrawn or changed the screen or the workspace")
	}
	return state, err
}

// Admit asks again in a turn that a timer or a message began, when the owner may be away.
func (d display) Admit() (ask bool, _ error) {
	state, err := d.holds(d.seat)
	switch {
	case err != nil || d.seat.Screen != receipt.RealScreen:
		return false, err
	case !d.Foreground || d.seat.ID == receipt.RelaySeat:
		return false, fault.New(fault.Refused, "the real screen is only for an agent that its owner runs at that screen, not a daemon's")
	case !slices.Contains(d.grants(state).Tools, tools.RealScreenGrant):
		d.screens.agreed.Store(false)
	}
	return !d.screens.agreed.Load() || d.by != byOwner, screen.CheckReal()
}

func (d display) Do(ctx context.Context, action screen.Action) (screen.Picture, error) {
	state, err := d.holds(d.seat)
	if err != nil {
		return screen.Picture{}, err
	}
	if d.seat.ID == receipt.RelaySeat {
		return d.doOverRelay(ctx, state, action)
	}
	opened, err := d.openScreen(ctx)
	if err != nil {
		return screen.Picture{}, err
	}
	opened.idle.Reset(screenIdle)
	return opened.Do(ctx, action)
}

func (d display) doOverRelay(ctx context.Context, state *custody.State, action screen.Action) (screen.Picture, error) {
	if d.RelayScreen == nil {
		return screen.Picture{}, fault.New(fault.Failed, "its screen is behind the owner's relay, which offers none here")
	}
	picture, err := d.RelayScreen(ctx, state, action)
	if err != nil {
		return screen.Picture{}, err
	}
	return picture.Checked()
}

func (d display) openScreen(ctx context.Context) (_ *openScreen, err error) {
	if old := d.screens.open.Load(); old != nil && old.seat != d.seat {
		d.closeScreen(old)
	}
	d.screens.opening.Lock()
	defer d.screens.opening.Unlock()
	if old := d.screens.open.Load(); old != nil || ctx.Err() != nil {
		return old, ctx.Err()
	}
	opened := &openScreen{seat: d.seat}
	if d.seat.Screen == receipt.RealScreen {
		opened.endingScreen, err = screen.OpenReal(d.Source.Profile)
	} else {
		opened.endingScreen, err = screen.StartVirtual(ctx, d.sandboxSpec())
	}
	if err != nil {
		return nil, err
	}
	opened.idle = time.NewTimer(screenIdle)
	d.screens.open.Store(opened)
	go d.superviseScreen(opened)
	return opened, nil
}

// sandboxSpec shows the screen's programs no more than the agent's shell sees. An encrypted folder must stay free to be unmounted.
func (d display) sandboxSpec() confine.Spec {
	spec := confine.Spec{Profile: d.Source.Profile.Home, Hidden: append([]string{d.Source.Path}, d.HiddenFiles...)}
	if w := d.seat.Workspace; w.Shell && !w.Encrypted && (w.Kind == receipt.Sandboxed || w.Kind == receipt.Managed) {
		spec.Folder, spec.Managed = w.Folder, w.Kind == receipt.Managed
	}
	return spec
}

// superviseScreen closes it when its grant is withdrawn, the agent is locked, or it lies idle.
func (r *Runner) superviseScreen(opened *openScreen) {
	defer r.closeScreen(opened)
	for ticks := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-opened.Done():
			return
		case <-opened.idle.C:
			return
		case <-ticks:
			// A file that is only busy is no reason.
			if _, err := r.holds(opened.seat); err != nil && !fault.Is(err, fault.InUse) {
				return
			}
		}
	}
}

// closeScreen does nothing unless that is still the open one. A real one that has ended already was stopped at its sign.
func (r *Runner) closeScreen(opened *openScreen) {
	r.screens.opening.Lock()
	defer r.screens.opening.Unlock()
	if opened == nil || r.screens.open.Load() != opened {
		return
	}
	select {
	case <-opened.Done():
		if opened.seat.Screen == receipt.RealScreen {
			r.screens.agreed.Store(false)
			r.Stop()
			_ = r.SetGrant(agent.Grant{Kind: agent.ToolGrant, Value: tools.RealScreenGrant}, false) // there may be none
		}
	default:
	}
	opened.Close()
	r.screens.open.Store(nil)
}

// leaveScreen gives the real screen back after a run. A virtual one ends only with a run that was stopped.
func (r *Runner) leaveScreen(stopped bool) {
	if opened := r.screens.open.Load(); opened != nil && (stopped || opened.seat.Screen == receipt.RealScreen) {
		r.closeScreen(opened)
	}
}

// EndScreen ends a virtual screen with its programs, or gives back the real one.
func (r *Runner) EndScreen() { r.closeScreen(r.screens.open.Load()) }

// VirtualScreen is the one that this Runner has running, or nil.
func (r *Runner) VirtualScreen() *screen.Virtual {
	opened := r.screens.open.Load()
	if opened == nil {
		return nil
	}
	virtual, _ := opened.endingScreen.(*screen.Virtual)
	return virtual
}

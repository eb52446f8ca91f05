package app

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"keyward/backend/daemon"
	"keyward/backend/fault"
	"keyward/backend/network/checklist"
	"keyward/backend/network/mesh"
	"keyward/backend/profile"
)

// ReceivingService is the switch for taking messages.
type ReceivingService struct {
	*core
	receiver *receiver
}

// receiver is the listener that takes messages for every agent while the app is open.
type receiver struct {
	// switching is held across a start or a stop, which can be slow. mu guards the fields.
	switching sync.Mutex
	mu        sync.Mutex
	running   *daemon.Daemon
	// problem is why it did not open at launch.
	problem error
}

// Receiving is the state of the listener, for one agent.
type Receiving struct {
	On bool `json:"on"`
	// Listener is how it listens, or last did.
	Listener profile.Listener `json:"listener"`
	// Outward is set if other computers can reach it.
	Outward bool `json:"outward"`
	// Card is the agent's address, once it is served.
	Card string `json:"card"`
	// Synced warns that the agent is served from a synced folder.
	Synced *Failure `json:"synced"`
	// Problem is why there is no listener, or why it does not serve this agent.
	Problem *Failure `json:"problem"`
}

// ReceivingFor describes the listener. With no path, it says nothing of any agent.
func (s *ReceivingService) ReceivingFor(path string) (Receiving, error) {
	return withProfile(s.core, func(home *profile.Profile) (Receiving, error) {
		settings, err := home.Settings()
		place, unserved := s.receiver.placeOf(path)
		s.receiver.mu.Lock()
		state := Receiving{
			On: s.receiver.running != nil, Listener: daemon.SavedListener(settings), Outward: place.Outward,
			Problem: failureOf(cmp.Or(s.receiver.problem, unserved)),
		}
		s.receiver.mu.Unlock()
		if place.Handle == "" {
			return state, err
		}
		state.Card = place.Listener + "/agents/" + place.Handle + "/card"
		if warning := checklist.SyncedWarning(path); warning != "" {
			state.Synced = &Failure{Message: warning, Hint: checklist.SyncedCure}
		}
		return state, err
	})
}

// StartReceiving listens, now and at each launch. If it cannot, things stay as they were.
func (s *ReceivingService) StartReceiving(listener profile.Listener) error {
	for _, typed := range []*string{
		&listener.Address, &listener.TLSCert, &listener.TLSKey, &listener.TrustedProxy, &listener.PublicURL, &listener.GatewaySecret,
	} {
		*typed = strings.TrimSpace(*typed)
	}
	listener.Address = cmp.Or(listener.Address, daemon.DefaultListen)
	return s.changeProfile(func(home *profile.Profile) error {
		s.receiver.switching.Lock()
		defer s.receiver.switching.Unlock()
		// The old one goes first, since the new one may want its port.
		old := s.receiver.stop()
		err := s.receiver.start(daemon.ForWindow(home, listener))
		if err == nil {
			err = home.UpdateSettings(func(settings *profile.Settings) error {
				settings.ReceiveAt, settings.Listener = listener.Address, &listener
				return nil
			})
		}
		if err != nil {
			if s.receiver.stop(); old != nil {
				s.receiver.resume(old.Options)
			}
		}
		return err
	})
}

// StopReceiving closes the port, and remembers how it was opened.
func (s *ReceivingService) StopReceiving() error {
	return s.changeProfile(func(home *profile.Profile) error {
		s.receiver.close()
		return home.UpdateSettings(func(settings *profile.Settings) error {
			settings.ReceiveAt, settings.Listener = "", new(daemon.SavedListener(*settings))
			return nil
		})
	})
}

// ChoosePEM asks for a certificate's file, or its key's.
func (s *ReceivingService) ChoosePEM(title string) (string, error) {
	return choose(s.window, func(ctx context.Context) (string, error) {
		return runtime.OpenFileDialog(ctx, runtime.OpenDialogOptions{Title: title})
	})
}

func (r *receiver) resumeAtLaunch(home *profile.Profile, announce func()) {
	r.switching.Lock()
	defer r.switching.Unlock()
	if settings, err := home.Settings(); err == nil && settings.ReceiveAt != "" { // the launch screen reports the error
		r.resume(daemon.ForWindow(home, daemon.SavedListener(settings)))
		announce()
	}
}

// resume is start with nobody to return an error to.
func (r *receiver) resume(options daemon.Options) {
	err := r.start(options)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problem = err
}

func (r *receiver) start(options daemon.Options) error {
	started, err := daemon.Start(options)
	if err != nil {
		return towardChecklist(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = started
	return nil
}

// towardChecklist replaces public mode's cures, which are commands, with the page that carries them out.
func towardChecklist(err error) error {
	if _, unsafe := errors.AsType[checklist.Unsafe](err); unsafe {
		return fault.New(fault.Refused, "%s", err.Error()).WithCure("mend that", "doctor")
	}
	return err
}

func (r *receiver) stop() (stopped *daemon.Daemon) {
	r.mu.Lock()
	stopped, r.running, r.problem = r.running, nil, nil
	r.mu.Unlock()
	if stopped != nil {
		stopped.Stop()
	}
	return stopped
}

func (r *receiver) close() {
	r.switching.Lock()
	defer r.switching.Unlock()
	r.stop()
}

// placeOf is where replies reach an agent. It is empty, perhaps with a reason, if the agent is not served.
func (r *receiver) placeOf(path string) (mesh.Place, error) {
	r.mu.Lock()
	running := r.running
	r.mu.Unlock()
	if running == nil {
		return mesh.Place{}, nil
	}
	place, err := running.PlaceOf(path)
	return place, towardChecklist(err)
}

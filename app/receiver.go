package app

import (
	"cmp"
	"log/slog"
	"net"
	"strings"
	"sync"

	"keyward/backend/daemon"
	"keyward/backend/network/mesh"
	"keyward/backend/network/netguard"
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
	// listen is the last address chosen, and problem why it did not open at launch.
	listen  string
	problem error
}

// Receiving is the state of the listener, for one agent.
type Receiving struct {
	On     bool   `json:"on"`
	Listen string `json:"listen"`
	// Outward is set if other computers can reach it.
	Outward bool `json:"outward"`
	// Card is the agent's address, once it is served.
	Card string `json:"card"`
	// Problem is why there is no listener, or why it does not serve this agent.
	Problem *Failure `json:"problem"`
}

// ReceivingFor describes the listener.
func (s *ReceivingService) ReceivingFor(path string) Receiving {
	place, problem := s.receiver.placeOf(path)
	s.receiver.mu.Lock()
	defer s.receiver.mu.Unlock()
	state := Receiving{
		On: s.receiver.running != nil, Listen: cmp.Or(s.receiver.listen, daemon.DefaultListen), Outward: place.Outward,
		Problem: cmp.Or(failureOf(s.receiver.problem), problem),
	}
	if place.Handle != "" {
		state.Card = place.Listener + "/agents/" + place.Handle + "/card"
	}
	return state
}

// StartReceiving listens at HOST:PORT, now and at each launch. If it cannot, things stay as they were.
func (s *ReceivingService) StartReceiving(listen string) error {
	listen = cmp.Or(strings.TrimSpace(listen), daemon.DefaultListen)
	return s.changeProfile(func(home *profile.Profile) error {
		s.receiver.switching.Lock()
		defer s.receiver.switching.Unlock()
		// The old one goes first, since the new one may want its port.
		old := s.receiver.stop()
		if err := s.receiver.start(home, listen); err != nil {
			if old != nil {
				s.receiver.resume(home, old.Listen)
			}
			return err
		}
		return saveReceiveAt(home, listen)
	})
}

// StopReceiving closes the port.
func (s *ReceivingService) StopReceiving() error {
	return s.changeProfile(func(home *profile.Profile) error {
		s.receiver.close()
		return saveReceiveAt(home, "")
	})
}

func saveReceiveAt(home *profile.Profile, listen string) error {
	return home.UpdateSettings(func(settings *profile.Settings) error {
		settings.ReceiveAt = listen
		return nil
	})
}

func (r *receiver) resumeAtLaunch(home *profile.Profile, announce func()) {
	r.switching.Lock()
	defer r.switching.Unlock()
	if settings, err := home.Settings(); err == nil && settings.ReceiveAt != "" { // the launch screen reports the error
		r.resume(home, settings.ReceiveAt)
		announce()
	}
}

// resume is start with nobody to return an error to.
func (r *receiver) resume(home *profile.Profile, listen string) {
	err := r.start(home, listen)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listen, r.problem = listen, err
}

func (r *receiver) start(home *profile.Profile, listen string) error {
	started, err := daemon.Start(daemon.Options{Profile: home, Listen: listen, Rate: daemon.DefaultRate, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running, r.listen = started, listen
	return nil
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
func (r *receiver) placeOf(path string) (mesh.Place, *Failure) {
	r.mu.Lock()
	running := r.running
	r.mu.Unlock()
	if running == nil {
		return mesh.Place{}, nil
	}
	for _, status := range running.Agents() {
		if status.Path != path {
			continue
		}
		if !status.Serving {
			return mesh.Place{}, failureOf(status.Cause)
		}
		host, _, _ := net.SplitHostPort(running.Listen) // it has been listened at
		return mesh.Place{Listener: running.Address, Handle: status.Handle, Outward: !netguard.IsLoopbackName(host)}, nil
	}
	return mesh.Place{}, nil
}

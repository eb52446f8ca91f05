package app

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"keyward/backend/fault"
	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
	"keyward/backend/profile"
	"keyward/backend/secret"
)

// RelayService is the key relay and the shared folders in Settings.
type RelayService struct {
	*core
	relay *relayLink
}

// relayLink is the key relay's one connection to a daemon, and the folders, which have their own.
type relayLink struct {
	// switching is held across a start or a stop, and guards end. mu guards state.
	switching sync.Mutex
	end       func()
	mu        sync.Mutex
	state     RelayState
	folders   sharedFolders
}

// RelayState is the relay as Settings shows it.
type RelayState struct {
	// HasKey is set once an agent has been bound.
	HasKey bool `json:"has_key"`
	// Key is the relay's public key.
	Key string `json:"key"`
	// On is set while it is connected or trying to be.
	On      bool         `json:"on"`
	Address string       `json:"address"`
	Status  relay.Status `json:"status"`
	// Failure is why it gave up.
	Failure *Failure `json:"failure"`
}

// ReadRelay describes the relay.
func (s *RelayService) ReadRelay() (RelayState, error) {
	return withProfile(s.core, func(home *profile.Profile) (RelayState, error) {
		s.relay.mu.Lock()
		state := s.relay.state
		s.relay.mu.Unlock()
		holder, err := home.RelayKey()
		if state.Key, state.HasKey = holder.Public, !fault.Is(err, fault.NotFound); state.HasKey && err != nil {
			state.Failure = failureOf(err) // a reset mends it
		}
		settings, err := home.Settings()
		state.Address = cmp.Or(state.Address, settings.RelayTo)
		return state, err
	})
}

// ConnectRelay serves one daemon, in place of any other, until it is disconnected or the app quits.
func (s *RelayService) ConnectRelay(address, passphrase, gatewayKey string) error {
	address = strings.TrimSpace(address)
	return s.changeProfile(func(home *profile.Profile) error {
		client, err := mesh.ClientFor(address, optional(gatewayKey))
		if err != nil {
			return err
		}
		opened, err := relay.Open(home, secret.Hide(passphrase))
		if err != nil {
			return err
		}
		s.relay.start(address, func(ctx context.Context) {
			show := func(state RelayState) {
				s.relay.set(state)
				s.announceChange()
			}
			err := guardErr(func() error {
				return opened.Run(ctx, client, address, func(status relay.Status) {
					show(RelayState{On: true, Address: address, Status: status})
				})
			})
			if ctx.Err() == nil {
				show(RelayState{Address: address, Failure: failureOf(err)})
			}
		})
		return nil
	})
}

// ChangeRelayPassphrase keeps every agent bound.
func (s *RelayService) ChangeRelayPassphrase(old, fresh string) error {
	return s.changeProfile(func(home *profile.Profile) error {
		return home.ChangeRelayPassphrase(secret.Hide(old), secret.Hide(fresh))
	})
}

// ResetRelayPassphrase gives the relay a new key, and ends a connection made with the old one.
func (s *RelayService) ResetRelayPassphrase(fresh string) error {
	return s.changeProfile(func(home *profile.Profile) error {
		err := home.ResetRelayKey(secret.Hide(fresh))
		if err == nil {
			s.relay.close()
		}
		return err
	})
}

// DisconnectRelay makes the daemon forget the keys.
func (s *RelayService) DisconnectRelay() {
	s.relay.close()
	s.announceChange()
}

func (r *relayLink) set(state RelayState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state = state
}

func (r *relayLink) start(address string, run func(context.Context)) {
	r.switching.Lock()
	defer r.switching.Unlock()
	r.stop()
	r.set(RelayState{On: true, Address: address})
	end := inBackground(run)
	r.end = func() {
		end()
		r.set(RelayState{Address: address})
	}
}

// inBackground gives the function that ends the run and waits for it.
func inBackground(run func(context.Context)) (end func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (r *relayLink) stop() {
	if r.end != nil {
		r.end()
		r.end = nil
	}
}

func (r *relayLink) close() {
	r.switching.Lock()
	defer r.switching.Unlock()
	r.stop()
}

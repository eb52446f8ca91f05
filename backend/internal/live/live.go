// Package live keeps up with an agent that is being served or run.
//
// Its file is open only while writes keep coming, so the owner can change its
// keys or rename a new version over it without stopping anything. Writes that
// arrive together share one durable commit, and each sees the file's current
// state, judged inside that transaction.
package live

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
)

const (
	// linger is how long the file stays open for another write.
	linger = 20 * time.Millisecond
	// Under steady traffic it is still closed for a gap after each stretch, in
	// which a change of data key, which needs the file to itself, gets its turn.
	stretch = 500 * time.Millisecond
	gap     = 8 * time.Millisecond
)

// Agent is safe for concurrent use.
type Agent struct {
	Source custody.Source

	mu      sync.Mutex
	queue   []*write
	writing bool
	wake    chan struct{}
	closed  chan struct{}
	hurry   bool
	last    reading
}

// reading is a verdict on the file, and what it rests on.
type reading struct {
	state    *custody.State
	err      error
	token    string
	stamp    adf.Stamp
	identity *profile.Identity
}

type write struct {
	do   func(*custody.State, *adf.Work) error
	done chan error
}

// Of follows a source.
func Of(source custody.Source) *Agent { return &Agent{Source: source, wake: make(chan struct{}, 1)} }

// settings changes with every change of the profile's settings.
func (a *Agent) settings() *profile.Identity {
	settings, _ := a.Source.Profile.Settings() // reading the agent reports the error
	return settings.Identity
}

// State is the agent as it is now, if it may be used. It is shared: do not edit it.
func (a *Agent) State() (state *custody.State, err error) {
	a.mu.Lock()
	last, writing := a.last, a.writing
	a.mu.Unlock()
	if writing {
		err = a.enqueue(func(current *custody.State, _ *adf.Work) error {
			state = current
			return nil
		})
		return state, err
	}
	now := reading{stamp: adf.StampOf(a.Source.Path), identity: a.settings()}
	if now.stamp.Same(last.stamp) && now.identity == last.identity {
		return last.state, last.err
	}
	if now.state, now.err = a.Source.Read(); now.err != nil && !isAboutTheFile(now.err) {
		now.stamp = adf.Stamp{}
	}
	return a.remember(now).state, now.err
}

func isAboutTheFile(err error) bool {
	return slices.Contains([]fault.Kind{fault.NeedsReview, fault.Refused}, fault.From(err).Kind)
}

// Likely is State without waiting for a commit. What is decided on it must be confirmed, by State or in Write.
func (a *Agent) Likely() (*custody.State, error) {
	a.mu.Lock()
	state, writing := a.last.state, a.writing
	a.mu.Unlock()
	if writing && state != nil {
		return state, nil
	}
	return a.State()
}

// remember keeps the former State if nothing in it differs, so that callers can compare pointers.
func (a *Agent) remember(now reading) reading {
	if now.err != nil {
		now.state = nil
	} else {
		now.token = tokenOf(now.state)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.token == a.last.token && now.identity == a.last.identity {
		now.state = a.last.state
	}
	a.last = now
	return now
}

// tokenOf also changes with what is due when, which no review shows.
func tokenOf(state *custody.State) string {
	token := []byte(state.Token())
	for _, timer := range state.Timers {
		token = fmt.Append(token, timer.ID, timer.NextAt, timer.LastFiredAt, timer.Locked, ",")
	}
	for _, wake := range state.Wakes {
		token = fmt.Append(token, wake.ID, wake.NextAt, ";")
	}
	return string(token)
}

// View reads the parts of the file that a State does not hold.
func (a *Agent) View(read func(*custody.State, *adf.Reader) error) error {
	state, err := a.State()
	if err != nil {
		return err
	}
	return state.View(func(reader *adf.Reader) error { return read(state, reader) })
}

// Write returns once do's changes are on disk. It may run do more than once, and must not be called from it.
func (a *Agent) Write(do func(*custody.State, *adf.Work) error) error {
	// A file that may not be used is not even opened for writing.
	if _, err := a.Likely(); err != nil {
		return err
	}
	return a.enqueue(do)
}

func (a *Agent) enqueue(do func(*custody.State, *adf.Work) error) error {
	next := &write{do: do, done: make(chan error, 1)}
	a.mu.Lock()
	a.queue = append(a.queue, next)
	if !a.writing {
		a.writing, a.hurry, a.closed = true, false, make(chan struct{})
		go a.serve(a.closed)
	}
	a.mu.Unlock()
	a.signal()
	return <-next.done
}

func (a *Agent) signal() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// Rest closes the file as soon as no write waits. A later write opens it again.
func (a *Agent) Rest() {
	a.mu.Lock()
	closed := a.closed
	a.hurry = true
	a.mu.Unlock()
	if closed != nil {
		a.signal()
		<-closed
	}
}

func (a *Agent) serve(closed chan struct{}) {
	defer close(closed)
	writer := writer{agent: a}
	idle := time.NewTimer(linger)
	for expired := false; ; {
		a.mu.Lock()
		batch, leaving := a.queue, expired || a.hurry
		if a.queue = nil; len(batch) == 0 && leaving && writer.session == nil {
			a.writing = false
			a.mu.Unlock()
			return
		}
		a.mu.Unlock()
		switch {
		case len(batch) > 0:
			if writer.commit(batch) {
				expired = false
				idle.Reset(linger)
			}
		case leaving:
			writer.close()
		default:
			select {
			case <-a.wake:
			case <-idle.C:
				expired = true
			}
		}
	}
}

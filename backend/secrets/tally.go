package secrets

import (
	"errors"
	"sync"
	"time"

	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
)

// linesASecond is how many uses of one kind get a line each, before the rest of that second share one.
const linesASecond = 20

// Tally keeps a flood of uses from slowing each of them, and from pushing all else out of the record.
// A use is only ever counted behind one of its kind that has just been written.
type Tally struct {
	mu      sync.Mutex
	home    *profile.Profile
	counts  map[kindOfUse]int
	closing *time.Timer
}

type kindOfUse struct {
	agent                      identity.DID
	name, purpose, destination string
}

func (t *Tally) record(state *custody.State, uses []profile.SecretUse) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.home, t.counts = state.Home(), map[kindOfUse]int{}
		t.closing = time.AfterFunc(time.Second, func() { _ = t.Flush() }) // the next use is written, and meets the same error
	}
	for _, use := range uses {
		kind := kindOfUse{state.DID, use.Name, use.Purpose, use.Destination}
		if t.counts[kind] < linesASecond {
			if err := t.home.RecordSecretUses(state.DID, []profile.SecretUse{use}); err != nil {
				return err
			}
		}
		t.counts[kind]++
	}
	return nil
}

// Flush writes what has only been counted.
func (t *Tally) Flush() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for kind, count := range t.counts {
		if count > linesASecond {
			use := profile.SecretUse{Time: time.Now().UTC(), Name: kind.name, Purpose: kind.purpose, Destination: kind.destination}
			use.Times = count - linesASecond
			err = errors.Join(err, t.home.RecordSecretUses(kind.agent, []profile.SecretUse{use}))
		}
	}
	if t.counts = nil; t.closing != nil {
		t.closing.Stop()
	}
	return err
}

package private

import (
	"sync"
	"time"

	"keyward/internal/alarm"
)

// IdleLimit is how long keys stay open without the user's activity.
const IdleLimit = 15 * time.Minute

// Vault holds open keys, in memory only. Its zero value is ready, and it is safe for concurrent use.
type Vault struct {
	// Now, if set, is the clock.
	Now func() time.Time

	mu     sync.Mutex
	keys   map[string]held
	active time.Time
	// stopAlarm is set while an alarm waits for the idle limit.
	stopAlarm func()
	onLock    func()
}

type held struct {
	key *Key
	// lender is the relay connection that gave the key and decides its end. It is empty for one that a person opened.
	lender string
}

// now is the wall clock, which unlike Go's own goes on while the computer sleeps.
func (v *Vault) now() time.Time {
	if v.Now != nil {
		return v.Now()
	}
	return time.Now().Round(0)
}

// Put holds a key that a person has just opened.
func (v *Vault) Put(name string, key *Key) {
	v.Touch()
	v.Lend(name, key, "")
}

// Lend holds a key until its lender calls Recall.
func (v *Vault) Lend(name string, key *Key, lender string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.keys == nil {
		v.keys = map[string]held{}
	}
	if old := v.keys[name].key; old != key {
		old.Zero()
	}
	v.keys[name] = held{key, lender}
	v.setAlarm()
}

// Get is nil while the agent is locked. Using a key does not count as activity.
func (v *Vault) Get(name string) *Key {
	if v == nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.expire()
	return v.keys[name].key
}

// Touch says that the user has just done something.
func (v *Vault) Touch() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.expire()
	v.active = v.now()
}

// Open is how many keys it holds.
func (v *Vault) Open() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.expire()
	return len(v.keys)
}

// OnLock has notify called, in a goroutine of its own, whenever keys have been zeroed.
func (v *Vault) OnLock(notify func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.onLock = notify
}

// Lock zeroes one key.
func (v *Vault) Lock(name string) {
	v.lockIf(func(listed string, _ held) bool { return listed == name })
}

// Recall zeroes the keys of one lender.
func (v *Vault) Recall(lender string) {
	v.lockIf(func(_ string, entry held) bool { return entry.lender == lender })
}

// LockAll zeroes every key.
func (v *Vault) LockAll() { v.lockIf(func(string, held) bool { return true }) }

func (v *Vault) lockIf(match func(string, held) bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.zero(match)
}

func (v *Vault) zero(match func(string, held) bool) {
	before := len(v.keys)
	for name, entry := range v.keys {
		if match(name, entry) {
			entry.key.Zero()
			delete(v.keys, name)
		}
	}
	if len(v.keys) == before {
		return
	}
	if v.setAlarm(); v.onLock != nil {
		go v.onLock()
	}
}

func (v *Vault) expire() {
	if len(v.keys) > 0 && v.now().Sub(v.active).Abs() >= IdleLimit {
		v.zero(func(_ string, entry held) bool { return entry.lender == "" })
	}
}

// setAlarm sees that idle keys are zeroed even if nothing asks for them. Activity
// does not move the alarm: one that rings early is set again.
func (v *Vault) setAlarm() {
	if v.stopAlarm != nil {
		v.stopAlarm()
		v.stopAlarm = nil
	}
	for _, entry := range v.keys {
		if entry.lender == "" {
			v.stopAlarm = alarm.At(time.Now().Add(IdleLimit-v.now().Sub(v.active)), v.ring)
			return
		}
	}
}

func (v *Vault) ring() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.expire()
	v.setAlarm()
}

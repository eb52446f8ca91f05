package profile

import (
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"keyward/backend/fault"
)

// Two locks keep an agent that has the owner's screen apart from what only the owner may see or answer, across processes.
const screenLock, shieldLock = "screen", "shield"

// ErrShielded is why an agent cannot use the real screen just now.
var ErrShielded = fault.New(fault.Refused, "Keyward is showing a secret or a question, or has a secret on the clipboard").
	WithCode(fault.InUse).WithHint("The screen can be used again once the owner is done with that.")

// HoldScreen gives one agent the real screen, until release.
func (p *Profile) HoldScreen() (release func(), err error) {
	// RequireScreenFree takes the lock for an instant.
	for range 20 {
		if release, err = p.tryLock(screenLock); err != nil || release != nil {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	if err == nil && release == nil {
		err = fault.New(fault.Failed, "another agent is using the real screen").WithCode(fault.InUse)
	}
	return release, err
}

// RequireScreenFree fails while an agent has the real screen, when whatever is typed may be the agent's.
func (p *Profile) RequireScreenFree() error {
	lock := flock.New(p.Path("locks", screenLock), flock.SetFlag(os.O_RDONLY))
	if free, err := lock.TryRLock(); free || err != nil {
		_ = lock.Unlock()
		return nil //nolint:nilerr // no agent can hold a lock that does not open
	}
	return fault.New(fault.Refused, "an agent is using your screen and keyboard, so Keyward takes no command").WithCode(fault.InUse).
		WithHint("Wait for its answer to end, or click the red sign at the top of the screen.")
}

// Shield keeps every agent from the real screen until lower. It waits for the step of an action that is under way.
func (p *Profile) Shield() (lower func()) {
	if _, err := os.Stat(p.Home); err == nil {
		if unlock, err := p.lock(shieldLock, false); err == nil {
			return sync.OnceFunc(unlock)
		}
	}
	return func() {} // where the lock cannot be made, UnlessShielded fails too
}

// UnlessShielded runs one step on the real screen, and keeps any shield waiting meanwhile.
func (p *Profile) UnlessShielded(step func() error) error {
	unlock, err := p.tryLock(shieldLock)
	if err != nil {
		return err
	}
	if unlock == nil {
		return ErrShielded
	}
	defer unlock()
	if err := os.Chtimes(p.Path("locks", shieldLock), time.Time{}, time.Now()); err != nil {
		return cannotWrite(p.Home, err)
	}
	return step()
}

// ScreenUsedSince reports whether an agent may have typed on the real screen since then.
func (p *Profile) ScreenUsedSince(then time.Time) bool {
	_, neverHeld := os.Stat(p.Path("locks", screenLock))
	info, err := os.Stat(p.Path("locks", shieldLock))
	// Some file systems keep only whole seconds.
	return neverHeld == nil && err == nil && info.ModTime().After(then.Add(-2*time.Second))
}

// tryLock gives no unlock if the lock is taken.
func (p *Profile) tryLock(name string) (unlock func(), err error) {
	path := p.Path("locks", name)
	lock, got := flock.New(path), false
	err = inFolder(path, func() (err error) {
		got, err = lock.TryLock()
		return err
	})
	if err != nil {
		return nil, cannotWrite(p.Home, err)
	}
	if !got {
		return nil, nil
	}
	return func() { _ = lock.Unlock() }, nil
}

package profile

import (
	"github.com/gofrs/flock"

	"keyward/backend/fault"
)

// LockRun keeps this profile's other processes from running an agent meanwhile. It does not wait.
func (p *Profile) LockRun(resolvedPath string) (unlock func(), err error) {
	path := p.Path("locks", "run-"+fileName(resolvedPath))
	lock, got := flock.New(path), false
	err = inFolder(path, func() (err error) {
		got, err = lock.TryLock()
		return err
	})
	if err != nil {
		return nil, cannotWrite(p.Home, err)
	}
	if !got {
		return nil, fault.New(fault.Failed, "the agent is already running").WithCode(fault.InUse).
			WithHint("Wait for it to finish, or stop it in the window, terminal or daemon that runs it.")
	}
	return func() { _ = lock.Unlock() }, nil
}

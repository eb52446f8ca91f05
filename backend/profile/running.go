package profile

import "keyward/backend/fault"

// LockRun keeps this profile's other processes from running an agent meanwhile. It does not wait.
func (p *Profile) LockRun(resolvedPath string) (unlock func(), err error) {
	if unlock, err = p.tryLock("run-" + fileName(resolvedPath)); err == nil && unlock == nil {
		err = fault.New(fault.Failed, "the agent is already running").WithCode(fault.InUse).
			WithHint("Wait for it to finish, or stop it in the window, terminal or daemon that runs it.")
	}
	return unlock, err
}

package launch

import (
	"context"
	"crypto/rand"
	"os/exec"
	"time"
)

// RunTree runs a command with no sandbox and no terminal. When it ends, or ctx does, so does all that it started.
func RunTree(ctx context.Context, cmd *exec.Cmd) (Exit, error) {
	marker := "KEYWARD_COMMAND=" + rand.Text()
	// The delay is for what a child in the background still has to print.
	cmd.Env, cmd.WaitDelay = append(cmd.Env, marker), 250*time.Millisecond
	group, err := StartGroup(cmd)
	if err != nil {
		return Exit{}, cannotRun(cmd, err)
	}
	end := func() {
		killStrays(cmd.Process.Pid, marker)
		group.Kill()
	}
	defer group.Release()
	defer context.AfterFunc(ctx, end)()
	dismiss, unguarded := group.guard()
	if unguarded == nil {
		defer dismiss()
	} else {
		end()
	}
	err = cmd.Wait()
	switch end(); {
	case unguarded != nil:
		return Exit{}, cannotRun(cmd, unguarded)
	case cmd.ProcessState == nil:
		return Exit{}, err
	}
	return exitOfState(cmd.ProcessState), context.Cause(ctx)
}

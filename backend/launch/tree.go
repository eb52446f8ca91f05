package launch

import (
	"context"
	"crypto/rand"
	"os/exec"
	"time"
)

// RunTree runs a command with no sandbox and no terminal. When it ends, or ctx does, so does all that it started.
func RunTree(ctx context.Context, cmd *exec.Cmd) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{}, context.Cause(ctx)
	}
	marker := "KEYWARD_COMMAND=" + rand.Text()
	// The delay is for what a child in the background still has to print.
	cmd.Env, cmd.WaitDelay = append(cmd.Env, marker), 250*time.Millisecond
	guard, err := postGuard()
	if err != nil {
		return Exit{}, cannotRun(cmd, err)
	}
	defer guard.dismiss()
	group, err := StartGroup(cmd)
	if err != nil {
		return Exit{}, cannotRun(cmd, err)
	}
	guard.watch(group)
	end := func() {
		killStrays(cmd.Process.Pid, marker)
		group.Kill()
	}
	defer group.Release()
	defer context.AfterFunc(ctx, end)()
	err = cmd.Wait()
	if end(); cmd.ProcessState == nil {
		return Exit{}, err
	}
	return exitOfState(cmd.ProcessState), context.Cause(ctx)
}

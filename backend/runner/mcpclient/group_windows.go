package mcpclient

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"keyward/internal/batch"
)

// group is a program and all that it starts: npx and uvx run the real server as a child.
type group struct{ job windows.Handle }

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := batch.Prepare(cmd); err != nil {
		return group{}, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	g := group{job}
	if err = cmd.Start(); err != nil {
		g.release()
		return group{}, err
	}
	var joined error
	err = cmd.Process.WithHandle(func(process uintptr) { joined = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err = errors.Join(err, joined); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		g.release()
		return group{}, err
	}
	return g, nil
}

func (g group) terminate() { g.kill() }
func (g group) kill()      { _ = windows.TerminateJobObject(g.job, 1) }

func (g group) release() {
	g.kill()
	_ = windows.CloseHandle(g.job)
}

// systemEnv is what programs need to run at all. os/exec adds SYSTEMROOT.
func systemEnv(home string) []string {
	env := []string{"PATHEXT=" + os.Getenv("PATHEXT"), "COMSPEC=" + os.Getenv("COMSPEC")}
	for _, name := range []string{"USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"} {
		env = append(env, name+"="+home)
	}
	return env
}

// loginPath is empty, since Windows gives every program the same PATH.
func loginPath(context.Context) string { return "" }

package launch

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"keyward/internal/batch"
)

// Group is a program and all that it starts.
type Group struct{ job windows.Handle }

// StartGroup starts a command, which the caller waits for and then releases.
func StartGroup(cmd *exec.Cmd) (Group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := batch.Prepare(cmd); err != nil {
		return Group{}, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return Group{}, err
	}
	g := Group{job}
	if err = cmd.Start(); err != nil {
		g.Release()
		return Group{}, err
	}
	var joined error
	err = cmd.Process.WithHandle(func(process uintptr) { joined = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err = errors.Join(err, joined); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		g.Release()
		return Group{}, err
	}
	return g, nil
}

// Terminate asks all of them to end.
func (g Group) Terminate() { g.Kill() }

// Kill ends all of them.
func (g Group) Kill() { _ = windows.TerminateJobObject(g.job, 1) }

// Release ends what is left.
func (g Group) Release() {
	g.Kill()
	_ = windows.CloseHandle(g.job)
}

// guard does nothing on Windows.
type guard struct{}

func postGuard() (guard, error) { return guard{}, nil }
func (guard) watch(Group)       {}
func (guard) dismiss()          {}

func exitOfState(state *os.ProcessState) Exit { return Exit{Code: state.ExitCode()} }

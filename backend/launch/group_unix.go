//go:build unix

package launch

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Group is a program and all that it starts.
type Group struct{ leader int }

// StartGroup starts a command, which the caller waits for and then releases.
func StartGroup(cmd *exec.Cmd) (Group, error) {
	// A session of its own also keeps it away from the terminal that approvals are typed into.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return Group{}, err
	}
	return Group{cmd.Process.Pid}, nil
}

// Leader is the id of the program, and of its group.
func (g Group) Leader() int { return g.leader }

// Terminate asks all of them to end.
func (g Group) Terminate() { _ = syscall.Kill(-g.leader, syscall.SIGTERM) }

// Kill ends all of them.
func (g Group) Kill() { _ = syscall.Kill(-g.leader, syscall.SIGKILL) }

// Release ends what is left.
func (g Group) Release() { g.Kill() }

// guard ends the group if this process is killed. A shell waits for a pipe to close, which only this process holds open.
func (g Group) guard() (dismiss func(), err error) {
	waiting, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer waiting.Close()
	guard := exec.Command("/bin/sh", "-c", `read -r never; kill -9 "-$0"`, strconv.Itoa(g.Leader()))
	guard.Env, guard.Dir, guard.Stdin, guard.SysProcAttr = []string{}, "/", waiting, &syscall.SysProcAttr{Setsid: true}
	if err := guard.Start(); err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	return func() {
		_ = guard.Process.Kill()
		_, _ = guard.Wait(), lifeline.Close()
	}, nil
}

func exitOfState(state *os.ProcessState) Exit { return exitOf(state.Sys().(syscall.WaitStatus)) }

//go:build unix

package launch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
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

// guard ends a group if this process is killed. It is a shell that waits for a pipe to close, which only this process holds open.
type guard struct {
	shell    *exec.Cmd
	lifeline io.WriteCloser
}

func postGuard() (_ guard, err error) {
	g := guard{shell: exec.Command("/bin/sh", "-c", `read -r group || exit; read -r never; kill -9 "-$group"`)}
	g.shell.Env, g.shell.Dir, g.shell.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	if g.lifeline, err = g.shell.StdinPipe(); err != nil {
		return g, err
	}
	return g, g.shell.Start()
}

func (g guard) watch(group Group) { _, _ = fmt.Fprintln(g.lifeline, group.Leader()) }

func (g guard) dismiss() { _, _ = g.shell.Process.Kill(), g.shell.Wait() }

func exitOfState(state *os.ProcessState) Exit { return exitOf(state.Sys().(syscall.WaitStatus)) }

//go:build unix

package mcpclient

import (
	"os/exec"
	"syscall"
)

// group is a program and all that it starts: npx and uvx run the real server as a child.
type group struct{ leader int }

func startGroup(cmd *exec.Cmd) (group, error) {
	// A session of its own also keeps it away from the terminal that approvals are typed into.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	return group{cmd.Process.Pid}, nil
}

func (g group) terminate() { _ = syscall.Kill(-g.leader, syscall.SIGTERM) }
func (g group) kill()      { _ = syscall.Kill(-g.leader, syscall.SIGKILL) }
func (g group) release()   { g.kill() }

func systemEnv(string) []string { return nil }

//go:build unix

package mcpclient

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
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

// loginPath is the PATH of the user's login shell, or empty. An app that is started from a dock or a menu has a shorter one.
func loginPath(ctx context.Context) string {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// Interactive too, since that is where nvm and its like set themselves up.
	shell := exec.CommandContext(ctx, os.Getenv("SHELL"), "-i", "-l", "-c", "echo; /usr/bin/env") //nolint:gosec // the user's own
	shell.Env, shell.WaitDelay = inherited("HOME USER LOGNAME SHELL PATH ZDOTDIR XDG_CONFIG_HOME"), grace/4
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	output, _ := shell.Output() // a shell that fails adds nothing
	return pathIn(strings.Split(string(output), "\n"))
}

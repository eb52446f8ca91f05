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

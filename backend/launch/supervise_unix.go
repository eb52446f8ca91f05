//go:build unix

package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Replace turns this process into the program, and returns only if it cannot. So signals and
// the exit status need no relaying, and no process with the owner's keys stays behind.
func Replace(cmd *exec.Cmd) (Exit, error) {
	return Exit{}, cannotRun(cmd, syscall.Exec(cmd.Path, cmd.Args, cmd.Env))
}

// Mirror ends this process by the signal that ended the program, so that a shell sees what it would have.
// Otherwise it gives the code to exit with.
func (e Exit) Mirror() int {
	if e.Signal != 0 {
		// Go's runtime keeps handlers for most signals, and a core dump of this process would hold keys. A shell in its place has neither.
		_ = syscall.Exec("/bin/sh", []string{"sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", e.Signal, e.Code)}, nil)
	}
	return e.Code
}

// seat is where a child stands toward this process's terminal.
type seat interface {
	started(pid int)
	// signal passes on one that this process got.
	signal(pid int, sent syscall.Signal)
	// stopped returns when the child runs again.
	stopped(pid int, by syscall.Signal)
	leave()
}

// Supervise runs a program on this process's streams, and passes signals on until it ends. It sets the command's streams
// and waits for it, so the caller does neither. It takes over this process's signals for good, and is for one program.
func Supervise(cmd *exec.Cmd, with Supervision) (_ Exit, err error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	output := &relay{filter: with.Filter}
	var place seat
	if with.Filter != nil && term.IsTerminal(syscall.Stdin) && term.IsTerminal(syscall.Stdout) {
		place, err = onOwnTerminal(cmd, output)
	} else {
		place = onSharedTerminal(cmd)
	}
	if err != nil {
		return Exit{}, err
	}
	defer place.leave()
	if err := output.connect(cmd); err != nil {
		return Exit{}, err
	}
	exit, err := run(cmd, with, place, output.closeChildEnds)
	return exit, cmp.Or(err, output.finish())
}

func run(cmd *exec.Cmd, with Supervision, place seat, afterStart func()) (Exit, error) {
	// Linux takes the end of the thread that started a child for the death of its parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	dieWithParent(cmd.SysProcAttr)
	signals, passed := make(chan os.Signal, 16), passedOn()
	if cmd.SysProcAttr.Setpgid || cmd.SysProcAttr.Setsid {
		passed = append(passed, syscall.SIGTSTP, syscall.SIGCONT)
	}
	// What this process was told to ignore, as by nohup, the child inherits only while it is not caught here.
	signal.Notify(signals, slices.DeleteFunc(slices.Clone(passed), signal.Ignored)...)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := cmd.Start()
	if afterStart(); err != nil {
		return Exit{}, cannotRun(cmd, err)
	}
	signal.Notify(signals, passed...)
	pid := cmd.Process.Pid
	place.started(pid)
	if with.Started != nil {
		if err = with.Started(cmd.Process); err != nil {
			_ = cmd.Process.Kill()
		}
	}
	for changes := watch(pid); ; {
		select {
		case sent := <-signals:
			if number, _ := sent.(syscall.Signal); with.Signal == nil || slices.Contains(aboutTerminal(), number) {
				place.signal(pid, number)
			} else {
				with.Signal(sent)
			}
		case status, open := <-changes:
			switch {
			case !open:
				return Exit{}, errors.New("the program's exit status was lost")
			case status.Signaled() || status.Exited():
				return exitOf(status), err
			}
			place.stopped(pid, status.StopSignal())
		}
	}
}

func exitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Exit{Code: status.ExitStatus()}
}

func passedOn() []os.Signal {
	return []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGWINCH,
	}
}

func aboutTerminal() []syscall.Signal {
	return []syscall.Signal{syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT}
}

// watch reports a child's stops as well as its end, which os/exec does not.
func watch(pid int) <-chan syscall.WaitStatus {
	changes := make(chan syscall.WaitStatus)
	go func() {
		defer close(changes)
		for {
			var status syscall.WaitStatus
			if _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); errors.Is(err, syscall.EINTR) {
				continue
			} else if err != nil {
				return
			}
			if changes <- status; status.Exited() || status.Signaled() {
				return
			}
		}
	}()
	return changes
}

// suspendJob stops this process's group, unless that leads its session, where no shell would continue it.
func suspendJob() {
	if session, err := unix.Getsid(0); err == nil && session != syscall.Getpgrp() {
		suspend(0)
	}
}

// suspend stops a process, or with 0 this process's group, and returns once this process is continued.
func suspend(pid int) {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(pid, syscall.SIGSTOP) == nil {
		<-continued
	}
}

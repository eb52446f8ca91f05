//go:build unix

package launch

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// onSharedTerminal leaves a child on this process's terminal, if there is one.
func onSharedTerminal(cmd *exec.Cmd) seat {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return unseen{}
	}
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid
	return &shared{tty: tty}
}

// unseen is the seat where there is no terminal, and so no job control.
type unseen struct{}

func (unseen) started(int)                         {}
func (unseen) signal(pid int, sent syscall.Signal) { _ = syscall.Kill(pid, sent) }
func (unseen) stopped(int, syscall.Signal)         {}
func (unseen) leave()                              {}

// shared keeps the child in a process group of its own, or it would get Ctrl-C twice: from the terminal and
// from here. The child is lent the terminal only when it asks for it, since the rest of a pipeline may need it.
type shared struct {
	tty   *os.File
	group int
	// leads is set in the leader of a terminal that was made for the child.
	leads bool
}

func (s *shared) started(pid int) {
	s.group = pid
	signal.Ignore(syscall.SIGTTOU) // or taking the terminal back would stop this process
}

func (s *shared) signal(pid int, sent syscall.Signal) {
	switch sent {
	case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGWINCH:
		pid = -pid // a terminal sends these to the whole job
	}
	_ = syscall.Kill(pid, sent)
}

func (s *shared) stopped(pid int, by syscall.Signal) {
	wantsTerminal := by == syscall.SIGTTIN || by == syscall.SIGTTOU
	switch {
	case s.leads:
		suspend(os.Getpid())
	// A child that is continued twice asks twice, and may have the terminal by the time that the second request is seen.
	case wantsTerminal && (isForeground(s.tty, pid) || s.pass(syscall.Getpgrp(), pid)):
	case by == syscall.SIGSTOP && !isForeground(s.tty, pid):
		return // whoever stopped it will continue it
	default:
		s.pass(pid, syscall.Getpgrp())
		suspendJob()
	}
	_ = syscall.Kill(-pid, syscall.SIGCONT)
}

func (s *shared) leave() {
	s.pass(s.group, syscall.Getpgrp())
	_ = s.tty.Close()
}

// pass moves the terminal between process groups, if the first has it.
func (s *shared) pass(from, to int) bool {
	return isForeground(s.tty, from) && unix.IoctlSetPointerInt(int(s.tty.Fd()), unix.TIOCSPGRP, to) == nil
}

func isForeground(tty *os.File, group int) bool {
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == group
}

//go:build unix

package launch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"keyward/backend/fault"
)

const leaderArgument = "--lead-terminal"

// LeadIfAsked must come first in main. The system ignores Ctrl-Z in the first process on a terminal, so a copy of
// this program takes that place, and starts the real one as a shell would. It stops and ends as that one does.
func LeadIfAsked() {
	if len(os.Args) < 5 || os.Args[1] != leaderArgument {
		return
	}
	cmd := &exec.Cmd{Path: os.Args[3], Args: os.Args[4:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Foreground: true}
	extra, _ := strconv.Atoi(os.Args[2])
	for i := range extra {
		cmd.ExtraFiles = append(cmd.ExtraFiles, os.NewFile(uintptr(3+i), ""))
	}
	place := &shared{tty: os.Stdin, leads: true}
	exit, err := run(cmd, Supervision{}, place, func() { closeAll(cmd.ExtraFiles) })
	if place.leave(); err != nil {
		fmt.Fprintln(os.Stderr, "keyward: error:", err)
		os.Exit(1)
	}
	os.Exit(exit.Mirror())
}

// own is a terminal made for the child. This process's own is raw meanwhile, so that keys such as Ctrl-C take effect on the child's.
type own struct {
	master *os.File

	mu sync.Mutex
	// cooked is nil unless the terminal is raw.
	cooked *term.State
	// wanted is set from resume to leave.
	wanted, typing bool
}

func onOwnTerminal(cmd *exec.Cmd, output *relay) (seat, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	place, slave, err := newTerminal(output)
	if err != nil {
		return nil, err
	}
	cmd.Path, cmd.Args = self, append([]string{self, leaderArgument, strconv.Itoa(len(cmd.ExtraFiles)), cmd.Path}, cmd.Args...)
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Setpgid = true, true, false
	cmd.Stdin, cmd.Stdout = slave, slave
	if term.IsTerminal(syscall.Stderr) {
		cmd.Stderr = slave
	}
	place.resume()
	return place, nil
}

// newTerminal is like this process's own, and shows on it.
func newTerminal(output *relay) (place *own, slave *os.File, err error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, nil, fault.New(fault.Failed, "cannot make a terminal for the program: %w", err)
	}
	if modes, err := term.GetState(syscall.Stdin); err == nil {
		_ = term.Restore(int(slave.Fd()), modes)
	}
	_ = pty.InheritSize(os.Stdout, master)
	output.streams = append(output.streams, stream{from: master, childEnd: slave, to: os.Stdout})
	return &own{master: master}, slave, nil
}

// resume leaves the terminal alone while this is a job in the background.
func (o *own) resume() {
	_ = pty.InheritSize(os.Stdout, o.master)
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.wanted {
		o.wanted = true
		o.takeTerminal()
	}
}

// takeTerminal goes on trying, since a shell sends no signal when it brings a running job to the foreground. mu is held.
func (o *own) takeTerminal() {
	switch {
	case !o.wanted || o.cooked != nil:
	case inBackground():
		time.AfterFunc(lookAgain, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.takeTerminal()
		})
	default:
		if o.cooked, _ = term.MakeRaw(syscall.Stdin); !o.typing {
			o.typing = true
			go func() { _, _ = io.Copy(o.master, typed{}) }()
		}
	}
}

func (o *own) started(int) {}

func (o *own) signal(pid int, sent syscall.Signal) {
	if sent == syscall.SIGWINCH || sent == syscall.SIGCONT {
		o.resume()
	} else {
		_ = syscall.Kill(pid, sent)
	}
}

func (o *own) stopped(pid int, _ syscall.Signal) {
	o.suspend()
	_ = syscall.Kill(pid, syscall.SIGCONT)
}

// suspend gives the terminal back to the shell until this job is continued.
func (o *own) suspend() {
	awaitRead(o.master) // an editor restores the screen just before it stops
	o.leave()
	suspendJob()
	o.resume()
}

func (o *own) leave() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.wanted = false; o.cooked != nil {
		_ = term.Restore(syscall.Stdin, o.cooked)
		o.cooked = nil
	}
}

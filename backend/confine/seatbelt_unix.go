//go:build unix

package confine

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// seatbelt is a sandbox on macOS. With no namespaces there, it is known by its process group.
// All but sandbox-exec itself is portable, so that the tests can run it on Linux.
type seatbelt struct {
	plan     *plan
	command  *exec.Cmd
	scratch  string
	listener net.Listener
	measured time.Time
}

func launchSeatbelt(sandboxExec string, p *plan, s *streams) (sandbox, error) {
	b := &seatbelt{plan: p}
	if err := b.start(sandboxExec, s); err != nil {
		b.close(nil)
		return nil, err
	}
	return b, nil
}

func (b *seatbelt) start(sandboxExec string, s *streams) error {
	p, port := b.plan, 0
	// Not durable.Scratch, whose longer path would leave too little room for the name of a socket.
	scratch, err := os.MkdirTemp("", "keyward-sandbox")
	if err != nil {
		return unavailable("%w", err)
	}
	b.scratch = resolved(scratch)
	own := func(name string) string { return filepath.Join(b.scratch, name) }
	variables := []string{"HOME=" + b.scratch, "TMPDIR=" + b.scratch, "GIT_CONFIG_SYSTEM=" + own("gitconfig")}
	files := map[string]string{"gitconfig": p.git.config(own("gitignore")), "gitignore": p.git.ignore}
	if p.Proxy != nil {
		if b.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return unavailable("cannot listen for the proxy: %w", err)
		}
		go p.Proxy.Serve(b.listener)
		port, files["certificates.pem"] = b.listener.Addr().(*net.TCPAddr).Port, string(p.Proxy.Bundle)
		variables = append(variables, p.Proxy.Environment(b.listener.Addr().String(), own("certificates.pem"))...)
	}
	files["profile.sb"] = p.seatbeltProfile(b.scratch, port)
	for name, content := range files {
		if err := os.WriteFile(own(name), []byte(content), 0o600); err != nil {
			return unavailable("%w", err)
		}
	}
	confined := func(command ...string) *exec.Cmd {
		built := exec.Command(sandboxExec, slices.Concat([]string{"-f", own("profile.sb"), "--"}, command)...)
		built.Env, built.Dir, built.SysProcAttr = p.environment(variables...), p.Dir, ownSession()
		return built
	}
	// A failure of sandbox-exec could not be told from the program's own.
	if complaint, err := confined("/usr/bin/true").CombinedOutput(); err != nil {
		return unavailable("sandbox-exec failed: %s (%w)", strings.TrimSpace(string(complaint)), err).
			WithHint("On macOS, a sandbox cannot start within another.")
	}
	b.command = confined(p.Command...)
	b.command.Stdin, b.command.Stdout, b.command.Stderr = s.files[0], s.files[1], s.files[2]
	b.command.SysProcAttr.Setctty, b.command.SysProcAttr.Ctty = s.terminal >= 0, s.terminal
	if err := b.command.Start(); err != nil {
		return cannotRun(p.Command[0], err)
	}
	return nil
}

func (b *seatbelt) signal(signal syscall.Signal, to audience) error {
	if to != program {
		return syscall.Kill(-b.command.Process.Pid, signal)
	}
	return b.command.Process.Signal(signal)
}

func (b *seatbelt) wait() (syscall.WaitStatus, error) {
	err := b.command.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return 0, err
	}
	return b.command.ProcessState.Sys().(syscall.WaitStatus), nil
}

func (b *seatbelt) check() error {
	// Each look starts a program.
	if time.Since(b.measured) < 5*watchEvery {
		return nil
	}
	b.measured = time.Now()
	listing, err := exec.Command("/bin/ps", "-A", "-o", "pgid=,rss=").Output()
	if err != nil {
		return unavailable("cannot list its processes: %w", err)
	}
	var used usage
	for line := range strings.Lines(string(listing)) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == strconv.Itoa(b.command.Process.Pid) {
			kilobytes, _ := strconv.ParseInt(fields[1], 10, 64)
			used.tasks, used.memory = used.tasks+1, used.memory+kilobytes<<10
		}
	}
	return b.plan.Limits.check(used)
}

func (b *seatbelt) kill() { _ = b.signal(syscall.SIGKILL, everyone) }

func (b *seatbelt) close(*Result) {
	if b.listener != nil {
		_ = b.listener.Close()
	}
	_ = os.RemoveAll(b.scratch)
}

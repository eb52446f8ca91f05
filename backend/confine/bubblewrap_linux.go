package confine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"keyward/backend/confine/internal/first"
	"keyward/backend/fault"
)

// bubblewrap is a sandbox on Linux. Its first process is this program again, which takes orders on a socket.
type bubblewrap struct {
	plan *plan
	// control is a blocking socket. sending is held to write to it, or to close it.
	control int
	sending sync.Mutex

	outer, first *os.Process
	// gone is closed when bubblewrap has ended, which is after every process inside. complaint can be read then.
	gone      chan struct{}
	complaint bytes.Buffer

	watcher
	network
}

func launch(p *plan, s *streams) (sandbox, error) {
	b := &bubblewrap{plan: p, gone: make(chan struct{})}
	if err := b.enter(s); err != nil {
		return nil, err
	}
	if err := b.run(s.terminal); err != nil {
		b.kill()
		b.close(&Result{})
		if errors.Is(err, syscall.EPIPE) {
			return nil, diagnose(b.complaint.String(), thisComputer())
		}
		return nil, err
	}
	return b, nil
}

func (b *bubblewrap) enter(s *streams) error {
	bwrap, found := b.plan.trusted("bwrap")
	if !found {
		return unavailable("bubblewrap is not installed").WithHint("Install the package bubblewrap, as with `sudo apt install bubblewrap`.")
	}
	if architecture() == 0 {
		return unavailable("it is not made for %s processors", runtime.GOARCH)
	}
	self, err := os.Executable()
	if err != nil {
		return unavailable("%w", err)
	}
	info, infoEnd, err := os.Pipe()
	if err != nil {
		return unavailable("%w", err)
	}
	defer info.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		_ = infoEnd.Close()
		return unavailable("%w", err)
	}
	theirs := os.NewFile(uintptr(pair[1]), "control")
	v := invocation{files: append([]*os.File{theirs}, s.files[:]...), made: []*os.File{theirs, infoEnd}}
	if b.control = pair[0]; b.plan.lifeline != nil {
		v.pass(b.plan.lifeline)
	}
	v.add("--info-fd", v.pass(infoEnd))
	b.plan.describe(&v, self)
	command := exec.Command(bwrap, append(v.arguments, firstProgram)...)
	command.Env, command.Dir, command.ExtraFiles, command.Stderr, command.SysProcAttr = []string{}, "/", v.files, &b.complaint, ownSession()
	if b.plan.Terminal != nil {
		command.Stdout = b.plan.Terminal // which gives it a name inside
	}
	if err = v.err; err == nil {
		err = b.keep(command)
	}
	if closeAll(v.made); err != nil {
		_ = unix.Close(b.control)
		return unavailable("%w", err)
	}
	var told struct {
		Child int `json:"child-pid"`
	}
	if json.NewDecoder(info).Decode(&told) == nil && told.Child > 0 {
		b.first, _ = os.FindProcess(told.Child)
	}
	// Bubblewrap writes in pieces, and dies if the last finds no reader.
	_, _ = io.Copy(io.Discard, info)
	return nil
}

// keep starts bubblewrap from a thread that lasts as long as it does: it dies with the thread that started it.
func (b *bubblewrap) keep(command *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		b.outer = command.Process
		if started <- err; err == nil {
			_ = command.Wait()
			close(b.gone)
		}
	}()
	return <-started
}

func (b *bubblewrap) run(terminal int) error {
	if err := b.watcher.open(b.ask, b.plan.scratchFolders()); err != nil {
		return err
	}
	if err := b.plan.verify(b.proc); err != nil {
		return err
	}
	variables, err := b.network.open(b.ask, b.plan.Proxy)
	if err != nil {
		return err
	}
	if b.first != nil {
		// If the whole computer runs out of memory, the sandbox goes first.
		_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", b.first.Pid), []byte("1000"), 0)
	}
	tasks := 0
	if countsTasksApart() {
		tasks = b.plan.Limits.Processes
	}
	command, environment := b.plan.Command, b.plan.environment(append(variables, "GIT_CONFIG_SYSTEM=/etc/gitconfig")...)
	texts := slices.Concat(command, environment)
	_, err = b.ask(first.Message{Kind: first.Run, Numbers: [3]int{tasks, terminal, len(command)}, Texts: texts})
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return cannotRun(command[0], err)
	}
	return err
}

// countsTasksApart is true from Linux 5.14. Before it, a limit on processes counted all of the user's.
func countsTasksApart() bool {
	var major, minor int
	_, _ = fmt.Sscanf(kernelRelease(), "%d.%d", &major, &minor)
	return major > 5 || (major == 5 && minor >= 14)
}

func kernelRelease() string {
	var system unix.Utsname
	_ = unix.Uname(&system)
	return unix.ByteSliceToString(system.Release[:])
}

// asker sends the first process a request. It fails with EPIPE if there is none.
type asker func(first.Message) (descriptor int, err error)

func (b *bubblewrap) ask(request first.Message) (descriptor int, err error) {
	if b.send(request) != nil {
		return -1, syscall.EPIPE
	}
	reply, err := first.Receive(b.control)
	if err == nil && reply.Numbers[0] != 0 {
		err = syscall.Errno(reply.Numbers[0])
	}
	return reply.Descriptor, err
}

func (b *bubblewrap) send(request first.Message) error {
	b.sending.Lock()
	defer b.sending.Unlock()
	if b.control < 0 || first.Send(b.control, request, -1) != nil {
		return os.ErrProcessDone
	}
	return nil
}

func (b *bubblewrap) signal(signal syscall.Signal, to audience) error {
	return b.send(first.Message{Kind: first.Signal, Numbers: [3]int{int(signal), int(to)}})
}

func (b *bubblewrap) wait() (syscall.WaitStatus, error) {
	changed, err := first.Receive(b.control)
	if err != nil {
		return syscall.WaitStatus(syscall.SIGKILL), fault.New(fault.Failed, "the sandbox was ended before its program")
	}
	return syscall.WaitStatus(changed.Numbers[0]), nil
}

func (b *bubblewrap) check() error {
	if err := b.plan.Limits.check(b.measure(b.plan.Limits.Memory)); err != nil {
		return err
	}
	return b.plan.stillHold()
}

func (b *bubblewrap) kill() {
	b.noteClosedPorts()
	if b.first != nil {
		_ = b.first.Kill()
	} else {
		_ = b.outer.Kill()
	}
}

func (b *bubblewrap) close(result *Result) {
	<-b.gone
	b.sending.Lock()
	_ = unix.Close(b.control)
	b.control = -1
	b.sending.Unlock()
	if b.first != nil {
		_ = b.first.Release()
	}
	b.watcher.close()
	b.network.close()
	result.ClosedPort = b.closedPort
}

// computer is what tells the causes of a failed start apart.
type computer struct{ wsl1, container, appArmor bool }

func thisComputer() computer {
	restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	return computer{
		wsl1:      strings.HasSuffix(kernelRelease(), "-Microsoft"),
		container: exists("/.dockerenv") || exists("/run/.containerenv"),
		appArmor:  bytes.HasPrefix(restricted, []byte("1")),
	}
}

// diagnose gives bubblewrap's complaint its cure.
func diagnose(complaint string, here computer) error {
	complaint, _, _ = strings.Cut(strings.TrimSpace(complaint), "\n")
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(complaint, word) })
	}
	if complaint == "" {
		complaint = "bubblewrap ended without a word"
	}
	failure := unavailable("%s", complaint)
	switch {
	case here.wsl1:
		return failure.WithHint("WSL1 has no namespaces. In PowerShell, convert this distribution with `wsl --set-version NAME 2`.")
	case says("Unknown option"):
		return failure.WithHint("Install bubblewrap 0.8 or later.")
	case says("RTM_NEWADDR", "setting up uid map") || (here.appArmor && !here.container && says("namespace")):
		return failure.WithHint("AppArmor restricts user namespaces, as on Ubuntu 24.04. Allow them for bubblewrap: " +
			"`sudo apt install apparmor-profiles " +
			"&& sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ " +
			"&& sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`.")
	case here.container && says("namespace", "mount proc", "pivot_root", "slave"):
		return failure.WithHint("Docker forbids a sandbox within a container. Start the container with " +
			"`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`, " +
			"or work outside it.")
	case says("namespace"):
		return failure.WithHint("User namespaces are switched off. Set user.max_user_namespaces above 0 with sysctl and, " +
			"where it exists, kernel.unprivileged_userns_clone to 1. A systemd unit must not have RestrictNamespaces.")
	}
	return failure
}

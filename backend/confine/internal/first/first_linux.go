// Package first is process 1 of a sandbox. It hands out sockets of the empty network, starts the program, passes signals on,
// and tells exactly how the program ended. It decides nothing and holds no secret.
//
// It takes over any program that links it, before main. Since it imports only syscall, Go starts it before every library
// too, which saves most of a start's time.
package first

import "syscall"

// Marker is set in the environment of a first process.
const Marker = "KEYWARD_SANDBOX_FIRST"

// The descriptors that a first process is given.
const (
	Control = iota + 3
	Stdin
	Stdout
	Stderr
)

// Kind is what a message asks for or tells.
type Kind byte

// The requests. Each but Signal gets a Reply, and Run later a Changed.
const (
	// Open has a folder's path, and is answered with a descriptor.
	Open Kind = iota + 1
	// Socket has a family and a type, and is answered with a descriptor.
	Socket
	// Run has the most tasks, the stream that is a terminal or -1, and the number of arguments. Then come those, and the variables.
	Run
	// Signal has a signal, and who gets it: 0 the program, 1 its group, 2 every process.
	Signal
	// Reply has an error number, or 0.
	Reply
	// Changed has a wait status: the program has stopped or ended.
	Changed
)

func init() {
	if _, marked := syscall.Getenv(Marker); marked && syscall.Getpid() == 1 {
		serve()
		// The kernel ends every other process with this one.
		syscall.Exit(0)
	}
}

func serve() {
	if keepDescriptors() != nil {
		return
	}
	program := 0
	for {
		request, err := Receive(Control)
		if err != nil {
			return
		}
		switch request.Kind {
		case Open:
			reply(syscall.Open(request.Texts[0], syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0))
		case Socket:
			reply(syscall.Socket(request.Numbers[0], request.Numbers[1]|syscall.SOCK_CLOEXEC, 0))
		case Run:
			count := request.Numbers[2]
			program, err = start(request.Texts[:count], request.Texts[count:], request.Numbers[0], request.Numbers[1])
			if reply(-1, err); err == nil {
				go reap(program)
			}
		case Signal:
			_ = syscall.Kill([]int{program, -program, -1}[request.Numbers[1]], syscall.Signal(request.Numbers[0]))
		}
	}
}

// keepDescriptors keeps from the program whatever Keyward itself inherited.
func keepDescriptors() error {
	folder, err := syscall.Open("/proc/self/fd", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	for listing := make([]byte, 4096); ; {
		length, err := syscall.ReadDirent(folder, listing)
		if err != nil || length == 0 {
			return err
		}
		_, _, names := syscall.ParseDirent(listing[:length], -1, nil)
		for _, name := range names {
			descriptor := 0
			for _, digit := range name {
				descriptor = descriptor*10 + int(digit-'0')
			}
			syscall.CloseOnExec(descriptor)
		}
	}
}

func reply(descriptor int, err error) {
	errno, _ := err.(syscall.Errno) //nolint:errorlint // package syscall wraps nothing
	_ = Send(Control, Message{Kind: Reply, Numbers: [3]int{int(errno)}}, descriptor)
	if descriptor >= 0 {
		_ = syscall.Close(descriptor)
	}
}

func start(arguments, environment []string, tasks, terminal int) (int, error) {
	program, err := find(arguments[0], environment)
	if err != nil {
		return 0, err
	}
	// The program has the same user, and could otherwise trace this process or take its descriptors.
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0); errno != 0 {
		return 0, errno
	}
	if tasks > 0 {
		// This process keeps room for its own threads. Both calls fail only if the limit is lower already.
		const processLimit, room = 6, 16
		most := uint64(tasks) + 2*room
		_ = syscall.Setrlimit(processLimit, &syscall.Rlimit{Cur: most - room, Max: most})
		defer func() { _ = syscall.Setrlimit(processLimit, &syscall.Rlimit{Cur: most, Max: most}) }()
	}
	// The system ignores Ctrl-Z in the first process on a terminal, so this one takes that place.
	if terminal >= 0 {
		if _, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(Stdin+terminal), syscall.TIOCSCTTY, 0); errno != 0 {
			return 0, errno
		}
	}
	defer func() { _, _, _ = syscall.Close(Stdin), syscall.Close(Stdout), syscall.Close(Stderr) }()
	return syscall.ForkExec(program, arguments, &syscall.ProcAttr{
		Env: environment, Files: []uintptr{Stdin, Stdout, Stderr},
		Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: terminal >= 0, Ctty: Stdin + terminal},
	})
}

// find looks a name up in the program's PATH, as the sandbox sees it.
func find(name string, environment []string) (string, error) {
	if len(split(name, '/')) > 1 {
		return name, nil
	}
	for _, variable := range environment {
		if len(variable) < 5 || variable[:5] != "PATH=" {
			continue
		}
		for _, folder := range split(variable[5:], ':') {
			var file syscall.Stat_t
			path := folder + "/" + name
			if syscall.Stat(path, &file) == nil && file.Mode&syscall.S_IFMT == syscall.S_IFREG && file.Mode&0o111 != 0 {
				return path, nil
			}
		}
	}
	return "", syscall.ENOENT
}

// reap also collects orphans, as any process 1 must.
func reap(program int) {
	for {
		var status syscall.WaitStatus
		if ended, _ := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil); ended == program {
			_ = Send(Control, Message{Kind: Changed, Numbers: [3]int{int(status)}}, -1)
			if !status.Stopped() {
				return
			}
		}
	}
}

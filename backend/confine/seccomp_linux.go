package confine

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"
)

// architecture is this processor's number in a filter, or 0. Each of these is little-endian, and has no socketcall.
func architecture() uint32 {
	return map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
}

// systemCallFilter closes the ways out that no namespace covers.
func systemCallFilter() []byte {
	const (
		// Offsets in the kernel's struct seccomp_data.
		number, processor, firstArgument, secondArgument = 0, 4, 16, 24
		// x32 calls have the same processor, and other numbers.
		firstForeignCall = 0x40000000
	)
	type program = []unix.SockFilter
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	answer := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	fail := func(errno unix.Errno) unix.SockFilter { return answer(unix.SECCOMP_RET_ERRNO | uint32(errno)) }
	allow := answer(unix.SECCOMP_RET_ALLOW)
	// onAny takes steps, which must end in an answer, if what was loaded is one of the values.
	onAny := func(values []uint32, steps ...unix.SockFilter) (built program) {
		for _, value := range values {
			test := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(steps))}
			built = append(append(built, test), steps...)
		}
		return built
	}
	byArgument := func(call, argument uint32, values []uint32, listed, others unix.SockFilter) program {
		return onAny([]uint32{call}, append(append(program{load(argument)}, onAny(values, listed)...), others)...)
	}

	filter := program{
		load(processor), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: architecture(), Jt: 1}, answer(unix.SECCOMP_RET_KILL_PROCESS),
		load(number), {Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: firstForeignCall, Jf: 1}, fail(unix.ENOSYS),
	}
	// io_uring would get around this filter, and the kernel's keyrings are the owner's. Programs do without what seems absent.
	filter = append(filter, onAny([]uint32{
		unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_KEYCTL, unix.SYS_ADD_KEY,
		unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	}, fail(unix.ENOSYS))...)
	// Other families, such as vsock, reach past the network's namespace to a virtual machine's host.
	families := []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	filter = append(filter, byArgument(unix.SYS_SOCKET, firstArgument, families, allow, fail(unix.EAFNOSUPPORT))...)
	// These two type into a terminal.
	filter = append(filter, byArgument(unix.SYS_IOCTL, secondArgument, []uint32{unix.TIOCSTI, unix.TIOCLINUX}, fail(unix.EPERM), allow)...)
	encoded, _ := binary.Append(nil, binary.NativeEndian, append(filter, allow))
	return encoded
}

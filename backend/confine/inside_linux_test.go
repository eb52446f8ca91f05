package confine_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	. "keyward/internal/testkit"
)

// inside are what this test program does in a sandbox, as `"$0" inside NAME ...`.
var inside = map[string]func(args ...string) string{
	// seek lists the files that hold the canary. The system's own are too many, and this program has it too.
	"seek": func(...string) string {
		var found []string
		_ = filepath.WalkDir("/", func(path string, entry fs.DirEntry, err error) error {
			if path == "/usr" || path == "/nix" || (filepath.Dir(path) == "/proc" && entry.IsDir() && entry.Name()[0] > '9') {
				return fs.SkipDir
			}
			isProgram := path == Must(os.Executable()) || path == "/run/keyward/sandbox"
			if err == nil && !isProgram && filepath.Dir(path) != "/proc" && !strings.HasSuffix(path, "pagemap") {
				info, err := os.Stat(path)
				if err == nil && info.Mode().IsRegular() && !strings.HasSuffix(path, "/exe") && holdsCanary(path) {
					found = append(found, path)
				}
			}
			return nil
		})
		return fmt.Sprint(found)
	},
	"dial": func(args ...string) string {
		connection, err := net.Dial(args[0], args[1])
		if err != nil {
			return "unreachable"
		}
		return string(Must(io.ReadAll(connection)))
	},
	"talk": func(args ...string) string {
		listener := Must(net.Listen(args[0], args[1]))
		defer listener.Close()
		go greet(listener, "heard")
		return string(Must(io.ReadAll(Must(net.Dial(args[0], listener.Addr().String())))))
	},
	"calls": func(...string) string {
		_, vsock := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM, 0)
		_, _, ring := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0)
		_, keys := unix.KeyctlGetKeyringID(unix.KEY_SPEC_THREAD_KEYRING, false)
		return fmt.Sprint(vsock, "; ", ring, "; ", keys)
	},
	"type": func(...string) string {
		key := byte('x')
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, 0, unix.TIOCSTI, uintptr(unsafe.Pointer(&key)))
		return errno.Error()
	},
	// hoard takes 48 MiB and no more, so that a limit that fails hurts nobody.
	"hoard": func(...string) string {
		memory := Must(unix.Mmap(-1, 0, 48<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE))
		time.Sleep(20 * time.Second)
		return fmt.Sprint("kept ", len(memory))
	},
}

func holdsCanary(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return bytes.Contains(content, []byte(canary))
}

func greet(listener net.Listener, words string) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(connection, words)
		_ = connection.Close()
	}
}

//go:build unix

package deploy

import (
	"os"
	"os/exec"
	"syscall"
)

func withoutConsole(*exec.Cmd, bool) {}

// giveToOwnerOf keeps a file that root receives from being closed to the daemon whose folder it goes in.
func giveToOwnerOf(folder string, file *os.File) {
	info, err := os.Stat(folder)
	if err != nil || os.Geteuid() != 0 {
		return
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // some drives have no owners
	}
}

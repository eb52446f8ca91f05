//go:build unix

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

func withoutConsole(*exec.Cmd, bool) {}

// giveToFoldersOwner keeps a file that root has received from being closed to the daemon whose folder it is in.
func giveToFoldersOwner(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	if owner, ok := folder.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
		return os.Lchown(path, int(owner.Uid), int(owner.Gid))
	}
	return nil
}

package deploy

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// withoutConsole keeps a terminal from flashing up over the window.
func withoutConsole(ssh *exec.Cmd, unattended bool) {
	if unattended {
		ssh.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	}
}

func giveToOwnerOf(string, *os.File) {}

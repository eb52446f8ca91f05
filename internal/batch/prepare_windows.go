package batch

import (
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// Prepare turns a command for a batch file into one for cmd.exe, and leaves any other alone. Call it just before Start.
func Prepare(cmd *exec.Cmd) error {
	if !IsFile(cmd.Path) {
		return nil
	}
	line, err := CommandLine(filepath.Clean(cmd.Path), cmd.Args[1:])
	if err != nil {
		return err
	}
	// Neither PATH nor COMSPEC gets to choose the interpreter.
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), line
	return nil
}

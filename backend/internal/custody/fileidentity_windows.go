package custody

import (
	"fmt"
	"os"
	"syscall"
)

// fileIdentity is empty for a file that is not there. A copy gets a time of creation of its own.
func fileIdentity(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Sys().(*syscall.Win32FileAttributeData).CreationTime)
}

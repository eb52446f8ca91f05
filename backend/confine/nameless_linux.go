package confine

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile is on no disk, so a kill leaves nothing of it.
func namelessFile(content []byte) (*os.File, error) {
	descriptor, err := unix.MemfdCreate("keyward", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptor), "keyward")
	if _, err := file.WriteAt(content, 0); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

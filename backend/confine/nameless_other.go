//go:build !linux

package confine

import "os"

// namelessFile is deleted already, so a kill leaves nothing of it.
func namelessFile(content []byte) (*os.File, error) {
	file, err := os.CreateTemp("", "keyward")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	if _, err := file.WriteAt(content, 0); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

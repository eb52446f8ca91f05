// Package durable writes whole files, readable only by their owner, so that a
// kill or a power cut leaves all of one or none of it.
package durable

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a new file. It fails with fs.ErrExist rather than replace anything.
func Create(path string, content io.ReadSeeker) error {
	err := createUnnamed(path, content)
	if errors.Is(err, errors.ErrUnsupported) {
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		err = viaTemporary(path, content, true, linkOrRename)
	}
	if err != nil {
		return err
	}
	return syncFolder(path)
}

// Replace writes a file over any that is there.
func Replace(path string, content []byte) error {
	if err := viaTemporary(path, bytes.NewReader(content), true, Rename); err != nil {
		return err
	}
	return syncFolder(path)
}

// ReplaceLazily is Replace without waiting for the disk, for what can be made again.
func ReplaceLazily(path string, content []byte) error {
	return viaTemporary(path, bytes.NewReader(content), false, Rename)
}

func viaTemporary(path string, content io.Reader, sync bool, publish func(from, to string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".keyward-*.tmp")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if _, err = io.Copy(file, content); err == nil && sync {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return publish(file.Name(), path)
}

// linkOrRename names a file without replacing one. FAT drives have no links,
// so there it looks first.
func linkOrRename(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return Rename(from, to)
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" { // it cannot flush a folder
		return nil
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

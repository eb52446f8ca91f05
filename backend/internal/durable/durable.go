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
	"syscall"
)

// Create writes a new file. It fails with fs.ErrExist rather than replace anything.
func Create(path string, content io.Reader) error { return CreateWith(path, copyOf(content)) }

// CreateWith is Create for content that is made as it is written. The file gets its name only if fill succeeds.
func CreateWith(path string, fill func(*os.File) error) error {
	return CreateAs(func() string { return path }, fill)
}

// CreateAs is CreateWith for a file whose name depends on its content. It asks for the path again after fill, in the same folder.
func CreateAs(path func() string, fill func(*os.File) error) error {
	supported, err := createUnnamed(path, fill)
	if !supported {
		err = viaTemporary(path(), fill, true, func(from, _ string) error { return linkOrRename(from, path()) })
	}
	if err != nil {
		return err
	}
	return syncFolder(path())
}

func copyOf(content io.Reader) func(*os.File) error {
	return func(file *os.File) error {
		_, err := io.Copy(file, content)
		return err
	}
}

// Replace writes a file over any that is there.
func Replace(path string, content []byte) error {
	if err := viaTemporary(path, copyOf(bytes.NewReader(content)), true, Rename); err != nil {
		return err
	}
	return syncFolder(path)
}

// ReplaceLazily is Replace without waiting for the disk, for what can be made again.
func ReplaceLazily(path string, content []byte) error {
	return viaTemporary(path, copyOf(bytes.NewReader(content)), false, Rename)
}

func viaTemporary(path string, fill func(*os.File) error, sync bool, publish func(from, to string) error) error {
	sweepOnce(filepath.Dir(path))
	file, err := os.CreateTemp(filepath.Dir(path), TemporaryPattern)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err = fill(file); err == nil && sync {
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
	if err = folder.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) { // nor can some shared drives
		err = nil
	}
	return errors.Join(err, folder.Close())
}

package cryfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// copyTree keeps modes, times and links. Sockets and pipes hold nothing, and are left out.
func copyTree(ctx context.Context, from, to string) error {
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	return copyFolder(ctx, source, target, ".")
}

// copyFolder does not use io/fs, which takes no name that is not UTF-8.
func copyFolder(ctx context.Context, source, target *os.Root, folder string) error {
	opened, err := source.Open(folder)
	if err != nil {
		return err
	}
	names, err := opened.Readdirnames(-1)
	if err := errors.Join(err, opened.Close()); err != nil {
		return err
	}
	for _, name := range names {
		if err := errors.Join(ctx.Err(), copyEntry(ctx, source, target, filepath.Join(folder, name))); err != nil {
			return err
		}
	}
	return nil
}

func copyEntry(ctx context.Context, source, target *os.Root, path string) error {
	info, err := source.Lstat(path)
	switch {
	case err != nil:
	case info.Mode()&fs.ModeSymlink != 0:
		link, err := source.Readlink(path)
		if err != nil {
			return err
		}
		return target.Symlink(link, path)
	case info.IsDir():
		if err = target.Mkdir(path, 0o700); err == nil {
			err = copyFolder(ctx, source, target, path)
		}
	case info.Mode().IsRegular():
		err = copyFile(source, target, path)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(target.Chtimes(path, time.Now(), info.ModTime()), target.Chmod(path, info.Mode().Perm()))
}

func copyFile(source, target *os.Root, path string) error {
	from, err := source.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := target.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// RemoveAll also empties read-only folders, such as Go's modules.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(below string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(below, 0o700) //nolint:gosec // a folder, whose removal says if this failed
		}
		return nil
	})
	return os.RemoveAll(path)
}

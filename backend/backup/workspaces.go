package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"keyward/backend/fault"
	"keyward/backend/workspace/cryfs"
)

// workspaces are the ids of the managed ones, granted or not: each may be the only copy of its files.
func (c *creation) workspaces() (ids []string) {
	folder := c.install.Profile.Path(workspaceFolder)
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.leaveOut(folder, err)
	}
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "."); entry.IsDir() && id != "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// addWorkspace takes an encrypted one as its store, while that is not mounted.
func (c *creation) addWorkspace(id string) error {
	const patience = time.Minute
	folder := cryfs.Folder(c.install.Profile.Path(workspaceFolder, id))
	if folder.Encrypted() || !folder.Settled(false) {
		ctx, cancel := context.WithTimeoutCause(c.ctx, patience, fault.New(fault.Failed, "the encrypted workspace is in use"))
		defer cancel()
		claimed, err := folder.Claim(ctx)
		if err != nil {
			c.leaveOut(string(folder), err)
			return nil
		}
		defer claimed.Release()
	}
	tree := string(folder)
	if folder.Encrypted() {
		tree = folder.Store()
	} else if !folder.Settled(false) {
		c.leaveOut(tree, fault.New(fault.Failed, "encrypting or decrypting the workspace was cut off").
			WithHint("Its next use finishes that."))
		return nil
	}
	root, err := os.OpenRoot(tree)
	if err != nil {
		c.leaveOut(tree, err)
		return nil
	}
	defer root.Close()
	c.made.Workspaces++
	return c.addTree(root, ".", workspaceFolder+"/"+filepath.Base(tree))
}

// addTree follows no link, and skips sockets and pipes. It fails only if the archive does.
func (c *creation) addTree(root *os.Root, path, name string) error {
	header, file, err := openEntry(root, path)
	if len(name) > maxName {
		err = syscall.ENAMETOOLONG
	}
	if file != nil {
		defer file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.leaveOut(filepath.Join(root.Name(), path), err)
	}
	if err != nil || header == nil {
		return c.ctx.Err()
	}
	if header.Name = name; header.Typeflag == tar.TypeReg {
		return c.addFile(header, file)
	}
	if err := c.WriteHeader(header); err != nil || file == nil {
		return err
	}
	children, err := file.Readdirnames(-1)
	if err != nil {
		c.leaveOut(filepath.Join(root.Name(), path), err)
	}
	slices.Sort(children)
	for _, child := range children {
		if err := c.addTree(root, filepath.Join(path, child), name+"/"+child); err != nil {
			return err
		}
	}
	return nil
}

// openEntry gives no file for a link, and no header for what holds nothing.
func openEntry(root *os.Root, path string) (header *tar.Header, file *os.File, err error) {
	var link string
	info, err := root.Lstat(path)
	switch {
	case err != nil:
	case info.Mode()&fs.ModeSymlink != 0:
		link, err = root.Readlink(path)
	case info.IsDir() || info.Mode().IsRegular():
		// The agent's shell may put a pipe in its place meanwhile.
		if file, err = root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			info, err = file.Stat()
		}
	}
	if err != nil || (link == "" && (file == nil || (!info.IsDir() && !info.Mode().IsRegular()))) {
		return nil, file, err
	}
	header, err = tar.FileInfoHeader(info, link)
	return header, file, err
}

// addFile fills up a file that ends early, since its size is in the archive by then.
func (c *creation) addFile(header *tar.Header, file *os.File) error {
	content := &io.LimitedReader{R: untilFailure{file}, N: header.Size}
	if err := c.entry(header, content); err != nil || content.N == 0 {
		return err
	}
	c.leaveOut(file.Name(), fault.New(fault.Failed, "it shrank or failed while it was read, so the backup has only its beginning"))
	for zeros := bytes.Repeat([]byte{0}, bufferSize); content.N > 0; content.N -= bufferSize {
		if _, err := c.Write(zeros[:min(content.N, bufferSize)]); err != nil {
			return err
		}
	}
	return nil
}

type untilFailure struct{ from io.Reader }

func (u untilFailure) Read(data []byte) (int, error) {
	n, err := u.from.Read(data)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

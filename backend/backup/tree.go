package backup

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/internal/durable"
	"keyward/backend/workspace"
	"keyward/backend/workspace/cryfs"
)

// tree is a workspace that is unpacked beside its place, and gets its name once it is whole.
type tree struct {
	name   string
	target RestoredFile
	// managed is its folder in the profile, or empty if it goes among the agents.
	managed cryfs.Folder
	// root is nil if an earlier run has restored it.
	root *os.Root
	// folders get their modes and times last, since they may be read-only.
	folders []*tar.Header
}

func (r *restoration) restoreInWorkspace(entry string, header *tar.Header, content io.Reader) error {
	name, below, _ := strings.Cut(entry, "/")
	if r.tree == nil || r.tree.name != name {
		if err := r.finishTree(); err != nil {
			return err
		}
		if err := r.beginTree(name); err != nil {
			return cannotWrite(r.tree.target.Path, err)
		}
	}
	if r.tree.root == nil || below == "" {
		return nil
	}
	header.Name = localName(below)
	switch err := r.tree.add(header, content); {
	case err == nil:
	case header.Typeflag == tar.TypeSymlink: // not every disk, or user of Windows, can make one
		r.lostLinks++
	default:
		return cannotWrite(filepath.Join(r.tree.target.Path, header.Name), err)
	}
	return nil
}

// beginTree puts a workspace in the profile if its place there is free, and else among the agents, for its owner to pick from.
func (r *restoration) beginTree(name string) (err error) {
	local := localName(name)
	id, _, _ := strings.Cut(local, ".")
	managed := cryfs.Folder(r.home.Path(workspaceFolder, id))
	r.tree = &tree{name: name, managed: managed, target: RestoredFile{Path: r.home.Path(workspaceFolder, local)}}
	t, occupied := r.tree, exists(string(managed)) || !managed.Settled(false)
	if mark, _ := os.ReadFile(string(managed) + workspace.RestoredMark); occupied && string(mark) == r.signature {
		t.target.AlreadyThere = true
		return nil
	}
	if occupied || r.ReplacedPhrase || id == "" {
		folder, err := makeBelow(r.result.Folder, workspaceFolder)
		if err != nil {
			return err
		}
		t.managed, t.target = "", RestoredFile{Path: filepath.Join(folder, local), Renamed: true}
		for n := 2; exists(t.target.Path); n++ {
			t.target.Path = filepath.Join(folder, numbered(local, n))
		}
	}
	staging := filepath.Join(filepath.Dir(t.target.Path), ".keyward-restoring")
	if err := errors.Join(cryfs.RemoveAll(staging), os.MkdirAll(staging, 0o700)); err != nil {
		return err
	}
	t.root, err = os.OpenRoot(staging)
	return err
}

// add goes through os.Root, so no link in the workspace leads a later entry out of it.
func (t *tree) add(header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		t.folders = append(t.folders, header)
		return t.root.MkdirAll(header.Name, 0o700)
	case tar.TypeSymlink:
		return unclashing(header.Name, func(name string) error { return t.root.Symlink(header.Linkname, name) })
	}
	return unclashing(header.Name, func(name string) error {
		file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		restoreOwnership(file, header)
		_ = t.root.Chtimes(name, header.ModTime, header.ModTime) // not every drive keeps times
		return errors.Join(err, file.Close())
	})
}

// unclashing keeps both of two names that this disk takes for one, as it may "README" and "Readme".
func unclashing(name string, create func(name string) error) error {
	for n := 1; ; n++ {
		if err := create(numbered(name, n)); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

func (r *restoration) finishTree() error {
	t := r.tree
	if t == nil {
		return nil
	}
	if t.root != nil {
		if err := t.publish(r.signature); err != nil {
			return cannotWrite(t.target.Path, err)
		}
	}
	r.tree, r.result.Workspaces = nil, append(r.result.Workspaces, t.target)
	return nil
}

func (t *tree) publish(signature string) error {
	for _, folder := range slices.Backward(t.folders) {
		_ = t.root.Chtimes(folder.Name, folder.ModTime, folder.ModTime) // not every drive keeps times and modes
		_ = t.root.Chmod(folder.Name, folder.FileInfo().Mode().Perm())
	}
	if err := t.root.Close(); err != nil {
		return err
	}
	_ = cryfs.SyncDisk(t.root.Name()) // only Linux can, and the backup still has the files
	if t.managed != "" {
		if err := durable.Replace(string(t.managed)+workspace.RestoredMark, []byte(signature)); err != nil {
			return err
		}
	}
	// An agent that has only the key of a store finds it by its lock.
	if t.target.Path == t.managed.Store() {
		if err := os.WriteFile(string(t.managed)+".lock", nil, 0o600); err != nil {
			return err
		}
	}
	return durable.Rename(t.root.Name(), t.target.Path)
}

func (r *restoration) dropTree() {
	if r.tree != nil && r.tree.root != nil {
		_ = r.tree.root.Close()
		_ = cryfs.RemoveAll(r.tree.root.Name()) // the next restore clears it otherwise
	}
}

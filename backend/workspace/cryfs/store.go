// Package cryfs keeps a folder's files in a CryFS store beside it, and moves them in and out. It knows no agent.
//
// Call Claim first, which keeps all others away, then Settle, and then perhaps Mount.
package cryfs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

// Folder is a path whose files are plain, or in a store. While they are in one, it is only where that is mounted.
type Folder string

// Store is where the encrypted files are.
func (f Folder) Store() string { return string(f) + ".cryfs" }

// moving holds what a conversion has half done.
func (f Folder) moving(part string) string { return filepath.Join(string(f)+".moving", part) }

// Encrypted reports whether the store holds the files. A store has its name only while it is whole.
func (f Folder) Encrypted() bool { return exists(f.Store()) }

// Settled reports whether Settle has nothing to do.
func (f Folder) Settled(encrypted bool) bool {
	return f.Encrypted() == encrypted && !exists(f.moving(""))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Settle moves the files into a store, or out of it. A kill or a failure leaves them whole on one side, where the next call
// finds them. password is asked for only if there is something to move.
func (c *Claimed) Settle(ctx context.Context, encrypted bool, password func() (secret.Text, error)) error {
	if err := c.tidy(); err != nil || c.Encrypted() == encrypted {
		return err
	}
	key, err := password()
	if err != nil {
		return err
	}
	if err = os.Mkdir(c.moving(""), 0o700); err == nil && encrypted {
		err = c.moveIn(ctx, key)
	} else if err == nil {
		err = c.moveOut(ctx, key)
	}
	if err = errors.Join(err, c.tidy()); err != nil {
		failure := fault.From(err)
		failure.Message = "the workspace's files were not moved, and none is lost: " + failure.Message
		return failure
	}
	return nil
}

// tidy finishes or undoes a conversion, by whether the store was renamed.
func (c *Claimed) tidy() error {
	if !exists(c.moving("")) {
		return nil
	}
	c.clearMount(c.moving("mount"))
	whole := c.moving("before")
	if exists(c.moving("emptied")) {
		whole = c.moving("after")
	}
	if !c.Encrypted() && exists(whole) {
		_ = os.Remove(string(c.Folder)) // an empty mount point; the rename fails at anything else
		if err := rename(whole, string(c.Folder)); err != nil {
			return err
		}
	}
	return RemoveAll(c.moving(""))
}

func (c *Claimed) moveIn(ctx context.Context, password secret.Text) error {
	if err := rename(string(c.Folder), c.moving("before")); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(c.moving("store"), "blocks"), 0o700); err != nil {
		return err
	}
	if err := c.carry(ctx, c.moving("store"), password, c.moving("before"), c.moving("mount")); err != nil {
		return err
	}
	return rename(c.moving("store"), c.Store())
}

func (c *Claimed) moveOut(ctx context.Context, password secret.Text) error {
	if err := errors.Join(c.requireBare(), os.Mkdir(c.moving("after"), 0o700)); err != nil {
		return err
	}
	if err := c.carry(ctx, c.Store(), password, c.moving("mount"), c.moving("after")); err != nil {
		return err
	}
	return rename(c.Store(), c.moving("emptied"))
}

// carry returns once the copy is on the disk.
func (c *Claimed) carry(ctx context.Context, store string, password secret.Text, from, to string) error {
	mounted, err := c.mount(ctx, store, c.moving("mount"), password)
	if err != nil {
		return err
	}
	if err := errors.Join(copyTree(ctx, from, to), mounted.Unmount()); err != nil {
		return err
	}
	return SyncDisk(c.moving(""))
}

// requireBare takes the mount point away, and fails if something else has put files there.
func (c *Claimed) requireBare() error {
	if c.clearMount(string(c.Folder)); exists(string(c.Folder)) {
		return fault.New(fault.Failed, "%s holds files that are not in the encrypted store", c.Folder).WithHint("Move them away.")
	}
	// CryFS would begin a new store, over the blocks of the old.
	if !exists(filepath.Join(c.Store(), "blocks", "cryfs.config")) {
		return fault.New(fault.Failed, "the encrypted store %s has lost its cryfs.config", c.Store()).
			WithHint("A backup has the whole store.")
	}
	return nil
}

// Mount shows the store's files at the folder's path.
func (c *Claimed) Mount(ctx context.Context, password secret.Text) (*Mounted, error) {
	if err := c.requireBare(); err != nil {
		return nil, err
	}
	return c.mount(ctx, c.Store(), string(c.Folder), password)
}

func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return errors.Join(syncFolder(filepath.Dir(from)), syncFolder(filepath.Dir(to)))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

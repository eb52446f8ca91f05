package confine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"keyward/backend/fault"
)

// maxGuarded bounds the paths that are hidden or frozen, since each is a mount.
const maxGuarded = 800

// identity is a file's inode number.
type identity uint64

// guards are what protects the writable trees, and what the review afterwards compares them with.
type guards struct {
	// Roots are the folder and, for a worktree or a submodule, the git folder that it shares.
	Roots []string
	// Masked files show nothing, and Closed folders are empty.
	Masked map[string]identity
	Closed []string
	// Frozen files and folders can be read, but neither changed nor moved.
	Frozen map[string]identity
	// A mount can hold neither a link nor a name that is Absent, so these are left to the review.
	Links  map[string]string
	Absent []string
	// GitFolders are those that were there before.
	GitFolders []string
	// Orders has the digest of each of their ordersToGit.
	Orders map[string]string
	// Git is a git outside the Roots, or empty.
	Git string
}

func (p *plan) guard(ctx context.Context, found, elsewhere findings, settings []setting) error {
	p.Masked, p.Frozen, p.Links, p.GitFolders = map[string]identity{}, map[string]identity{}, map[string]string{}, found.gitFolders
	p.Git, _ = p.trusted("git")
	shown := slices.Concat(systemFolders(), p.visible, p.Roots)
	if err := p.closeFolders(shown, slices.Concat(found.unreadable, elsewhere.unreadable)); err != nil {
		return err
	}

	secret := slices.Concat(found.secret, elsewhere.secret)
	for _, path := range p.Hidden {
		for _, ending := range append(sidecarEndings(), "") {
			secret = append(secret, resolved(path)+ending)
		}
	}
	for _, path := range secret {
		if path = resolved(path); !withinAny(path, shown) || withinAny(path, p.Closed) || within(path, "/dev") {
			continue
		}
		if info, err := os.Lstat(path); err == nil && !info.IsDir() && info.Mode()&fs.ModeSymlink == 0 {
			p.Masked[path] = identityOf(info)
		} else if errors.Is(err, fs.ErrPermission) {
			return unavailable("cannot hide %s: %w", path, errors.Unwrap(err)).WithHint("Check the permissions of its folder.")
		}
	}
	if !p.ReadOnly {
		p.freezeAll(ctx, found, settings)
		p.recordOrders()
	}
	p.coverOtherNames()
	return nil
}

// closeFolders empties those that hold keys, or could not be searched for any.
func (p *plan) closeFolders(shown, unreadable []string) error {
	// npm keeps its system-wide tokens in the etc beside its prefix, and servers their data and sockets in the var.
	private := []string{p.Profile, "/usr/etc", "/usr/local/etc", "/usr/local/var"}
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(p.home, ".local/share"))
	for _, keyStore := range []string{data + "/keyrings", data + "/kwalletd", p.home + "/Library/Keychains"} {
		if exists(keyStore) {
			private = append(private, resolved(keyStore))
		}
	}
	for _, folder := range private {
		switch {
		case !withinAny(folder, shown) || !exists(folder):
		case !slices.ContainsFunc(p.Roots, func(root string) bool { return within(root, folder) }):
			unreadable = append(unreadable, folder)
		case folder == p.Profile:
			return unavailable("the profile, where your keys are, is in %s, which programs must be able to read", filepath.Dir(folder)).
				WithHint("Keep the profile elsewhere, or choose a folder outside it.")
		}
	}
	p.Closed = outermost(unreadable)
	return nil
}

func (p *plan) checkCount() error {
	if count := len(p.Masked) + len(p.Frozen) + len(p.Closed) + len(p.pinned()); count > maxGuarded {
		return unavailable("%s has %d files and folders to hide or protect, and the limit is %d", p.Folder, count, maxGuarded).
			WithHint("Choose the folder of one project.")
	}
	return nil
}

func (p *plan) freezeAll(ctx context.Context, found findings, settings []setting) {
	for _, folder := range found.gitFolders {
		// The records of a worktree that is out of sight would look abandoned to git.
		if checkout := pointer(folder, "gitdir", ""); checkout != "" && !withinAny(checkout, p.Roots) {
			p.freeze(folder)
		}
	}
	for _, path := range found.runLater {
		p.freeze(path)
	}
	// The next run starts this program, opens these files and shows what these paths lead to.
	if self, err := os.Executable(); err == nil && withinAny(self, p.Roots) {
		p.freeze(self)
	}
	for _, path := range slices.Concat(found.secret, p.Hidden) {
		path, _ = filepath.Abs(path)
		p.keepLinks(path)
	}
	for _, path := range slices.Concat(p.Readable, p.Protected) {
		path, _ = filepath.Abs(path)
		p.freeze(path)
	}
	for _, link := range found.links {
		p.Links[link], _ = os.Readlink(link)
		if info, err := os.Stat(link); err == nil && info.Mode().IsRegular() && p.isFrozen(link) {
			p.freeze(link)
		}
	}
	for _, checkout := range found.checkouts {
		own := settings
		if checkout != p.Folder {
			own = p.gitSettings(ctx, checkout)
		}
		for _, path := range namedByGit(own, checkout, p.home) {
			p.freeze(path)
		}
	}
	maps.DeleteFunc(p.Frozen, func(path string, _ identity) bool { return p.isFrozen(filepath.Dir(path)) })
}

// coverOtherNames treats a hard link as it does the guarded file.
func (g *guards) coverOtherNames() {
	linked := map[identity]map[string]identity{}
	for _, guarded := range []map[string]identity{g.Frozen, g.Masked} {
		for path, id := range guarded {
			if info, err := os.Lstat(path); err == nil && !info.IsDir() && hasOtherNames(info) {
				linked[id] = guarded
			}
		}
	}
	if len(linked) == 0 {
		return
	}
	for _, root := range g.Roots {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Lstat(path); err == nil && !info.IsDir() && linked[identityOf(info)] != nil {
				linked[identityOf(info)][path] = identityOf(info)
			}
			return nil
		})
	}
}

func (g *guards) isBelowRoot(path string) bool { return withinAny(filepath.Dir(path), g.Roots) }

func (g *guards) isFrozen(path string) bool {
	for ; g.isBelowRoot(path); path = filepath.Dir(path) {
		if _, frozen := g.Frozen[path]; frozen {
			return true
		}
	}
	return false
}

// pinned are the folders that must keep their names, since something guarded is known by a path through them. The deepest come first.
func (g *guards) pinned() []string {
	folders := map[string]bool{}
	for _, path := range slices.Concat(sortedKeys(g.Masked), sortedKeys(g.Frozen), g.Closed) {
		for folder := filepath.Dir(path); g.isBelowRoot(folder); folder = filepath.Dir(folder) {
			if !g.isFrozen(folder) {
				folders[folder] = true
			}
		}
	}
	sorted := sortedKeys(folders)
	slices.Reverse(sorted)
	return sorted
}

// stillHold fails once a guarded file is no longer the one that was covered. The cover goes with the old file, and only a
// program outside can replace it.
func (g *guards) stillHold() error {
	for _, guarded := range []map[string]identity{g.Masked, g.Frozen} {
		for path, before := range guarded {
			// SQLite makes and deletes its own files as it goes.
			if info, err := os.Lstat(path); err == nil && identityOf(info) != before && withoutSidecarEnding(path) == path {
				const ended = "the program was ended, since %s was replaced from outside the sandbox and lost its protection"
				return fault.New(fault.Refused, ended, path).
					WithHint("It had a moment to read or change that file. Look at the file, and start the program again.")
			}
		}
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

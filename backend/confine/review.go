package confine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// asideEnding is added to the name of a file that is set aside. No tool looks for it there, and nothing is lost.
const asideEnding = ".from-sandbox"

func (p *plan) review() []string {
	if p.ReadOnly {
		return nil
	}
	return p.guards.review()
}

// review sets aside what no mount could prevent. No process of the sandbox may be left.
func (g *guards) review() (notes []string) {
	found := survey(context.Background(), g.Roots, g.openToOwner)
	suspects := slices.Concat(found.runLater, found.links, sortedKeys(g.Links), ordersToGit(found.gitFolders))
	for _, path := range slices.Concat(g.Absent, sortedKeys(g.Links)) {
		suspects = append(suspects, g.firstLinkOr(path))
	}
	slices.Sort(suspects)
	// The deepest come first, while their paths still hold.
	for _, path := range slices.Backward(slices.Compact(suspects)) {
		if note := g.reviewOne(path, found); note != "" {
			notes = append(notes, note)
		}
	}
	slices.Reverse(notes)
	for _, path := range found.secret {
		if note := g.reviewSidecar(path); note != "" {
			notes = append(notes, note)
		}
	}
	for _, folder := range found.unreadable {
		if !withinAny(folder, g.Closed) {
			notes = append(notes, fmt.Sprintf("%s could not be searched for files that your tools would run.", g.short(folder)))
		}
	}
	return notes
}

// firstLinkOr is the first link on the way to a path, or else the path.
func (g *guards) firstLinkOr(path string) string {
	for above := path; g.isBelowRoot(above); above = filepath.Dir(above) {
		if _, err := os.Readlink(above); err == nil {
			path = above
		}
	}
	return path
}

func (g *guards) reviewOne(path string, found findings) (note string) {
	const danger = "your tools could have run it outside the sandbox"
	if _, masked := g.Masked[path]; masked || g.isFrozen(path) || withinAny(path, g.Closed) {
		return ""
	}
	folder := filepath.Dir(path)
	if resolved(folder) != folder {
		return ""
	}
	g.openToOwner(folder)
	info, err := os.Lstat(path)
	if before, wasLink := g.Links[path]; wasLink {
		switch now, _ := os.Readlink(path); {
		case err == nil && now != before:
			note = g.setAside(path, danger)
		case err != nil && exists(path+asideEnding): // a review was killed between its two steps
			note = g.short(path) + " was gone after the run."
		default:
			return ""
		}
		if g.change(path, func(root *os.Root, name string) error { return root.Symlink(before, name) }) == nil {
			note += " The link that was there is back."
		}
		return note
	}
	if err != nil || g.isHarmless(path, info, found) {
		return ""
	}
	if filepath.Base(path) != "config" || !info.Mode().IsRegular() || !slices.Contains(found.gitFolders, folder) {
		return g.setAside(path, danger)
	}
	settings, err := readSettings(context.Background(), g.Git, "config", "--no-includes", "--file", path)
	kept := slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return !isHarmlessSetting(s) })
	if err == nil && len(kept) == len(settings) {
		return ""
	}
	return g.replaceConfig(path, configText(kept), danger)
}

// replaceConfig links the old one aside where it can, rather than move it, so that a kill leaves the repository with one of the two.
func (g *guards) replaceConfig(path, harmless, danger string) (note string) {
	const kept = " The settings that run nothing were kept."
	aside := freeAsideName(path)
	link := func(root *os.Root, name string) error { return root.Link(name, name+strings.TrimPrefix(aside, path)) }
	if g.change(path, link) == nil && g.writeWhole(path, harmless) == nil {
		return g.renamed(path, aside, danger) + kept
	}
	if note = g.setAside(path, danger); g.writeWhole(path, harmless) == nil {
		note += kept
	}
	return note
}

func (g *guards) writeWhole(path, content string) error {
	return g.change(path, func(root *os.Root, name string) error {
		temporary := filepath.Join(filepath.Dir(name), TemporaryPrefix+"review")
		_ = root.Remove(temporary) // it is there only after a kill
		// Through a link that had come meanwhile, any other open could overwrite an agent file.
		file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = file.WriteString(content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		return root.Rename(temporary, name)
	})
}

// isHarmless is true for what git init, git clone, git worktree and a plain rebase leave.
func (g *guards) isHarmless(path string, info fs.FileInfo, found findings) bool {
	folder, name := filepath.Dir(path), filepath.Base(path)
	if name == ".git" {
		return slices.Contains(found.gitFolders, pointer(folder, name, "gitdir: "))
	}
	if slices.Contains(ordersToGit(found.gitFolders), path) {
		return g.areHarmlessOrders(path)
	}
	if !slices.Contains(found.gitFolders, folder) {
		return false
	}
	switch name {
	case "hooks":
		entries, err := list(path)
		isHook := func(entry fs.DirEntry) bool { return !strings.HasSuffix(entry.Name(), ".sample") }
		return info.IsDir() && err == nil && !slices.ContainsFunc(entries, isHook)
	case "commondir":
		common := filepath.Dir(filepath.Dir(folder))
		isNew := !slices.Contains(g.GitFolders, folder)
		return isNew && string(readPlain(path, 16)) == "../..\n" && slices.Contains(found.gitFolders, common)
	case "gitdir":
		return info.Mode().IsRegular()
	}
	return false
}

func isHarmlessSetting(s setting) bool {
	return slices.Contains([]string{
		"core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.ignorecase", "core.precomposeunicode",
		"core.symlinks", "core.autocrlf", "core.eol", "extensions.objectformat", "extensions.refstorage", "init.defaultbranch",
		"user.name", "user.email", "commit.gpgsign", "pull.rebase", "gc.auto", "branch.*.remote", "branch.*.merge",
		"remote.*.url", "remote.*.fetch", "remote.*.mirror", "remote.*.tagopt", "remote.*.promisor", "remote.*.partialclonefilter",
	}, s.pattern()) && !strings.Contains(s.value, "::") // which names a helper program
}

// reviewSidecar looks at a new log beside a hidden agent file. SQLite would play it into the agent.
func (g *guards) reviewSidecar(path string) (note string) {
	agent := withoutSidecarEnding(path)
	database, hidden := g.Masked[agent]
	before, err := os.Lstat(path)
	if !hidden || agent == path || err != nil || identityOf(before) == g.Masked[path] || isLocked(database) {
		return ""
	}
	// A real one may have come and gone while the locks were read.
	if now, err := os.Lstat(path); err != nil || !os.SameFile(now, before) || !now.ModTime().Equal(before.ModTime()) {
		return ""
	}
	g.openToOwner(filepath.Dir(path))
	return g.setAside(path, "it could have damaged "+g.short(agent))
}

// isLocked is true while any program has a database open, and where that cannot be told. It does not open the file,
// since closing it again would drop this process's own locks.
func isLocked(database identity) bool {
	locks, err := os.ReadFile("/proc/locks")
	return err != nil || strings.Contains(string(locks), fmt.Sprintf(":%d ", database))
}

func freeAsideName(path string) string {
	aside := path + asideEnding
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s%s-%d", path, asideEnding, n)
	}
	return aside
}

func (g *guards) setAside(path, because string) (note string) {
	aside := freeAsideName(path)
	if g.change(path, func(root *os.Root, name string) error { return root.Rename(name, name+strings.TrimPrefix(aside, path)) }) != nil {
		const stays = "%s appeared during the run, and could not be renamed. Look at it before you use this folder: %s."
		return fmt.Sprintf(stays, g.short(path), because)
	}
	return g.renamed(path, aside, because)
}

func (g *guards) renamed(path, aside, because string) (note string) {
	return fmt.Sprintf("%s appeared during the run, and was renamed to %s: %s.", g.short(path), filepath.Base(aside), because)
}

// openToOwner undoes what a program did to keep the review out. A folder that was closed before stays so.
func (g *guards) openToOwner(folder string) {
	info, err := os.Lstat(folder)
	switch {
	case err != nil || !info.IsDir() || info.Mode()&0o700 == 0o700 || withinAny(folder, g.Closed):
	case slices.Contains(g.Roots, folder):
		_ = os.Chmod(folder, info.Mode()|0o700)
	case g.isBelowRoot(folder):
		_ = g.change(folder, func(root *os.Root, name string) error { return root.Chmod(name, info.Mode()|0o700) })
	}
}

// change cannot be led out of the Roots by a link, which a program in another sandbox could make at any moment.
func (g *guards) change(path string, do func(root *os.Root, name string) error) error {
	folder := g.Roots[slices.IndexFunc(g.Roots, func(root string) bool { return within(path, root) })]
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root, strings.TrimPrefix(path, folder+"/"))
}

func (g *guards) short(path string) string { return strings.TrimPrefix(path, g.Roots[0]+"/") }

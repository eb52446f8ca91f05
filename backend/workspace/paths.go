package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"keyward/backend/confine"
	"keyward/backend/fault"
)

// place is where a path leads. Its folders are held open, so a link that is swapped in afterwards leads nothing astray.
type place struct {
	rules *confine.Rules
	// names are the path from the workspace's top, with no link in it. folders[i] holds names[i], as far as they exist.
	names   []string
	folders []*os.Root
	// info is of the last name itself, and nil if nothing is there.
	info fs.FileInfo
}

func (p *place) path() string { return path.Join(append([]string{"."}, p.names...)...) }

// parent and name are of a place that exists, or whose folder does.
func (p *place) parent() *os.Root { return p.folders[len(p.folders)-1] }
func (p *place) name() string     { return path.Base(p.path()) }

func (p *place) close() { p.keep(1) }

func (p *place) keep(folders int) {
	for _, folder := range p.folders[folders:] {
		_ = folder.Close() // nothing was written through it
	}
	p.folders = p.folders[:folders]
}

// locate follows links by itself, since os.Root keeps one inside but does not say where it led. The caller closes the place.
func (f *Folder) locate(ctx context.Context, given string, followLast bool) (*place, error) {
	rules, err := f.rules(ctx)
	if err != nil {
		return nil, err
	}
	p := &place{rules: rules, folders: []*os.Root{f.root}}
	if err := f.walk(p, given, followLast); err != nil {
		p.close()
		return nil, failed(given, err)
	}
	return p, nil
}

var (
	errOutside = errors.New("it leads outside the workspace")
	errSwapped = errors.New("it was replaced meanwhile")
)

func (f *Folder) walk(p *place, given string, followLast bool) error {
	const maxLinks = 40
	rest, err := f.split(p, given)
	for links := 0; err == nil && len(rest) > 0; {
		name := rest[0]
		if rest = rest[1:]; name == ".." {
			if len(p.names) == 0 {
				return errOutside
			}
			p.names = p.names[:len(p.names)-1]
			p.keep(len(p.names) + 1)
			continue
		}
		info, missing := p.parent().Lstat(name)
		switch {
		case errors.Is(missing, fs.ErrNotExist) && !slices.Contains(rest, ".."):
			p.names = slices.Concat(p.names, []string{name}, rest)
			return nil
		case missing != nil:
			return missing
		case info.Mode()&fs.ModeSymlink != 0 && (followLast || len(rest) > 0):
			if links++; links > maxLinks {
				return syscall.ELOOP
			}
			rest, err = f.follow(p, name, rest)
		case len(rest) == 0:
			p.names, p.info = append(p.names, name), info
			return nil
		default:
			p.names, err = append(p.names, name), p.enter(name, info)
		}
	}
	if err != nil {
		return err
	}
	// It ended in a folder that is open already.
	p.info, err = p.parent().Stat(".")
	p.keep(max(len(p.names), 1))
	return err
}

func (f *Folder) follow(p *place, link string, rest []string) ([]string, error) {
	target, err := p.parent().Readlink(link)
	if err != nil {
		return nil, err
	}
	names, err := f.split(p, target)
	return append(names, rest...), err
}

// split gives a path's names. An absolute one takes the place back to the top.
func (f *Folder) split(p *place, given string) ([]string, error) {
	if len(given) > maxPath {
		return nil, syscall.ENAMETOOLONG
	}
	if given = filepath.ToSlash(given); filepath.IsAbs(given) || strings.HasPrefix(given, "/") {
		below, inside := strings.CutPrefix(given+"/", filepath.ToSlash(f.options.Folder)+"/")
		if !inside {
			return nil, errOutside
		}
		given, p.names = below, nil
		p.keep(1)
	}
	names := slices.DeleteFunc(strings.Split(given, "/"), func(name string) bool { return name == "" || name == "." })
	if slices.ContainsFunc(names, func(name string) bool { return isAlias(runtime.GOOS, name) }) {
		return nil, errors.New("this system would take it for another name")
	}
	return names, nil
}

// isAlias is true of a name that opens a file of another name, and so would pass the rules.
func isAlias(system, name string) bool {
	if system == "darwin" { // HFS+ skips these
		return strings.ContainsFunc(name, func(r rune) bool {
			return r == 0xfeff || (r >= 0x200c && r <= 0x200f) || (r >= 0x202a && r <= 0x202e) || (r >= 0x206a && r <= 0x206f)
		})
	}
	_, short, _ := strings.Cut(name, "~")
	return system == "windows" && name != ".." &&
		(strings.Contains(name, ":") || strings.TrimRight(name, ". ") != name || strings.IndexAny(short, "123456789") == 0)
}

// enter opens the very folder that was looked at.
func (p *place) enter(name string, seen fs.FileInfo) error {
	// With the dot, a pipe in its place fails and does not wait.
	folder, err := p.parent().OpenRoot(name + "/.")
	if err != nil {
		return err
	}
	p.folders = append(p.folders, folder)
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(opened, seen) {
		return errSwapped
	}
	return nil
}

// requireVisible refuses what the sandbox would hide.
func (p *place) requireVisible() error {
	isFileOrLink := p.info == nil || p.info.Mode().Type()&^fs.ModeSymlink == 0
	if isFileOrLink && p.rules.Hides(p.path(), p.info) {
		return fault.New(fault.Refused, "%.300q is hidden, since it may hold keys", p.path())
	}
	return nil
}

// open gives the ordinary file or the folder that is there, and never waits for a pipe or a device.
func (p *place) open(folder bool) (*os.File, error) {
	switch err := p.requireVisible(); {
	case err != nil:
		return nil, err
	case p.info == nil:
		return nil, failed(p.path(), fs.ErrNotExist)
	case folder && !p.info.IsDir():
		return nil, fault.New(fault.Usage, "%.300q is not a folder", p.path())
	case !folder && p.info.IsDir():
		return nil, fault.New(fault.Usage, "%.300q is a folder", p.path())
	case !folder && !p.info.Mode().IsRegular():
		return nil, fault.New(fault.Refused, "%.300q is not an ordinary file", p.path())
	}
	file, err := p.parent().OpenFile(p.name(), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, failed(p.path(), err)
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(opened, p.info) || opened.Mode().Type() != p.info.Mode().Type() {
		_ = file.Close()
		return nil, failed(p.path(), errSwapped)
	}
	return file, nil
}

func failed(name string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // it names the system call, and a path of its own
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.Failed, "there is nothing at %.300q", name).WithCode(fault.NotFound)
	case errors.Is(err, errOutside):
		return fault.New(fault.Refused, "%.300q leads outside the workspace", name)
	}
	return fault.New(fault.Failed, "cannot use %.300q: %w", name, err)
}

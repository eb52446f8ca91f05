package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/reach"
	"keyward/internal/text"
)

// Change replaces a file whole or not at all, and so never writes through a hard link.
func (f *Folder) Change(ctx context.Context, change Change) (Changed, error) {
	if err := f.Info().Allow(change.Operation); err != nil {
		return Changed{}, err
	}
	if change.Operation != Write && change.Operation != Edit && change.Operation != Delete {
		return Changed{}, fault.New(fault.Usage, "a change is a write, an edit or a delete")
	}
	at, err := f.locate(ctx, change.Path, change.Operation != Delete)
	if err != nil {
		return Changed{}, err
	}
	defer at.close()
	if err := at.requireChangeable(); err != nil {
		return Changed{}, err
	}
	before, err := at.current(change.Operation)
	if err != nil {
		return Changed{}, err
	}
	after, err := change.applyTo(before)
	if err != nil {
		return Changed{}, err
	}
	changed := Changed{Path: at.path(), Existed: at.info != nil}
	changed.Basis = reach.Digest(fmt.Append(nil, changed, reach.Digest(before), reach.Digest(after)))
	switch {
	case change.Shown != "" && change.Shown != changed.Basis:
		return Changed{}, fault.New(fault.Failed, "%.300q changed meanwhile, so nothing was done", change.Path).WithCode(fault.Changed).
			WithHint("Read it again.")
	case change.Preview:
		changed.Diff = Diff(changed.Path, before, after)
	case change.Operation == Delete:
		err = at.parent().Remove(at.name())
	default:
		err = at.replace(after, temporaryPrefix+rand.Text())
	}
	if err != nil {
		return Changed{}, failed(change.Path, err)
	}
	return changed, nil
}

func (p *place) requireChangeable() error {
	if err := p.requireVisible(); err != nil {
		return err
	}
	switch {
	case len(p.names) == 0:
		return fault.New(fault.Usage, "the path names the workspace itself")
	case p.rules.Protects(p.path()) || p.isInGitFolder():
		return fault.New(fault.Refused, "%.300q cannot be changed: it is git's own, or the owner's tools would run it", p.path())
	case p.info == nil && (strings.ContainsFunc(p.path(), text.Unsafe) || !utf8.ValidString(p.path())):
		return fault.New(fault.Usage, "a new file's name has only visible characters")
	case p.info != nil && p.info.Mode().IsRegular() && p.info.Mode()&0o200 == 0:
		return fault.New(fault.Refused, "%.300q is read-only", p.path()).WithCode(fault.ReadOnly)
	}
	return nil
}

// isInGitFolder also counts a folder that this very path would make one.
func (p *place) isInGitFolder() bool {
	for i, folder := range p.folders {
		if confine.MakesGitFolder(func(name string) bool {
			_, err := folder.Lstat(name)
			return err == nil || strings.EqualFold(name, p.names[i])
		}) {
			return true
		}
	}
	return false
}

// current is the file's content. What can be deleted but not shown has a line that describes it.
func (p *place) current(operation Operation) ([]byte, error) {
	switch {
	case p.info == nil && operation == Write:
		return nil, nil
	case p.info != nil && operation == Delete && (p.info.IsDir() || p.info.Mode()&fs.ModeSymlink != 0 || p.info.Size() > MaxFile):
		entry := entryOf(p.rules, p.path(), p.info)
		return fmt.Appendf(nil, "(a %s, changed %s)\n", entry.Type, p.info.ModTime().Format("2006-01-02 15:04:05.000")), nil
	}
	file, err := p.open(false)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxFile+1))
	if err != nil {
		return nil, failed(p.path(), err)
	}
	return content, checkSize(len(content))
}

func checkSize(size int) error {
	if size > MaxFile {
		return fault.New(fault.Refused, "a file that is written or edited can have at most %s", confine.Size(MaxFile))
	}
	return nil
}

func (c Change) applyTo(before []byte) ([]byte, error) {
	switch c.Operation {
	case Delete:
		return nil, nil
	case Write:
		return []byte(c.Content), checkSize(len(c.Content))
	}
	// A model writes line feeds, whatever the file has.
	if ends := bytes.Count(before, []byte("\n")); ends > 0 && ends == bytes.Count(before, []byte("\r\n")) {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		c.Old, c.New = crlf.Replace(c.Old), crlf.Replace(c.New)
	}
	count := bytes.Count(before, []byte(c.Old))
	switch {
	case c.Old == "":
		return nil, fault.New(fault.Usage, "the text to replace is empty")
	case count == 0:
		return nil, fault.New(fault.Failed, "the text to replace is not in %.300q", c.Path).
			WithHint("Read the file, and copy the text exactly.")
	case count > 1 && !c.All:
		return nil, fault.New(fault.Failed, "the text to replace is in %.300q %d times", c.Path, count).
			WithHint("Give more of the text around it, or replace all.")
	}
	if err := checkSize(len(before) + count*(len(c.New)-len(c.Old))); err != nil {
		return nil, err
	}
	return bytes.ReplaceAll(before, []byte(c.Old), []byte(c.New)), nil
}

// Diff is the unified difference between two contents of a file, and empty if there is none. It shows no binary content.
func Diff(path string, before, after []byte) string {
	if bytes.Equal(before, after) {
		return ""
	}
	shown := func(content []byte) []byte {
		if bytes.IndexByte(content, 0) < 0 {
			return content
		}
		return fmt.Appendf(nil, "(%d bytes that are not text, %.8s)\n", len(content), reach.Digest(content))
	}
	if bytes.IndexByte(after, 0) >= 0 { // or one NUL would hide a whole script from the owner
		after = bytes.ReplaceAll(after, []byte{0}, []byte(`\0`))
	}
	path = text.Line(path)
	_, unified, _ := strings.Cut(string(diff.Diff("a/"+path, shown(before), "b/"+path, after)), "\n")
	return unified
}

// replace makes the folders that the place lacks.
func (p *place) replace(content []byte, temporary string) error {
	for _, name := range p.names[len(p.folders)-1 : len(p.names)-1] {
		if err := p.parent().Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		made, err := p.parent().Lstat(name)
		if err == nil {
			err = p.enter(name, made)
		}
		if err != nil {
			return err
		}
	}
	file, err := p.parent().OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if p.info != nil {
		_ = file.Chmod(p.info.Mode().Perm()) // some disks have no modes
	}
	_, err = file.Write(content)
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = p.parent().Rename(temporary, p.name())
	}
	if err != nil {
		_ = p.parent().Remove(temporary)
	}
	return err
}

package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"keyward/backend/confine"
	"keyward/backend/fault"
)

// bounded takes zero for the most.
func bounded(asked, most int) int { return min(cmp.Or(max(asked, 0), most), most) }

// List follows no link that is in the folder.
func (f *Folder) List(ctx context.Context, request ListRequest) (Listing, error) {
	at, err := f.locate(ctx, request.Path, true)
	if err != nil {
		return Listing{}, err
	}
	defer at.close()
	folder, err := at.open(true)
	if err != nil {
		return Listing{}, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	if err != nil {
		return Listing{}, failed(request.Path, err)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	entries = entries[min(max(request.Skip, 0), len(entries)):]
	listing := Listing{Entries: []Entry{}, More: max(len(entries)-bounded(request.Limit, MaxEntries), 0)}
	for _, entry := range entries[:len(entries)-listing.More] {
		if info, err := entry.Info(); err == nil { // otherwise it has just gone
			listing.Entries = append(listing.Entries, entryOf(at.rules, path.Join(at.path(), entry.Name()), info))
		}
	}
	return listing, nil
}

func entryOf(rules *confine.Rules, path string, info fs.FileInfo) Entry {
	entry := Entry{Name: info.Name()}
	switch {
	case info.IsDir():
		entry.Type = "folder"
	case info.Mode()&fs.ModeSymlink != 0:
		entry.Type = "link"
	case !info.Mode().IsRegular():
		entry.Type = "other"
	case rules.Hides(path, info):
		entry.Type = "hidden"
	default:
		entry.Type, entry.Size = "file", info.Size()
	}
	return entry
}

// Read takes no more memory than its page, whatever the file's size.
func (f *Folder) Read(ctx context.Context, request ReadRequest) (page Page, _ error) {
	at, err := f.locate(ctx, request.Path, true)
	if err != nil {
		return page, err
	}
	defer at.close()
	file, err := at.open(false)
	if err != nil {
		return page, err
	}
	defer file.Close()
	page.Size = at.info.Size()
	if page.Offset, err = skipLines(ctx, file, max(request.Offset, 0), page.Size, max(request.Line, 1)-1); err != nil {
		return Page{}, err
	}
	size, margin := bounded(request.Bytes, MaxPage), int64(min(max(request.Margin, 0), MaxPage))
	before := min(margin, page.Offset)
	// One byte more tells whether the page is cut, and inside a character.
	all, err := io.ReadAll(io.NewSectionReader(file, page.Offset-before, before+int64(size)+margin+1))
	if err != nil || int64(len(all)) < before {
		return Page{}, failed(request.Path, cmp.Or(err, errSwapped))
	}
	end := before + int64(pageEnd(all[before:], size, request.Lines))
	page.Before, page.Content, page.After = all[:before], all[before:end], all[end:min(end+margin, int64(len(all)))]
	return page, nil
}

func skipLines(ctx context.Context, file *os.File, offset, size int64, lines int) (int64, error) {
	if offset > size {
		return 0, fault.New(fault.Usage, "the file has only %d bytes", size)
	}
	reader := bufio.NewReaderSize(io.NewSectionReader(file, offset, size-offset), 64<<10)
	for skipped := 0; skipped < lines; {
		piece, err := reader.ReadSlice('\n')
		switch offset += int64(len(piece)); {
		case ctx.Err() != nil:
			return 0, context.Cause(ctx)
		case err == nil:
			skipped++
		case errors.Is(err, io.EOF):
			return 0, fault.New(fault.Usage, "the file ends at line %d", skipped+min(len(piece), 1))
		case !errors.Is(err, bufio.ErrBufferFull):
			return 0, err
		}
	}
	return offset, nil
}

func pageEnd(text []byte, size, lines int) (end int) {
	for line := range bytes.Lines(text) {
		if end+len(line) > size {
			break
		}
		if end, lines = end+len(line), lines-1; lines == 0 {
			break
		}
	}
	if end > 0 || len(text) == 0 {
		return end
	}
	for end = size; end > max(size-utf8.UTFMax, 1) && !utf8.RuneStart(text[end]); {
		end--
	}
	return end
}

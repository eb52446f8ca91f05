package pack

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"keyward/backend/jsonv"
)

// The first two limits are the format's. The others bound the work that comes before them.
const (
	maxEntry     = 64 << 20
	maxTotal     = 256 << 20
	maxEntries   = 10_000
	maxName      = 255
	maxDocument  = 4 << 20
	maxDirectory = 8 << 20
	maxArchive   = maxTotal + 2*maxDirectory
)

// tally checks a package's entries one by one, before any is read.
type tally struct {
	// names are in lower case: two that differ only so would be one file to a person who unzips them.
	names map[string]bool
	total uint64
}

func (t *tally) add(name string, size uint64) error {
	if t.names == nil {
		t.names = map[string]bool{}
	}
	folded := strings.ToLower(name)
	switch {
	case !isEntryName(name):
		return fmt.Errorf("the name %.100q is not a plain relative path of at most %d letters, digits and ._/@:+-", name, maxName)
	case t.names[folded]:
		return fmt.Errorf("the name %q occurs twice", name)
	case len(t.names) == maxEntries:
		return errTooMany
	case size > maxEntry:
		return fmt.Errorf("%q is past the limit of 64 MiB for one file", name)
	case size > maxDocument && isSpecial(name):
		return fmt.Errorf("%s is past the limit of 4 MiB", name)
	case t.total+size > maxTotal:
		return errTooLarge
	}
	t.names[folded], t.total = true, t.total+size
	return nil
}

var (
	errTooMany  = errors.New("it is past the limit of 10,000 files")
	errTooLarge = errors.New("it is past the limit of 256 MiB in all")
)

func isSpecial(name string) bool {
	return name == manifestEntry || name == lockEntry || name == signatureEntry
}

// isEntryName refuses what other readers tidy up, so that an entry has one name everywhere.
func isEntryName(name string) bool {
	if len(name) > maxName || !consistsOf(name, lowerCase+strings.ToUpper(lowerCase)+digits+"._/@:+-") {
		return false
	}
	isDrive := len(name) > 1 && name[1] == ':'
	return !isDrive && !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "" || part == "." || part == ".."
	})
}

const lowerCase, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"

func consistsOf(s, allowed string) bool { return s != "" && strings.Trim(s, allowed) == "" }

// archive holds the entries that are not yet read.
type archive map[string]*zip.File

// metered ends after so many bytes. archive/zip has no limit of its own on the directory that it loads.
type metered struct {
	io.ReaderAt
	left int64
}

func (m *metered) ReadAt(p []byte, offset int64) (int, error) {
	if m.left -= int64(len(p)); m.left < 0 {
		return 0, errTooMany
	}
	return m.ReaderAt.ReadAt(p, offset)
}

func openArchive(source io.ReaderAt, size int64) (archive, error) {
	entries, err := listEntries(source, size)
	if err != nil {
		return nil, refuse(Malformed, "the package is refused: %w", err)
	}
	for _, name := range []string{manifestEntry, lockEntry, signatureEntry} {
		if entries[name] == nil {
			return nil, refuse(MissingEntry, "this is not a signed package: it has no %s", name)
		}
	}
	return entries, nil
}

func listEntries(source io.ReaderAt, size int64) (archive, error) {
	if size > maxArchive {
		return nil, errTooLarge
	}
	meter := &metered{source, maxDirectory}
	reader, err := zip.NewReader(meter, size)
	if meter.left < 0 {
		return nil, errTooMany
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, errors.New("it is not a zip archive, or is cut short")
	}
	meter.left = math.MaxInt64
	var checked tally
	entries, unclaimed := archive{}, uint64(size)
	for _, file := range reader.File {
		name, isFolder := file.Name, false
		if file.UncompressedSize64 == 0 {
			name, isFolder = strings.CutSuffix(name, "/")
		}
		if err := checked.add(name, file.UncompressedSize64); err != nil {
			return nil, err
		}
		// Entries that share their bytes would have them inflated again and again.
		if file.CompressedSize64 > unclaimed {
			return nil, errors.New("its entries overlap")
		}
		if unclaimed -= file.CompressedSize64; !isFolder {
			entries[name] = file
		}
	}
	return entries, nil
}

// take reads an entry and strikes it off. archive/zip fails on one that outgrows its stated size.
func (a archive) take(name string) ([]byte, error) {
	file := a[name]
	delete(a, name)
	content := bytes.NewBuffer(make([]byte, 0, file.UncompressedSize64+bytes.MinRead))
	stream, err := file.Open()
	if err == nil {
		defer stream.Close()
		_, err = content.ReadFrom(stream)
	}
	if err != nil {
		return nil, refuse(Malformed, "the package's entry %q is damaged: %w", name, err)
	}
	return content.Bytes(), nil
}

func (a archive) takeJSON(name string) (*jsonv.Value, error) {
	content, err := a.take(name)
	if err != nil {
		return nil, err
	}
	value, err := parseStrictly(string(content))
	if err != nil {
		return nil, refuse(Malformed, "%s is not valid: %w", name, err)
	}
	return value, nil
}

// writeArchive gives the same bytes for the same entries.
func writeArchive(entries map[string][]byte) ([]byte, error) {
	const firstOfJanuary1980 = 1<<5 | 1
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), isSpecial)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, name := range append([]string{manifestEntry, lockEntry, signatureEntry}, names...) {
		//nolint:staticcheck // Modified would add a field that the format lacks
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, ModifiedDate: firstOfJanuary1980}
		header.SetMode(0o644)
		entry, err := writer.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(entries[name]); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return out.Bytes(), err
}

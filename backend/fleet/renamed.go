package fleet

import (
	"os"
	"path/filepath"
)

// Sighting is a file as it was last seen.
type Sighting struct {
	path string
	file os.FileInfo
}

// Sight notes which file is at a path, so that Follow can find it under another.
func Sight(path string) Sighting {
	file, err := os.Stat(path)
	// Windows reads a file's number at the first comparison, and by its path.
	if err != nil || !os.SameFile(file, file) {
		return Sighting{}
	}
	return Sighting{realPath(path), file}
}

// Found reports whether a file was there.
func (s Sighting) Found() bool { return s.file != nil }

// Follow finds a file that was renamed in its folder or moved to a tracked one, and takes its
// old path off the list. The answer is empty if it is in neither. A copy is never taken for it.
func (f *Fleet) Follow(seen Sighting) (string, error) {
	if !seen.Found() {
		return "", nil
	}
	listed, _ := f.Files(nil) // a listing reports the folders that cannot be read
	beside := newSearch()
	beside.walk(filepath.Dir(seen.path), maxDepth)
	for _, path := range append(beside.paths(), listed...) {
		// The time is compared too, since a new file may be given a deleted one's number.
		file, err := os.Stat(path)
		if err == nil && path != seen.path && os.SameFile(file, seen.file) && file.ModTime().Equal(seen.file.ModTime()) {
			return path, f.Forget(seen.path)
		}
	}
	return "", nil
}

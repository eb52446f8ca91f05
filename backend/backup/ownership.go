package backup

import (
	"archive/tar"
	"os"
	"os/user"
	"strconv"
)

// restoreOwnership gives a file its mode, and its group and owner as far as this user may. They go by name, since numbers differ
// between computers. What one group was allowed is not given to another.
func restoreOwnership(file *os.File, header *tar.Header) {
	const groupBits = 0o070
	mode := header.FileInfo().Mode().Perm()
	group := idOf(header.Gname, header.Gid, func(name string) (string, error) {
		found, err := user.LookupGroup(name)
		if err != nil {
			return "", err
		}
		return found.Gid, nil
	})
	if group < 0 || file.Chown(-1, group) != nil {
		mode = mode&^groupBits | mode&(mode<<3)&groupBits
	}
	if os.Geteuid() == 0 {
		_ = file.Chown(idOf(header.Uname, header.Uid, func(name string) (string, error) {
			found, err := user.Lookup(name)
			if err != nil {
				return "", err
			}
			return found.Uid, nil
		}), -1)
	}
	_ = file.Chmod(mode) // a FAT drive has no modes
}

// idOf is -1 for a name that this computer does not know.
func idOf(name string, recorded int, lookUp func(name string) (string, error)) int {
	if name == "" {
		return recorded
	}
	found, err := lookUp(name)
	if id, notNumber := strconv.Atoi(found); err == nil && notNumber == nil {
		return id
	}
	return -1
}

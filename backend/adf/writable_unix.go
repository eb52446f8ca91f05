//go:build unix

package adf

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Writable reports whether a file can be changed. SQLite also writes beside it.
func Writable(path string) bool {
	return unix.Access(path, unix.W_OK) == nil && unix.Access(filepath.Dir(path), unix.W_OK) == nil
}

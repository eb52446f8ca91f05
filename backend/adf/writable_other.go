//go:build !unix

package adf

import "os"

// Writable reports whether a file can be changed.
func Writable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Perm()&0o200 != 0
}

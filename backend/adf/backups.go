package adf

import (
	"os"
	"path/filepath"
	"strings"
)

// IsBackup recognises, by its name in lower case, a full copy that ADF Studio leaves beside an agent.
func IsBackup(name string) bool {
	return strings.Contains(name, ".adf.bak") || strings.HasSuffix(name, ".adf.corrupt") || strings.HasSuffix(name, ".adf.repaired")
}

// Backups names those of one agent.
func Backups(path string) (names []string) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // a folder that cannot be listed shows none
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(path)+".") && IsBackup(strings.ToLower(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}

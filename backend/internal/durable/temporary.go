package durable

import (
	"os"
	"path/filepath"
	"sync"
	"time"
)

// TemporaryPattern matches a file that is being written beside its place. A kill can leave one behind.
const TemporaryPattern = ".keyward-*.tmp"

// AbandonedAfter allows for a drive that keeps its times in another zone.
const AbandonedAfter = 24 * time.Hour

// swept are the folders that this process has looked through. Some have a file for each agent, and are too large to list at each write.
var swept sync.Map

func sweepOnce(folder string) {
	if _, done := swept.LoadOrStore(folder, true); !done {
		RemoveTemporaries(folder, AbandonedAfter)
	}
}

// RemoveTemporaries deletes those in a folder that nothing has written to for that long.
func RemoveTemporaries(folder string, idle time.Duration) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if ours, _ := filepath.Match(TemporaryPattern, entry.Name()); !ours {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) >= idle {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

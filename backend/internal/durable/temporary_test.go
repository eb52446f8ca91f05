package durable_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"keyward/backend/internal/durable"
	. "keyward/internal/testkit"
)

func TestAWriteClearsAwayWhatAKilledOneLeftInItsFolder(t *testing.T) {
	folder := t.TempDir()
	files := []struct {
		name  string
		age   time.Duration
		stays bool
	}{{".keyward-1.tmp", 25 * time.Hour, false}, {".keyward-2.tmp", time.Minute, true}, {"notes.tmp", 25 * time.Hour, true}}
	for _, file := range files {
		OK(t, os.WriteFile(filepath.Join(folder, file.name), []byte("half"), 0o600))
		OK(t, os.Chtimes(filepath.Join(folder, file.name), time.Time{}, time.Now().Add(-file.age)))
	}
	OK(t, durable.Replace(filepath.Join(folder, "settings.json"), nil))
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(folder, file.name)); (err == nil) != file.stays {
			t.Errorf("%s, %v old: %v", file.name, file.age, err)
		}
	}
}

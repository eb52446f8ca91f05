package checklist

import (
	"os"
	"path/filepath"
	"strings"

	"keyward/backend/fleet"
)

// SyncedCure goes with SyncedWarning.
const SyncedCure = "Serve it from a folder that is not synced, or make sure that no other computer changes its copy meanwhile."

// SyncedWarning is empty unless a sync tool seems to look after the file. It goes by the tools' usual folders, and so cannot know them all.
func SyncedWarning(path string) string {
	for folder := filepath.Dir(path); ; folder = filepath.Dir(folder) {
		if tool := syncTool(folder); tool != "" {
			return filepath.Base(path) + " is in a folder that " + tool +
				" syncs, so another computer's copy can replace it, with the messages that it took"
		}
		if folder == filepath.Dir(folder) {
			return ""
		}
	}
}

func syncTool(folder string) string {
	name := filepath.Base(folder)
	for _, tool := range []struct{ name, folder, marker string }{
		{"Syncthing", "", ".stfolder"},
		{"Resilio Sync", "", ".sync/ID"},
		{"Dropbox", "Dropbox", ".dropbox.cache"},
		{"Nextcloud", "Nextcloud", ".nextcloudsync.log"},
		{"ownCloud", "ownCloud", ".owncloudsync.log"},
		{"OneDrive", "OneDrive", ""},
		{"Google Drive", "Google Drive", ""},
		{"Google Drive", "My Drive", ""},
		{"iCloud", "Mobile Documents", ""},
		{"iCloud", "iCloudDrive", ""},
	} {
		// An account's name may follow, as in "Dropbox (Work)", "OneDrive - Work" or "OneDrive-Personal".
		rest, named := strings.CutPrefix(name, tool.folder)
		if named && tool.folder != "" && (rest == "" || rest[0] == ' ' || rest[0] == '-') {
			return tool.name
		}
		if tool.marker != "" {
			if _, err := os.Lstat(filepath.Join(folder, tool.marker)); err == nil {
				return tool.name
			}
		}
	}
	return ""
}

func (e examination) synced() (findings []Finding) {
	paths, _ := fleet.Of(e.Profile).Files(e.Paths) // another check reports what cannot be read
	for _, path := range paths {
		if problem := SyncedWarning(path); problem != "" {
			finding := warn(problem, SyncedCure)
			finding.Path = path
			findings = append(findings, finding)
		}
	}
	return findings
}

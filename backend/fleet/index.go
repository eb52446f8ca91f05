package fleet

import (
	"encoding/json"
	"os"
	"time"

	"keyward/backend/profile"
	"keyward/backend/reach"
	"keyward/internal/version"
)

const (
	indexFile = "index.json"
	// indexFormat goes up when a record gains something that an older one would silently lack.
	indexFormat = 3
)

// index spares a listing from reading unchanged files. It is only a cache:
// deleting it loses nothing, and every write reads its file again.
type index struct {
	// Basis names the settings and the program that judged these files.
	Basis string             `json:"basis"`
	Files map[string]indexed `json:"files"`
}

type indexed struct {
	Stamp  stamp  `json:"stamp"`
	Record record `json:"record"`
}

// stamp changes when a file does, or what the profile knows of its agent.
type stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
	Known    int64 `json:"known"`
	// Zone is the offset from UTC by which its cron expressions were read.
	Zone int `json:"zone,omitempty"`
}

func loadIndex(home *profile.Profile, install *profile.Install) index {
	basis := []any{version.Version, indexFormat}
	if install != nil {
		basis = append(basis, install.OwnerDID, install.RuntimeDID, install.Former,
			install.Settings.TrustedDaemons, install.Settings.Daemons)
	}
	encoded, _ := json.Marshal(basis) // these types always encode
	empty := index{Basis: reach.Digest(encoded)}
	var stored index
	content, err := os.ReadFile(home.Path(indexFile))
	if err != nil || json.Unmarshal(content, &stored) != nil || stored.Basis != empty.Basis {
		return empty
	}
	return stored
}

func (i index) save(home *profile.Profile) {
	if content, err := json.Marshal(i); err == nil {
		_ = home.WriteLazily(content, indexFile) // the next listing is only slower without it
	}
}

// stampOf is false for a file whose next change might not show in its stamp.
func stampOf(path string) (stamp, bool) {
	const coarsestClock = 2 * time.Second // FAT's
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()).Abs() < coarsestClock {
		return stamp{}, false
	}
	if _, err := os.Lstat(path + "-wal"); err == nil {
		return stamp{}, false
	}
	return stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}, true
}

func (s stamp) knowing(home *profile.Profile, kept record, now time.Time) stamp {
	if kept.Waking != nil {
		_, s.Zone = now.Zone()
	}
	if kept.DID != nil {
		s.Known = home.KnownSince(*kept.DID)
	}
	return s
}

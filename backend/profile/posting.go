package profile

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/gofrs/flock"
)

// The files of a posting. The last is there if another process has asked for its end.
const (
	postingEnding = ".json"
	lockEnding    = ".lock"
	stopEnding    = ".stop"
)

// posting is something that one process tells this profile's others. A lock shows that it is still true, and so a kill ends it too.
type posting struct {
	home         *Profile
	folder, name string
	lock         *flock.Flock
}

func (p *Profile) posting(folder, name string) posting {
	return posting{p, folder, name, flock.New(p.Path(folder, name+lockEnding))}
}

func (p posting) path(ending string) string { return p.home.Path(p.folder, p.name+ending) }

func (p posting) post(value any) error {
	content, _ := json.Marshal(value) // these types always encode
	err := inFolder(p.lock.Path(), p.lock.Lock)
	if err == nil {
		err = p.home.WriteLazily(content, p.folder, p.name+postingEnding)
	}
	if err != nil {
		return cannotWrite(p.home.Home, err)
	}
	return nil
}

func (p posting) withdraw() {
	_ = os.Remove(p.path(postingEnding))
	_ = os.Remove(p.path(stopEnding))
	_ = p.lock.Unlock()
	_ = os.Remove(p.lock.Path())
}

// posted reads a folder's postings, and clears away those of processes that have gone.
func posted[T any](p *Profile, folder string) (all []T) {
	entries, _ := os.ReadDir(p.Path(folder)) // with none to read, none is known
	for _, entry := range entries {
		name, isPosting := strings.CutSuffix(entry.Name(), postingEnding)
		if !isPosting {
			continue
		}
		found := p.posting(folder, name)
		if abandoned, _ := found.lock.TryRLock(); abandoned {
			found.withdraw()
			continue
		}
		var value T
		if content, err := os.ReadFile(found.path(postingEnding)); err == nil && json.Unmarshal(content, &value) == nil {
			all = append(all, value)
		}
	}
	return all
}

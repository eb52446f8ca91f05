package fleet

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
)

// sighting is an agent file that could be read.
type sighting struct {
	path   string
	did    identity.DID
	former []identity.DID
	// standsIn is false for a copy that does not make up for the agent's own file: an older one, or one made for sharing.
	standsIn bool
}

func sightingOf(state *custody.State) sighting {
	return sighting{state.Path, state.DID, state.FormerDIDs(), state.Approval != nil && !state.OlderCopy()}
}

// absent are the agents that this install remembers, and that are not among those present.
func (f *Fleet) absent(present []sighting) ([]profile.Known, error) {
	found, at := map[identity.DID]bool{}, map[string]sighting{}
	for _, seen := range present {
		found[seen.did], at[seen.path] = found[seen.did] || seen.standsIn, seen
	}
	all, err := f.profile.AllKnown()
	return slices.DeleteFunc(all, func(known profile.Known) bool {
		inItsPlace := func(path string) bool {
			return at[path].did == known.DID || slices.Contains(at[path].former, known.DID)
		}
		return len(known.Paths) == 0 || found[known.DID] || slices.ContainsFunc(known.Paths, inItsPlace)
	}), err
}

// whyAbsent gives a sentence, and says whether the agent can be dismissed.
func whyAbsent(install *profile.Install, known profile.Known, path string) (reason string, gone bool) {
	switch state, err := custody.Read(install, path); {
	case isGone(path):
		return "Its file is not there now. Open it once, wherever it is.", true
	case err != nil:
		return "Its file cannot be read. Put a backup in its place, or delete it.", false
	case state.IsOrWas(known.DID):
		return "It is off your list of agents. Open it once.", false
	default:
		return "Another agent is in its file's place. Open it once, wherever it is.", true
	}
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// mayHoldAgent is false only for a few stray bytes under an agent's name, which are not the beginning of one either.
func mayHoldAgent(path string) bool {
	const smallestPage, magic = 512, "SQLite format 3"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() >= smallestPage {
		return true
	}
	content, err := os.ReadFile(path)
	return err != nil || strings.HasPrefix(magic, string(content[:min(len(content), len(magic))]))
}

// Unchecked is an agent or a folder that a drill could not try.
type Unchecked struct {
	Path string `json:"path"`
	Name string `json:"name"`
	// Reason is a sentence.
	Reason string `json:"reason"`
	// Gone is set if Dismiss takes it.
	Gone bool `json:"gone"`
}

// unchecked leaves out an agent that the owner has taken off the list.
func (f *Fleet) unchecked(search *found, present []sighting, problems []Problem) ([]Unchecked, error) {
	install, err := f.profile.InstallIfAny()
	if err != nil {
		return nil, err
	}
	absent, err := f.absent(present)
	unchecked, named := []Unchecked{}, map[string]bool{}
	for _, known := range absent {
		for _, path := range slices.Backward(known.Paths) {
			if slices.Contains(search.opened, path) {
				reason, gone := whyAbsent(install, known, path)
				unchecked, named[path] = append(unchecked, Unchecked{path, known.Name, reason, gone}), true
				break
			}
		}
	}
	for _, problem := range problems {
		if !named[problem.Path] && mayHoldAgent(problem.Path) {
			_, isFolder := search.folders[problem.Path]
			reason := "It cannot be read: " + problem.Message + ". " + problem.Hint
			unchecked = append(unchecked, Unchecked{
				problem.Path, filepath.Base(problem.Path), strings.TrimSpace(reason), isFolder && isGone(problem.Path),
			})
		}
	}
	slices.SortStableFunc(unchecked, func(a, b Unchecked) int { return strings.Compare(a.Path, b.Path) })
	return unchecked, err
}

// Dismiss stops waiting for an agent or a tracked folder that is gone for good. An agent's
// secrets stay among those to change, and a file that comes back after all is listed again.
func (f *Fleet) Dismiss(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	path = realPath(path)
	folders, err := f.Folders()
	if err != nil {
		return err
	}
	isFolder := slices.ContainsFunc(folders, samePlace(path)) && isGone(path)
	dismissed, err := f.dismissAgents(func(place string) bool { return place == path || (isFolder && inside(path)(place)) })
	switch {
	case err != nil || (dismissed && !isFolder):
		return err
	case isFolder:
		return f.Untrack(path)
	case isGone(path):
		return fault.New(fault.Failed, "no agent or tracked folder is missing from %s", path).WithCode(fault.NotFound).
			WithHint("Give the path as it was listed.")
	default:
		return fault.New(fault.Failed, "%s is still there", path).WithCode(fault.Exists).WithHint("Only what is gone can be dismissed.")
	}
}

// dismissAgents keeps the rest of each record, which still tells an older copy and vouches for the file if it returns.
func (f *Fleet) dismissAgents(wasAt func(place string) bool) (dismissed bool, _ error) {
	install, err := f.profile.InstallIfAny()
	if err != nil {
		return false, err
	}
	all, err := f.profile.AllKnown()
	for _, known := range all {
		if !slices.ContainsFunc(known.Paths, wasAt) {
			continue
		}
		vacated := slices.DeleteFunc(slices.Clone(known.Paths), func(place string) bool {
			_, gone := whyAbsent(install, known, place)
			return !gone
		})
		if slices.ContainsFunc(vacated, wasAt) {
			dismissed, err = true, errors.Join(err, f.profile.ForgetPlaces(known.DID, vacated))
		}
	}
	return dismissed, err
}

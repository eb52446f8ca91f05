package fleet

import (
	"slices"
	"sync"

	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// spareTest tells spare copies, such as a backup that was opened once: files outside
// the tracked folders whose agent lives in another. The fleet is read only if one may be.
func (f *Fleet) spareTest(install *profile.Install, search *found) func(*custody.State) bool {
	homes := sync.OnceValue(func() map[identity.DID]home { return homesOf(install, search) })
	return func(state *custody.State) bool {
		if search.tracked[state.Path] || state.Known == nil {
			return false
		}
		for _, problem := range search.problems { // a tracked folder that is away may be where it lives
			if slices.ContainsFunc(state.Known.Paths, inside(problem.Path)) {
				return true
			}
		}
		own, found := homes()[state.DID]
		return found && own.path != state.Path
	}
}

// home is the file that an agent lives in.
type home struct {
	path     string
	position receipt.Position
}

// homesOf picks a tracked file. Failing that it is the one that was opened first, unless work has gone on in a copy of it alone.
func homesOf(install *profile.Install, search *found) map[identity.DID]home {
	tracked := slices.DeleteFunc(search.paths(), func(path string) bool { return !search.tracked[path] })
	homes, read := map[identity.DID]home{}, map[string]bool{}
	for _, path := range slices.Concat(tracked, search.opened) {
		if read[path] {
			continue
		}
		read[path] = true
		state, err := custody.Read(install, path)
		if err != nil || !sightingOf(state).standsIn {
			continue
		}
		position := state.Approval.Position()
		first, found := homes[state.DID]
		if !found || (!search.tracked[first.path] && position.RelationTo(first.position) == receipt.Descendant) {
			homes[state.DID] = home{state.Path, position}
		}
	}
	return homes
}

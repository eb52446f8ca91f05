package daemon

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/network/checklist"
	"keyward/backend/network/mesh"
	"keyward/internal/advice"
)

// Status is one file that the daemon was given.
type Status struct {
	Path string `json:"path"`
	// Handle and DID name it in addresses. They are empty while it is not served.
	Handle  string       `json:"handle"`
	DID     identity.DID `json:"did"`
	Serving bool         `json:"serving"`
	// CanSign is false on a daemon without the phrase, which can neither sign nor decrypt unless the agent allows it.
	CanSign bool `json:"can_sign"`
	// Error and Hint say why it is not served.
	Error string `json:"error"`
	Hint  string `json:"hint"`
	// Warning is set if it is served from a synced folder.
	Warning string `json:"warning,omitempty"`
}

type member struct {
	*resident
	status Status
	// wanted is its own handle, which another agent may have had first.
	wanted string
	seen   *custody.State
	// problem is why it is not served, and unsettled is set if that may pass by itself.
	problem   error
	unsettled bool
}

// roster is the agents by path and by the names in their addresses.
type roster struct {
	mu     sync.RWMutex
	byPath map[string]*member
	byName map[string]*member
}

func (r *roster) find(name string) *member {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byName[name]
}

func (r *roster) at(path string) *member {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byPath[path]
}

func (r *roster) members() []*member {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var members []*member
	for _, path := range slices.Sorted(maps.Keys(r.byPath)) {
		members = append(members, r.byPath[path])
	}
	return members
}

// Agents are all the files that the daemon was given, served or not.
func (d *Daemon) Agents() []Status {
	statuses := []Status{}
	for _, member := range d.roster.members() {
		statuses = append(statuses, member.status)
	}
	return statuses
}

// PlaceOf is where a file is served, or why it is not. Both are empty for a file that the daemon does not know.
func (d *Daemon) PlaceOf(path string) (mesh.Place, error) {
	switch m := d.roster.at(path); {
	case m == nil:
		return mesh.Place{}, nil
	case m.problem != nil:
		return mesh.Place{}, m.problem
	default:
		return m.Place(), nil
	}
}

func (d *Daemon) url() string { return cmp.Or(d.edge.PublicURL, d.Address) }

// rescan replaces the roster. Members are not edited once they are on it, so requests can go on using the old ones.
// It reports whether some file is worth another try though nothing on disk changes.
func (d *Daemon) rescan() (unsettled bool) {
	old, paths := d.roster.byPath, d.paths()
	byPath, byName := map[string]*member{}, map[string]*member{}
	// Of two copies of one agent, the one that is served goes on being served, also after a restart.
	precedence := map[string]int{}
	for _, given := range d.naming.given {
		precedence[given.Path] = 1
	}
	for path, before := range old {
		if before.status.Serving {
			precedence[path] = 2
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return precedence[b] - precedence[a] })
	var members []*member
	for _, path := range paths {
		byPath[path] = d.examine(old[path], path, byName)
		members = append(members, byPath[path])
	}
	d.naming.name(members, d.problems)
	d.publish(members)
	for _, m := range members {
		if unsettled = unsettled || m.unsettled; m.status.Serving {
			byName[m.status.Handle] = m
			d.seat(m, old[m.status.Path])
		}
	}
	d.roster.mu.Lock()
	d.roster.byPath, d.roster.byName = byPath, byName
	d.roster.mu.Unlock()
	// Only now, so that a script that waits for the log finds the agent served.
	for _, m := range members {
		if before := old[m.status.Path]; before == nil || before.status != m.status {
			d.report(m.status)
		}
	}
	for path, gone := range old {
		if byPath[path] == nil {
			gone.Close()
			d.Log.Info("agent is gone", "path", path)
		}
	}
	d.expect(members...)
	return unsettled
}

// examine reads a file, and enters it under its DID if it can be served. before is nil for a new file.
func (d *Daemon) examine(before *member, path string, byName map[string]*member) *member {
	next := &member{status: Status{Path: path}}
	if before == nil {
		next.resident = d.join(path)
	} else {
		next.resident = before.resident
	}
	state, err := next.State()
	if err != nil {
		next.unsettled = passesUnseen(err)
	} else if err = d.checkAgent(state); err != nil {
		next.Stop() // an outsider may have started the run
	}
	if err == nil && byName[string(state.DID)] != nil {
		err = fault.New(fault.Failed, "it has the same identity as %s", byName[string(state.DID)].status.Path).
			WithHint("Remove one of the copies.").WithCure("give it its own identity instead", "rekey")
	}
	if next.problem = err; err != nil {
		next.status.Error, next.status.Hint = err.Error(), advice.For(err)
		return next
	}
	next.seen, next.wanted = state, addressable(state.Handle())
	next.status = Status{Path: path, DID: state.DID, Serving: true, CanSign: state.CanSign(), Warning: next.synced}
	if state.DID != "" {
		byName[string(state.DID)] = next
	}
	return next
}

func (d *Daemon) seat(m, before *member) {
	m.ServeAt(mesh.Place{Listener: d.url(), Handle: m.status.Handle, Outward: d.outward})
	if d.Wake && (before == nil || m.seen != before.seen) {
		_, _, _ = m.Prepare() // an agent without a model only takes messages, and a run reports any other error
		d.takeTimers(m)
	}
}

func (d *Daemon) report(status Status) {
	if status.Serving {
		d.Log.Info("serving agent", "path", status.Path, "handle", status.Handle, "did", status.DID, slog.Bool("can_sign", status.CanSign))
		if status.Warning != "" {
			d.Log.Warn("agent is in a synced folder", "path", status.Path, "error", status.Warning, "hint", checklist.SyncedCure)
		}
	} else {
		d.Log.Error("not serving agent", "path", status.Path, "error", status.Error, "hint", status.Hint)
	}
}

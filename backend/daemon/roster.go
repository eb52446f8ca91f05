package daemon

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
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
	// CanSign is false on a daemon without the phrase, which can neither sign nor decrypt.
	CanSign bool `json:"can_sign"`
	// Error and Hint say why it is not served.
	Error string `json:"error"`
	Hint  string `json:"hint"`
	// Cause is the same as an error, for a front end that words cures itself.
	Cause error `json:"-"`
}

type member struct {
	*resident
	status Status
	// cause is kept out of status, which is compared from one scan to the next.
	cause error
	// wanted is its own handle, which another agent may have had first.
	wanted    string
	seen      *custody.State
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
		status := member.status
		status.Cause = member.cause
		statuses = append(statuses, status)
	}
	return statuses
}

// rescan replaces the roster. Members are never edited, so requests can go on using the old ones.
// It reports whether some file is worth another try though nothing on disk changes.
func (d *Daemon) rescan() (unsettled bool) {
	old := d.roster.byPath
	byPath, byName := map[string]*member{}, map[string]*member{}
	paths := d.paths()
	var changed []Status
	// Those already served come first, and so keep their names.
	for _, served := range []bool{true, false} {
		for _, path := range paths {
			before := old[path]
			if (before != nil && before.status.Serving) != served {
				continue
			}
			if before == nil {
				before = &member{resident: d.join(path)}
			}
			next := d.examine(before, path, byName)
			unsettled = unsettled || next.unsettled
			if byPath[path] = next; next.status != before.status {
				changed = append(changed, next.status)
			}
		}
	}
	d.roster.mu.Lock()
	d.roster.byPath, d.roster.byName = byPath, byName
	d.roster.mu.Unlock()
	// Only now, so that a script that waits for the log finds the agent served.
	for _, status := range changed {
		d.report(status)
	}
	for path, gone := range old {
		if byPath[path] == nil {
			gone.Close()
			d.Log.Info("agent is gone", "path", path)
		}
	}
	return unsettled
}

func (d *Daemon) examine(before *member, path string, byName map[string]*member) *member {
	next := &member{resident: before.resident, status: Status{Path: path}}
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
	if err != nil {
		next.cause, next.status.Error, next.status.Hint = err, err.Error(), advice.For(err)
		return next
	}
	next.wanted = addressable(state.Handle())
	handle := next.wanted
	if before.wanted == next.wanted {
		handle = before.status.Handle
	}
	for clash := 1; byName[handle] != nil; clash++ {
		handle = fmt.Sprintf("%s-%d", next.wanted, clash)
	}
	next.status = Status{Path: path, Handle: handle, DID: state.DID, Serving: true, CanSign: !state.Headless}
	next.ServeAt(mesh.Place{Listener: cmp.Or(d.edge.PublicURL, d.Address), Handle: handle, Outward: d.outward})
	if next.seen = state; d.Wake && state != before.seen {
		_, _, _ = next.Prepare() // an agent without a model only takes messages, and a run reports any other error
	}
	if byName[handle] = next; state.DID != "" {
		byName[string(state.DID)] = next
	}
	return next
}

// addressable keeps a handle from breaking out of a URL, or from passing for another agent's DID.
func addressable(handle string) string {
	name := []byte(handle[:min(len(handle), 100)])
	for i, c := range name {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' {
			name[i] = '-'
		}
	}
	return string(name)
}

func (d *Daemon) report(status Status) {
	if status.Serving {
		d.Log.Info("serving agent", "path", status.Path, "handle", status.Handle, "did", status.DID, slog.Bool("can_sign", status.CanSign))
	} else {
		d.Log.Error("not serving agent", "path", status.Path, "error", status.Error, "hint", status.Hint)
	}
}

package daemon

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
)

// naming gives each served agent the name in its address. An agent keeps the one that it was given, also across a restart.
type naming struct {
	given map[identity.DID]profile.GivenHandle
	taken map[string]bool
	// changed are the entries of given that are not in the profile yet.
	changed map[identity.DID]profile.GivenHandle
}

// name fills in the handles of those that are served. unseen are folders that cannot be read now.
func (n *naming) name(members []*member, unseen []fleet.Problem) {
	n.taken = map[string]bool{}
	served, unserved := []*member{}, map[string]bool{}
	for _, m := range members {
		if unserved[m.status.Path] = !m.status.Serving; m.status.Serving {
			served = append(served, m)
		}
	}
	// Where two were given one handle, the later one took it over while the other was gone.
	slices.SortStableFunc(served, func(a, b *member) int { return cmp.Compare(n.given[b.key()].Since, n.given[a.key()].Since) })
	for _, m := range served {
		n.resume(m, n.given[m.key()])
	}
	byPath := map[string]profile.GivenHandle{}
	for _, given := range n.given {
		if given.Since > byPath[given.Path].Since {
			byPath[given.Path] = given
		}
	}
	for _, m := range served { // a file keeps its address when it gets a new DID
		n.resume(m, byPath[m.status.Path])
	}
	// One that waits for a review, or whose drive is away, must find its address free when it is back.
	for path, given := range byPath {
		inside := func(folder fleet.Problem) bool {
			return strings.HasPrefix(path, folder.Path+string(filepath.Separator))
		}
		if unserved[path] || slices.ContainsFunc(unseen, inside) {
			n.taken[given.Handle] = true
		}
	}
	for _, m := range served { // before any number is handed out, which could be another's own handle
		n.resume(m, profile.GivenHandle{Wanted: m.wanted, Handle: m.wanted})
	}
	for _, m := range served {
		for clash := 1; m.status.Handle == ""; clash++ {
			n.resume(m, profile.GivenHandle{Wanted: m.wanted, Handle: fmt.Sprintf("%s-%d", m.wanted, clash)})
		}
	}
}

// resume gives a handle to an agent that has none yet, if it is free and was given for the name that the agent still has.
func (n *naming) resume(m *member, offer profile.GivenHandle) {
	if m.status.Handle != "" || offer.Handle == "" || offer.Wanted != m.wanted || n.taken[offer.Handle] {
		return
	}
	m.status.Handle, n.taken[offer.Handle], offer.Path = offer.Handle, true, m.status.Path
	if offer != n.given[m.key()] {
		offer.Since = time.Now().UnixNano()
		n.given[m.key()], n.changed[m.key()] = offer, offer
	}
}

// key stands in with the path for a file that has no DID.
func (m *member) key() identity.DID { return cmp.Or(m.status.DID, identity.DID(m.status.Path)) }

func (d *Daemon) loadHandles() (err error) {
	d.naming.changed = map[identity.DID]profile.GivenHandle{}
	d.naming.given, err = d.Profile.GivenHandles()
	return err
}

// publish keeps the handles for the next start, and tells other processes where replies reach these agents.
func (d *Daemon) publish(members []*member) {
	if len(d.naming.changed) > 0 {
		if err := d.Profile.KeepHandles(d.naming.changed); err != nil {
			d.Log.Error("cannot keep the agents' addresses for the next start", "error", err.Error())
		} else {
			clear(d.naming.changed)
		}
	}
	handles := map[identity.DID]string{}
	for _, m := range members {
		if m.status.Serving {
			handles[m.status.DID] = m.status.Handle
		}
	}
	if maps.Equal(handles, d.announced) {
		return
	}
	if err := d.announcement.Set(profile.Serving{URL: d.url(), Outward: d.outward, Handles: handles}); err != nil {
		d.Log.Error("cannot note where the agents are served", "error", err.Error())
	} else {
		d.announced = handles
	}
}

// addressable keeps a handle from breaking out of a URL, or from passing for another agent's DID.
func addressable(handle string) string {
	name := []byte(handle[:min(len(handle), 100)])
	for i, c := range name {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' {
			name[i] = '-'
		}
	}
	return cmp.Or(string(name), "agent")
}

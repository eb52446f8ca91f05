package daemon

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/network/relay"
)

func (d *Daemon) addRelayRoute(routes *http.ServeMux) {
	routes.HandleFunc("GET "+relay.Path, func(w http.ResponseWriter, r *http.Request) {
		// The window has no daemon key, and a request must not make one.
		if !d.Profile.HasDaemonKey() || len(d.Paths) == 0 {
			refuse(w, http.StatusNotFound, "Not found")
			return
		}
		key, err := d.Profile.DaemonKey()
		if err != nil {
			d.fail(w, r, err)
			return
		}
		_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // the relay has a patience of its own
		connection, err := websocket.Accept(w, r, nil)
		if err != nil { // Accept has answered
			return
		}
		defer func() { _ = connection.CloseNow() }()
		// The gateway ends a request when its key is withdrawn.
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(d.ctx, cancel)()
		lent := false
		err = relay.Borrower{Key: key, Vault: &d.Profile.Vault, Agents: d.states, Offers: d.offers, Unlocked: func(state *custody.State) {
			lent = true
			d.unlocked(state)
		}}.Borrow(ctx, connection)
		if lent {
			d.Log.Warn("private agents are locked again", "reason", err.Error())
		}
		_ = connection.Close(websocket.StatusPolicyViolation, err.Error())
	})
}

// states are as of the last rescan, so that a stranger's connection makes no file be read.
func (d *Daemon) states() (states []*custody.State) {
	for _, m := range d.roster.members() {
		if m.status.Serving {
			states = append(states, m.seen)
		}
	}
	return states
}

// stateOf is states for one handle or DID.
func (d *Daemon) stateOf(name string) *custody.State {
	if m := cmp.Or(d.roster.find(name), d.roster.find(strings.ToLower(name))); m != nil {
		return m.seen
	}
	return nil
}

// unlocked wakes an agent for the mail that came, and the timers that fell due, while it was locked.
func (d *Daemon) unlocked(state *custody.State) {
	d.Log.Info("a relay unlocked a private agent", "path", state.Path)
	if m := d.roster.find(string(state.DID)); m != nil {
		if unread, _ := m.List(adf.MailQuery{Box: adf.Inbox, Status: "unread", Limit: 1}); d.Wake && len(unread) > 0 {
			if err := m.QueueMail(d.Now()); err != nil {
				d.logFailure(m.resident, err)
			}
			m.Arrived()
		}
		d.expect(m)
	}
}

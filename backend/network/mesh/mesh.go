// Package mesh is an agent's traffic with other agents: what it takes in, what
// it sends, and its card. The daemon, the window and the command line all come through here.
package mesh

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/internal/live"
	"keyward/backend/jsonv"
	"keyward/backend/message"
)

// DefaultListener is what a card gives when nothing serves its agent.
const DefaultListener = "http://127.0.0.1:7295"

// Agent is one agent on the mesh. It is safe for concurrent use once its fields are set.
type Agent struct {
	*live.Agent
	// InboxLimit bounds the unread messages.
	InboxLimit Quota
	// RunFilter runs a filter's code, and gives what it returns as JSON. Without it, nothing passes a filter.
	RunFilter func(context.Context, FilterCall) (string, error)
	// Arriving, if set, adds to the transaction that stores a new message, so that no kill comes between the two.
	Arriving func(*custody.State, *adf.Work) error
	// Arrived, if set, is told of each new message once it is stored.
	Arrived func()

	place  atomic.Pointer[Place]
	unread tally
	// filtering keeps one agent's slow filters from taking every turn.
	filtering chan struct{}
}

// Place is where an agent is served.
type Place struct {
	Listener, Handle string
	// Outward is set if other computers can reach the listener.
	Outward bool
}

// Of puts an agent on the mesh. Call Rest when done with it.
func Of(source agent.Source) *Agent {
	return &Agent{Agent: live.Of(source), InboxLimit: Quota{Messages: 250_000, Bytes: 1 << 30}, filtering: make(chan struct{}, 2)}
}

// ServeAt sets the address that its messages and its card give.
func (a *Agent) ServeAt(place Place) { a.place.Store(&place) }

// Place is where it is served, and empty if it is not.
func (a *Agent) Place() Place { return *cmp.Or(a.place.Load(), &Place{}) }

// whereServed is Place, or else where another process of this profile serves the agent now. An outward listener is preferred.
func (a *Agent) whereServed(did identity.DID) Place {
	place := a.Place()
	if place.Listener != "" {
		return place
	}
	for _, serving := range a.Source.Profile.NowServing() {
		if handle := serving.Handles[did]; handle != "" && !place.Outward {
			place = Place{Listener: serving.URL, Handle: handle, Outward: serving.Outward}
		}
	}
	return place
}

func cardOwner(state *custody.State, place Place) message.CardOwner {
	return message.CardOwner{
		DID: state.DID, Handle: cmp.Or(place.Handle, state.Handle()),
		Listener: cmp.Or(place.Listener, DefaultListener), Config: state.Config,
	}
}

// Card is signed afresh, where the agent's key is at hand. An empty listener stands for its own.
func (a *Agent) Card(listener string) (*jsonv.Value, error) {
	state, err := a.State()
	if err != nil {
		return nil, err
	}
	place := a.whereServed(state.DID)
	place.Listener = cmp.Or(listener, place.Listener)
	owner := cardOwner(state, place)
	owner.Certificates = state.ParsedCertificates()
	if owner.Key, err = state.SigningKey(); err != nil && !state.Headless {
		return nil, err
	}
	return owner.Card(time.Now()), nil
}

// Scope is how far away a caller is, and how far an agent lets itself be seen.
type Scope string

// The scopes, from the narrowest.
const (
	Off       Scope = "off"
	Directory Scope = "directory"
	Localhost Scope = "localhost"
	LAN       Scope = "lan"
	Public    Scope = "public"
)

// ScopeOf judges a caller by its address.
func ScopeOf(address netip.Addr) Scope {
	switch address = address.Unmap(); {
	case address.IsLoopback():
		return Localhost
	case address.IsPrivate(), address.IsLinkLocalUnicast(), netip.MustParsePrefix("100.64.0.0/10").Contains(address):
		return LAN
	default:
		return Public
	}
}

// VisibilityOf is the widest scope that an agent answers.
func VisibilityOf(tree *jsonv.Value) Scope {
	return Scope(cmp.Or(config.MessagingOf(tree).Visibility, string(Localhost)))
}

// Hidden is the refusal of a caller from too far away.
type Hidden struct {
	*message.Rejection
	Visibility, Scope Scope
}

func (h Hidden) Unwrap() error { return h.Rejection }

// CheckReachable says why an agent does not answer a caller. A visibility that Keyward does not know admits nobody.
func CheckReachable(tree *jsonv.Value, caller Scope) error {
	tiers, visibility := []Scope{Directory, Localhost, LAN, Public}, VisibilityOf(tree)
	switch {
	case config.AboutOf(tree).State == config.Off:
		return message.Reject(503, "Agent is off")
	case visibility == Off:
		return Hidden{message.Reject(403, "agent not accepting messages"), visibility, caller}
	case slices.Index(tiers, caller) > slices.Index(tiers, visibility):
		return Hidden{message.Reject(403, "visibility tier mismatch"), visibility, caller}
	default:
		return nil
	}
}

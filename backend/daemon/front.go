package daemon

import (
	"cmp"
	"net"
	"net/http"

	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/network/checklist"
	"keyward/backend/network/edge"
	"keyward/backend/network/gateway"
	"keyward/backend/network/mesh"
)

// Checklist judges these options, whether or not a daemon runs with them.
func (o Options) Checklist() checklist.Report { return checklist.Examine(o.setup()) }

func (o Options) setup() checklist.Setup {
	return checklist.Setup{
		Profile: o.Profile, Paths: o.Paths, Owner: o.Owner, Listen: o.Listen, Control: o.Control,
		Edge: o.Edge, Gateway: o.Gateway, Unlimited: o.Rate <= 0, Now: o.Now,
	}
}

// checkSafety comes before anything is made or opened.
func (d *Daemon) checkSafety() error {
	setup := d.setup()
	if d.public = checklist.PublicMode(d.Profile); d.public {
		setup.Listen = cmp.Or(d.Listen, ":0") // which is what an empty address binds
		return checklist.Examine(setup).Refusal()
	}
	if findings := setup.ControlFindings(); len(findings) > 0 {
		return fault.New(fault.Usage, "%s", findings[0].Problem).WithHint("%s", findings[0].Cure)
	}
	return nil
}

// checkAgent holds an agent to public mode for as long as it is served.
func (d *Daemon) checkAgent(state *custody.State) error {
	if !d.public {
		return nil
	}
	return checklist.CheckAgent(state)
}

// answering is false from the moment that an agent becomes unsafe, without waiting for the next rescan.
func (d *Daemon) answering(m *member) bool {
	if m == nil || !m.status.Serving {
		return false
	}
	if !d.public {
		return true
	}
	state, err := m.Likely()
	return err == nil && d.checkAgent(state) == nil
}

func (d *Daemon) prepareFront() (err error) {
	if d.edge, err = edge.Open(d.Edge); err != nil || !d.Gateway.On() {
		return err
	}
	keys, err := gateway.OpenKeys(d.Gateway, d.source(""))
	if err != nil {
		return err
	}
	skin, err := gateway.LoadSkin(d.Gateway.Skin)
	if err == nil {
		d.gateway, err = gateway.New(keys, skin, d.Log, d.Now)
	}
	return err
}

// front is what stands ahead of a listener's routes. It wraps no ResponseWriter, so a route can hijack its connection.
func (d *Daemon) front(routes http.Handler) http.Handler {
	if d.gateway != nil {
		routes = d.gateway.Guard(routes)
	}
	limiter := newLimiter(d.Rate)
	return d.edge.Proxies.Identify(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer d.memory.workEnded()
		switch visitor := edge.VisitorOf(r); {
		case !limiter.allow(visitor.Caller):
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusTooManyRequests, "Too many requests")
		case d.public && r.TLS == nil && !visitor.Trusted && !visitor.Address.IsLoopback(): // someone has gone around the proxy
			refuse(w, http.StatusForbidden, "Connect over HTTPS")
		default:
			routes.ServeHTTP(w, r)
		}
	}))
}

func callerOf(r *http.Request) mesh.Caller { return edge.VisitorOf(r).Caller }

// reachedAt is the listener as this caller reached it.
func (d *Daemon) reachedAt(r *http.Request) string {
	visitor := edge.VisitorOf(r)
	local, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	switch {
	case d.edge.PublicURL != "":
		return d.edge.PublicURL
	case visitor.Secure: // a certificate is for a name, which only the caller knows
		return "https://" + r.Host
	case visitor.Trusted:
		return "http://" + r.Host
	case known:
		return "http://" + local.String()
	}
	return ""
}

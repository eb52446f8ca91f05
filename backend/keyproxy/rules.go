package keyproxy

import (
	"slices"
	"sync"
	"time"

	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/secrets"
)

// rules are what one state of the agent lets the program do. They never change.
type rules struct {
	// state is nil, and unreadable says why, while the agent cannot be used. The hosts allowed for the run can still be reached.
	state      *custody.State
	unreadable error
	grants     receipt.Grants
	held       map[string]secrets.Held
	// tied and allowed are origins.
	tied, allowed []string
	// sent are all values that were tied at any time of the run, since a host may repeat one later.
	sent     []secrets.Held
	patterns func() secrets.Patterns
}

func (r *rules) isTied(origin string) bool    { return slices.Contains(r.tied, origin) }
func (r *rules) isAllowed(origin string) bool { return slices.Contains(r.allowed, origin) }
func (r *rules) admits(origin string) bool    { return r.isTied(origin) || r.isAllowed(origin) }

// trusted is how long one look at the agent's file serves. A look for each request of a flood would cost a tenth of its time.
const trusted = time.Millisecond

// current reads the agent again only if its file has changed.
func (p *Proxy) current() *rules {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.looked) < trusted {
		return p.latest
	}
	p.looked = time.Now()
	switch state, err := p.agent.State(); {
	case err != nil:
		p.latest = &rules{unreadable: err, allowed: p.options.Allow, sent: p.latest.sent, patterns: p.latest.patterns}
	case state != p.latest.state:
		p.latest = p.rulesFor(state, p.latest.sent)
	}
	return p.latest
}

func (p *Proxy) rulesFor(state *custody.State, sentBefore []secrets.Held) *rules {
	r := &rules{state: state, grants: state.Grants(), held: map[string]secrets.Held{}, sent: slices.Clone(sentBefore)}
	var others []secrets.Held
	for name := range p.placeholders {
		held, err := secrets.Hold(state, name)
		if err != nil {
			continue // it has been deleted
		}
		if r.held[name] = held; len(r.grants.Hosts[name]) == 0 {
			others = append(others, held)
		} else if !slices.ContainsFunc(sentBefore, held.Equal) {
			r.sent = append(r.sent, held)
		}
		for _, stored := range r.grants.Hosts[name] {
			r.tied = append(r.tied, receipt.ParseTie(stored).Origin)
		}
	}
	slices.Sort(r.tied)
	r.tied, r.allowed = slices.Compact(r.tied), slices.Concat(p.options.Allow, r.grants.Connections)
	r.patterns = sync.OnceValue(func() secrets.Patterns { return secrets.PatternsOfReplies(r.sent, others) })
	return r
}

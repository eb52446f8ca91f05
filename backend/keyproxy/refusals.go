package keyproxy

import (
	"cmp"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/network/netguard"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/internal/advice"
	"keyward/internal/text"
)

// maxComplaints bounds what one run can put on its owner's screen, and into the record of refusals.
const maxComplaints = 100

type complaints struct {
	telling sync.Mutex
	told    []string
}

// tell passes an error on, and reports true, unless that has been done.
func (p *Proxy) tell(err error) bool {
	p.telling.Lock()
	defer p.telling.Unlock()
	if p.ctx.Err() != nil || len(p.told) > maxComplaints || slices.Contains(p.told, err.Error()) {
		return false
	}
	if p.told = append(p.told, err.Error()); len(p.told) > maxComplaints {
		err = fault.New(fault.Refused, "more than %d different requests were refused or failed, and the rest are not shown", maxComplaints)
	}
	if p.options.Tell != nil {
		p.options.Tell(err)
	}
	return true
}

// answer gives an error to the program, and to its owner.
func (p *Proxy) answer(w http.ResponseWriter, err error) {
	p.tell(err)
	status := http.StatusBadGateway
	if fault.From(err).Kind == fault.Refused {
		status = http.StatusForbidden
	}
	http.Error(w, strings.TrimSpace("keyward: "+err.Error()+". "+advice.For(err)), status)
}

// refuseHost says why an origin cannot be reached, and records it where allowing it would help.
func (p *Proxy) refuseHost(now *rules, origin string) error {
	const longestOrigin = 300
	if parsed, err := netguard.ParseOrigin(origin, ""); err != nil || parsed != origin || len(origin) > longestOrigin {
		return fault.New(fault.Refused, "the program asked for %.100q, which is no host", origin)
	}
	if now.unreadable != nil {
		return fault.New(fault.Refused, "%s is refused while the agent cannot be used: %w", origin, now.unreadable)
	}
	if now.isTied(origin) {
		return fault.New(fault.Refused, "%s was tied after the program started, so the program trusts no certificate for it", origin).
			WithHint("Start the program again.")
	}
	refused := fault.New(fault.Refused, "%s is refused: it is not allowed, and none of the program's secrets is tied to it", origin)
	if p.options.ByOwner {
		refused = refused.WithCure("allow it for one run", "--allow", origin)
	}
	refused = refused.WithCure("allow it from now on", "permit connection", "FILE", origin).
		WithCure("send it a secret", "permit host", "FILE", "NAME", origin)
	if p.tell(refused) {
		program := text.Shorten(filepath.Base(cmp.Or(p.options.Program, "a program")), 100)
		refusal := profile.Refusal{Time: time.Now().UTC(), Origin: origin, Program: program}
		_ = now.state.Home().RecordRefusal(now.state.DID, refusal) // the record only offers what the message has said
	}
	return refused
}

func notTied(now *rules, name, origin string) error {
	if _, held := now.held[name]; !held {
		return fault.New(fault.Refused, "the secret %.200q is no longer in the agent, so it was not sent to %s", name, origin)
	}
	var ties []string
	for _, stored := range now.grants.Hosts[name] {
		if tie := receipt.ParseTie(stored); tie.Origin == origin {
			ties = append(ties, tie.String())
		}
	}
	refused := fault.New(fault.Refused, "the secret %.200q is not tied to %s, so it was not sent", name, origin)
	if len(ties) > 0 {
		refused = fault.New(fault.Refused, "the secret %.200q was not sent with a request outside %s", name, strings.Join(ties, " and "))
	}
	return refused.WithCure("tie it", "permit host", "FILE", "NAME", origin)
}

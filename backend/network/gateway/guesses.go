package gateway

import (
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"keyward/backend/network/edge"
	"keyward/backend/profile"
)

const (
	failuresToBan = 5
	banLength     = 24 * time.Hour
	maxGuessers   = 10_000
)

// guesses counts wrong keys by network.
type guesses struct {
	home *profile.Profile
	log  *slog.Logger

	mu      sync.Mutex
	records map[guesser]*record
}

// guesser keeps this computer's own programs apart from a proxy on it.
type guesser struct {
	network        netip.Addr
	shared, behind bool
}

type record struct {
	failures int
	// until ends the wait or the ban.
	until         time.Time
	banned, saved bool
}

func guesserOf(visitor edge.Visitor) guesser {
	return guesser{edge.Network(visitor.Address), visitor.Shared, visitor.Shared && visitor.Proxied}
}

func loadGuesses(home *profile.Profile, log *slog.Logger, now time.Time) (*guesses, error) {
	g := &guesses{home: home, log: log, records: map[guesser]*record{}}
	bans, err := Bans(home, now)
	for _, ban := range bans {
		g.records[guesser{network: ban.Address}] = &record{until: ban.Until, banned: true, saved: true}
	}
	return g, err
}

// standing is the answer for a visitor who shows no key.
func (g *guesses) standing(visitor edge.Visitor, now time.Time) refusal {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.find(guesserOf(visitor), now).refusal(http.StatusUnauthorized, "", now)
}

// count decides and records in one step, so that guesses sent together cannot slip past a wait.
func (g *guesses) count(visitor edge.Visitor, right bool, now time.Time) (why refusal, passes bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	who := guesserOf(visitor)
	r := g.find(who, now)
	waiting := r != nil && now.Before(r.until)
	switch {
	case !waiting && right:
		delete(g.records, who)
		return refusal{}, true
	case !waiting:
		return g.fail(who, now).refusal(http.StatusUnauthorized, "That key is not right.", now), false
	case !r.banned && !who.shared:
		g.fail(who, now)
	}
	return r.refusal(http.StatusTooManyRequests, "Too many attempts.", now), false
}

func (r *record) refusal(status int, words string, now time.Time) refusal {
	switch {
	case r == nil:
		return refusal{status: status, words: words}
	case r.banned:
		return refusal{http.StatusForbidden, "Too many wrong keys. This address is shut out for a day.", r.until.Sub(now)}
	default:
		return refusal{status, words, max(r.until.Sub(now), 0)}
	}
}

// find drops a record that has run out, or whose ban was lifted.
func (g *guesses) find(who guesser, now time.Time) *record {
	r := g.records[who]
	if r == nil {
		return nil
	}
	if (r.banned && !now.Before(r.until)) || now.Sub(r.until) >= banLength || (r.saved && isLifted(g.home, who.network)) {
		g.forget(who)
		return nil
	}
	return r
}

func (g *guesses) forget(who guesser) {
	if g.records[who].saved {
		_ = Lift(g.home, who.network.String()) // it may be gone already
	}
	delete(g.records, who)
}

func (g *guesses) fail(who guesser, now time.Time) *record {
	r := g.records[who]
	if r == nil {
		g.makeRoom()
		r = &record{}
		g.records[who] = r
	}
	waits := [failuresToBan]time.Duration{0, time.Second, 3 * time.Second, 10 * time.Second, 30 * time.Second}
	r.failures = min(r.failures+1, failuresToBan)
	r.until = now.Add(waits[r.failures-1])
	// Banning a shared address would let one stranger shut everyone out for a day.
	if r.failures == failuresToBan && !who.shared {
		r.banned, r.until = true, now.Add(banLength)
		err := save(g.home, Ban{who.network, r.until})
		r.saved = err == nil
		g.log.Warn("banned an address for wrong gateway keys", "address", who.network.String(), "until", r.until, "saved", r.saved)
	}
	return r
}

// makeRoom forgets whoever is nearest to being forgiven. Refusing newcomers instead would shut out honest ones.
func (g *guesses) makeRoom() {
	if len(g.records) < maxGuessers {
		return
	}
	var nearest guesser
	var soonest *record
	for who, r := range g.records {
		if soonest == nil || r.until.Before(soonest.until) {
			nearest, soonest = who, r
		}
	}
	g.forget(nearest)
}

package daemon

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"

	"keyward/backend/network/edge"
	"keyward/backend/network/mesh"
)

// limiter gives each caller so many requests a second, and twice that at once.
type limiter struct {
	perSecond int
	mu        sync.Mutex
	callers   map[mesh.Caller]*rate.Limiter
}

func newLimiter(perSecond int) *limiter {
	return &limiter{perSecond: perSecond, callers: map[mesh.Caller]*rate.Limiter{}}
}

func (l *limiter) allow(caller mesh.Caller) bool {
	const maxCallers, localShare = 10_000, 100
	perSecond := l.perSecond
	if perSecond <= 0 {
		return true
	}
	if caller.Scope == mesh.Localhost {
		perSecond *= localShare
	}
	caller.Address = edge.Network(caller.Address)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.callers[caller] == nil && len(l.callers) >= maxCallers {
		maps.DeleteFunc(l.callers, func(_ mesh.Caller, bucket *rate.Limiter) bool { return bucket.Tokens() >= float64(bucket.Burst()) })
		if len(l.callers) >= maxCallers {
			return false
		}
	}
	if l.callers[caller] == nil {
		l.callers[caller] = rate.NewLimiter(rate.Limit(perSecond), 2*perSecond)
	}
	return l.callers[caller].Allow()
}

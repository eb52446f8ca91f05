package daemon

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/fleet"
)

// keepUp notices files that come and go. A request reads its agent afresh in any case.
func (d *Daemon) keepUp(unsettled bool) {
	changes := make(chan struct{}, 1)
	d.upkeep.Go(func() {
		fleet.Of(d.Profile).WatchFiles(d.ctx, d.Paths, func() {
			select {
			case changes <- struct{}{}:
			default:
			}
		})
	})
	for ; ; unsettled = d.rescan() {
		d.memory.workEnded()
		var retry <-chan time.Time
		if unsettled {
			retry = time.After(time.Second)
		}
		select {
		case <-d.ctx.Done():
			return
		case <-changes:
		case <-retry:
		}
	}
}

// passesUnseen reports whether a failure can end with no change to a file, as when a keychain is unlocked.
func passesUnseen(err error) bool {
	switch failure := fault.From(err); failure.Kind {
	case fault.NeedsReview, fault.Refused:
		return false
	case fault.Locked:
		return failure.Code != "" && failure.Code != fault.LockPasswordNeeded
	default:
		return failure.Code != fault.NotFound
	}
}

// memory gives back what the start or a burst needed, which Go would keep for as long as the daemon idles.
type memory struct {
	mu    sync.Mutex
	quiet *time.Timer
	// allocated is Go's running total at the last release.
	allocated uint64
}

func (m *memory) workEnded() {
	const pause = 500 * time.Millisecond
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.quiet == nil {
		m.quiet = time.AfterFunc(pause, m.release)
	} else {
		m.quiet.Reset(pause)
	}
}

func (m *memory) release() {
	const worthIt = 256 << 10
	var stats runtime.MemStats // runtime/metrics would cost every command a tenth of a millisecond at its start
	runtime.ReadMemStats(&stats)
	m.mu.Lock()
	due := stats.TotalAlloc-m.allocated >= worthIt
	if due {
		m.allocated = stats.TotalAlloc
	}
	m.mu.Unlock()
	if due {
		runtime.GC() // what is pooled outlives one collection
		debug.FreeOSMemory()
	}
}

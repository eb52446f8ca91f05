package live

import (
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
)

// writer is the one goroutine that has the file open.
type writer struct {
	agent   *Agent
	session *custody.Content
	opened  time.Time
	// judged is the session's last verdict, and shared the state that stands for it.
	judged, shared *custody.State
}

func (w *writer) close() {
	if w.session != nil {
		w.session.Close()
		w.session = nil
	}
}

// commit answers every write of a batch, and reports whether it stored anything.
func (w *writer) commit(batch []*write) (stored bool) {
	for len(batch) > 0 {
		culprit, stored, err := w.try(batch)
		if culprit < 0 {
			for _, next := range batch {
				next.done <- err
			}
			return stored
		}
		// One write's failure undid the others too, so they run again without it.
		batch[culprit].done <- err
		batch = slices.Delete(batch, culprit, culprit+1)
	}
	return false
}

func (w *writer) try(batch []*write) (culprit int, stored bool, err error) {
	if w.session != nil && w.session.Replaced() {
		w.close()
	}
	if w.session != nil && time.Since(w.opened) > stretch {
		w.close()
		time.Sleep(gap)
	}
	if w.session == nil {
		w.opened = time.Now()
		if w.session, err = w.agent.Source.OpenContent(); err != nil {
			return -1, false, err
		}
	}
	culprit, entered := -1, false
	err = w.session.Write(func(state *custody.State, work *adf.Work) error {
		if entered = true; state != w.judged {
			w.judged, w.shared = state, w.agent.remember(reading{state: state, identity: w.agent.settings()}).state
		}
		for i, next := range batch {
			if err := next.do(w.shared, work); err != nil {
				culprit = i
				return err
			}
		}
		stored = work.Wrote()
		return nil
	})
	if !entered {
		w.judged = w.agent.remember(reading{err: err}).state
	}
	return culprit, stored && err == nil, err
}
